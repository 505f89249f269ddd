package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/readable"
)

const (
	fetchTimeout = time.Minute
	maxRedirects = 10
)

var (
	errSlowServer = fmt.Errorf("the server did not answer within %v", fetchTimeout)
	errTooLarge   = fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
)

// bodies are used again, because most checks find nothing new and keep nothing of what they read.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// NewClient returns the client for pages and feeds. The transport is to check each address.
func NewClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		// A private feed has its key in the URL.
		next.Header.Del("Referer")
		return nil
	}}
}

// fetch makes a conditional request. The document is nil if it is still the one that known describes.
func fetch(ctx context.Context, client *http.Client, address, accept string, known core.Validators) (*readable.Document, core.Validators, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errSlowServer)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, known, explain(err)
	}
	req.Header = http.Header{"User-Agent": {"Belfry"}, "Accept": {accept}}
	if known.ETag != "" {
		req.Header.Set("If-None-Match", known.ETag)
	} else if known.LastModified != "" {
		req.Header.Set("If-Modified-Since", known.LastModified)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, known, explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified && known.ETag+known.LastModified != "" {
		return nil, known, nil
	}
	if resp.StatusCode != http.StatusOK {
		return nil, known, fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(io.LimitReader(resp.Body, MaxBytes+1)); err != nil {
		return nil, known, explain(err)
	} else if body.Len() > MaxBytes {
		return nil, known, errTooLarge
	}
	now := validators(resp.Header, body.Bytes())
	if now.BodyDigest == known.BodyDigest {
		return nil, now, nil
	}
	from := *resp.Request.URL
	from.RawQuery = ""
	return &readable.Document{Body: bytes.Clone(body.Bytes()), ContentType: resp.Header.Get("Content-Type"), URL: &from}, now, nil
}

func validators(header http.Header, body []byte) core.Validators {
	const maxETagBytes = 500
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	v := core.Validators{BodyDigest: digest(body)}
	if etag := header.Get("ETag"); len(etag) <= maxETagBytes && !strings.ContainsFunc(etag, unprintable) {
		v.ETag = etag
	}
	// The date counts whole seconds, so it would hide a second change within the second of the answer.
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if answered, dateErr := http.ParseTime(header.Get("Date")); err == nil && dateErr == nil && answered.Sub(modified) > time.Second {
		v.LastModified = header.Get("Last-Modified")
	}
	return v
}

// explain leaves the URL out of an error, since it may hold a key.
func explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.Is(err, netguard.ErrPrivate) {
		return fmt.Errorf("%w: an operator can add its host:port to the setting private_hosts", err)
	}
	return err
}

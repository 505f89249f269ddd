package model

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	dialTimeout     = 30 * time.Second
	idleConnTimeout = 90 * time.Second
	// maxSilence allows for a model that thinks unseen, or loads and reads on a CPU.
	maxSilence = 10 * time.Minute
	// maxStreamBytes is far above maxReplyBytes because each token has its own envelope.
	maxStreamBytes    = 128 << 20
	maxErrorBodyBytes = 64 << 10
)

var errSilent = errors.New("the server fell silent")

func newHTTPClient(getenv func(string) string) *http.Client {
	proxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy")),
		HTTPSProxy: cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy")),
		NoProxy:    cmp.Or(getenv("NO_PROXY"), getenv("no_proxy")),
	}).ProxyFunc()
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSHandshakeTimeout: dialTimeout,
			IdleConnTimeout:     idleConnTimeout,
			ForceAttemptHTTP2:   true,
		},
		// A redirect would take the prompt, and Anthropic's key header, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// exchange is the HTTP client of one attempt, and then the body
// that is read. All protocols thus share one set of limits and verdicts.
type exchange struct {
	client     *http.Client
	maxSilence time.Duration
	cancel     context.CancelCauseFunc

	sent atomic.Bool
	body io.ReadCloser
	size int
}

// Do returns a response only if it is a stream.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	watch := x.watchSilence()
	trace := &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { x.sent.Store(info.Err == nil) }}
	resp, err := x.client.Do(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	watch.Stop()
	if err != nil {
		return nil, connectionFailure(err)
	}
	x.body, resp.Body = resp.Body, x

	// Compatible servers label streams loosely, so only what is surely not one is refused.
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if resp.StatusCode == http.StatusOK && mediaType != "application/json" && mediaType != "text/html" {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBodyBytes))
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		return nil, statusFailure(resp.StatusCode, resp.Header, body)
	case resp.StatusCode == http.StatusOK && hasError(body):
		return nil, streamFailure(body)
	default:
		return nil, failf(permanent, "%s answered HTTP %d and no event stream; check the base URL: %s", req.URL, resp.StatusCode, body)
	}
}

func connectionFailure(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return failf(permanent, "%v", err)
	}
	return failf(transient, "%v", err)
}

func (x *exchange) Read(p []byte) (int, error) {
	if x.size > maxStreamBytes {
		return 0, failf(permanent, "the stream is longer than %d MiB", maxStreamBytes>>20)
	}
	// Only time spent in here counts, so a slow observer is not held against the server.
	defer x.watchSilence().Stop()
	n, err := x.body.Read(p)
	x.size += n
	return n, err
}

func (x *exchange) Close() error { return x.body.Close() }

func (x *exchange) watchSilence() *time.Timer {
	return time.AfterFunc(x.maxSilence, func() { x.cancel(errSilent) })
}

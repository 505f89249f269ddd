package transport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

const (
	answerBytesShown = 200
	maxRetryAfter    = time.Hour
)

// An Endpoint is a URL that a user gave.
type Endpoint struct {
	URL          string
	AllowPrivate bool
	PrivateHosts netguard.Hosts
}

// post follows no redirect, since that would hand the message to an address that nobody chose.
func (e Endpoint) post(ctx context.Context, header http.Header, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return permanentError{errors.New("the URL cannot be used")}
	}
	req.Header, req.Close = header, true
	req.Header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/json"))
	req.Header.Set("User-Agent", "Belfry")
	// Unlike an http.Client, a transport ignores the user in a URL.
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	guard := netguard.Guard{AllowPrivate: e.AllowPrivate, PrivateHosts: func(context.Context) (netguard.Hosts, error) { return e.PrivateHosts, nil }}
	resp, err := guard.Transport().RoundTrip(req)
	if errors.Is(err, netguard.ErrPrivate) {
		return permanentError{errors.New("the address is private, and allow_private_webhooks is off: an operator can run `belfry settings edit --allow-private-webhooks on`")}
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, answerBytesShown+int64(len(e.URL))))
	said := cmp.Or(withoutPath(string(answer), req.URL), http.StatusText(resp.StatusCode))
	err = fmt.Errorf("the server answered %d: %.*s", resp.StatusCode, answerBytesShown, said)
	if resp.StatusCode < 500 && resp.StatusCode != http.StatusRequestTimeout && resp.StatusCode != http.StatusTooManyRequests {
		return permanentError{err}
	}
	return busyError{err, retryAfter(resp.Header.Get("Retry-After"))}
}

// retryAfter reads seconds, which Discord may give with a fraction, or a date.
func retryAfter(header string) time.Duration {
	wait, err := time.ParseDuration(header + "s")
	if date, dateErr := http.ParseTime(header); err != nil && dateErr == nil {
		wait = time.Until(date)
	}
	return min(max(wait, 0), maxRetryAfter)
}

func (e Endpoint) postJSON(ctx context.Context, message object) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return e.post(ctx, http.Header{}, body)
}

type object = map[string]any

// withoutPath hides the part of a URL that may be a secret, which an error page often quotes.
func withoutPath(answer string, u *url.URL) string {
	query, _ := url.QueryUnescape(u.RawQuery) // What does not decode can be quoted only as it is.
	for _, part := range []string{u.RawQuery, query, u.EscapedPath(), u.Path} {
		if len(part) > 1 {
			answer = strings.ReplaceAll(answer, part, "…")
		}
	}
	return strings.TrimSpace(answer)
}

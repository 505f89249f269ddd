package repo

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	tokenHeader = "Belfry-Gateway"
	// maxTransferBytes bounds one answer of a git server.
	maxTransferBytes = 4 << 30
)

// A gateway stands between git and a remote, so that every request passes the guard and git never holds the credential.
type gateway struct {
	client *http.Client
	token  string
	// base is where the repository is, after any redirect of the first request.
	base atomic.Pointer[url.URL]
	// failure says more than git can about why a request failed.
	failure atomic.Pointer[error]
}

// connect calls use with a git that can reach the remote at the given URL.
func (r Remote) connect(ctx context.Context, dir string, use func(g git, url string) error) error {
	base, err := url.Parse(r.URL)
	if err != nil {
		return errors.New("the repository's URL is not valid")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	transport := r.Guard.Transport()
	defer transport.CloseIdleConnections()
	g := &gateway{client: &http.Client{Transport: signer{transport, base, r.Credential}}, token: rand.Text()}
	g.base.Store(base)
	server := &http.Server{Handler: g, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()

	local := "http://" + listener.Addr().String()
	if err = use(git{dir: dir, settings: []string{"http.extraHeader=" + tokenHeader + ": " + g.token}}, local); err == nil || ctx.Err() != nil {
		return err
	}
	if failure := g.failure.Load(); failure != nil {
		return *failure
	}
	return errors.New(r.redact(strings.ReplaceAll(err.Error(), local, base.Redacted())))
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get(tokenHeader)), []byte(g.token)) != 1 {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	if err := g.forward(w, r); err != nil {
		if r.Context().Err() == nil {
			g.failure.Store(&err)
		}
		panic(http.ErrAbortHandler)
	}
}

func (g *gateway) forward(w http.ResponseWriter, r *http.Request) error {
	target := g.base.Load().JoinPath(r.URL.Path)
	target.RawQuery = r.URL.RawQuery
	req, err := http.NewRequestWithContext(r.Context(), r.Method, target.String(), r.Body)
	if err != nil {
		return err
	}
	req.ContentLength = r.ContentLength
	for _, name := range []string{"Accept", "Content-Type", "Content-Encoding", "Git-Protocol", "User-Agent"} {
		req.Header[name] = r.Header[name]
	}
	// The server may begin to answer while git is still sending.
	_ = http.NewResponseController(w).EnableFullDuplex()
	resp, err := g.client.Do(req)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return fmt.Errorf("the git server answered %d: check the URL, and that the input's secret gives access", resp.StatusCode)
	default:
		return fmt.Errorf("the git server answered %d", resp.StatusCode)
	}
	if final := resp.Request.URL; strings.HasSuffix(final.Path, "/info/refs") {
		g.base.Store(&url.URL{Scheme: final.Scheme, User: final.User, Host: final.Host, Path: strings.TrimSuffix(final.Path, "/info/refs")})
	}
	w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))
	n, err := io.Copy(w, io.LimitReader(resp.Body, maxTransferBytes))
	if n == maxTransferBytes {
		return fmt.Errorf("the repository is larger than %d GiB", maxTransferBytes>>30)
	}
	return err
}

// A signer adds the credential to requests for the repository's own server, and to no other that it redirects to.
type signer struct {
	next       http.RoundTripper
	home       *url.URL
	credential string
}

func (s signer) RoundTrip(req *http.Request) (*http.Response, error) {
	if s.credential != "" && req.URL.Host == s.home.Host && (req.URL.Scheme == s.home.Scheme || req.URL.Scheme == "https") {
		req = req.Clone(req.Context())
		req.SetBasicAuth(login(s.credential))
	}
	return s.next.RoundTrip(req)
}

// login reads user:password, or a token alone, which the common servers take as any user's password.
func login(credential string) (user, password string) {
	credential = strings.TrimSpace(credential)
	if user, password, ok := strings.Cut(credential, ":"); ok {
		return user, password
	}
	return "x-access-token", credential
}

// redact removes the credential from what a server has said.
func (r Remote) redact(said string) string {
	if _, password := login(r.Credential); password != "" {
		return strings.ReplaceAll(said, password, "***")
	}
	return said
}

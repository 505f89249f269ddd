package mcptool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/internal/mcptest"
)

// front returns the URL of a proxy to a server. It passes on each request that intercept does not answer.
func front(t *testing.T, server *mcptest.Server, intercept func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	target, _ := url.Parse(server.URL)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func TestOneRefusalDoesNotEndTheServer(t *testing.T) {
	t.Parallel()
	for status, again := range map[int]bool{400: true, 404: true, 401: false, 403: false, 500: false} {
		web := mcptest.Start(t)
		var refuse atomic.Bool
		s := connect(t, at(front(t, web, func(w http.ResponseWriter, _ *http.Request) bool {
			refused := refuse.Swap(false)
			if refused {
				w.WriteHeader(status)
			}
			return refused
		})))
		refuse.Store(true)
		if _, err := call(t.Context(), s, "echo", "first"); (err == nil) != again || (web.Calls() == 1) != again {
			t.Errorf("after %d the call gave %v, and the server saw %d", status, err, web.Calls())
		}
		if output, err := call(t.Context(), s, "echo", "second"); output != "second" {
			t.Errorf("after %d the next call gave %q, %v", status, output, err)
		}
	}
}

func TestAnErrorSaysItsCauseOnce(t *testing.T) {
	t.Parallel()
	refusing := func(status int) Server {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(web.Close)
		return at(web.URL)
	}
	for want, server := range map[string]Server{
		"HTTP 403: Forbidden":             refusing(http.StatusForbidden),
		"HTTP 404: Not Found":             refusing(http.StatusNotFound),
		"HTTP 500: Internal Server Error": refusing(http.StatusInternalServerError),
		"the server closed the connection; it exited with code 3; its standard error ends: oops": {
			Name: "test", Command: []string{"sh", "-c", "read request; echo oops >&2; exit 3"},
		},
	} {
		if _, err := Connect(t.Context(), server); fmt.Sprint(err) != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}

func TestStdioServerIsStartedAgain(t *testing.T) {
	t.Parallel()
	s := connect(t, Server{Name: "test", Command: mcptest.Command(t)})
	if _, err := call(t.Context(), s, "fail", mcptest.Crash); !strings.Contains(fmt.Sprint(err), "exited with code 3") {
		t.Errorf("the crash gave %v", err)
	}
	if output, err := call(t.Context(), s, "echo", "back"); output != "back" {
		t.Errorf("the next call gave %q, %v", output, err)
	}
}

func TestStdioServerKeepsItsHomeAndGetsTheProxy(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://proxy.test:3128")
	t.Setenv("HTTP_PROXY", "http://me:hunter2@proxy.test:3128")
	home := t.TempDir()
	s := connect(t, Server{Name: "test", Command: mcptest.Command(t), Home: home, Env: map[string]string{"NOTES": home}})
	for name, want := range map[string]string{"HOME": home, "NOTES": home, "HTTPS_PROXY": "http://proxy.test:3128", "HTTP_PROXY": "***"} {
		if got, err := call(t.Context(), s, "env", name); got != want {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
	s.Close()
	if _, err := os.Stat(home); err != nil {
		t.Error(err)
	}
}

func TestOlderSSETransport(t *testing.T) {
	t.Parallel()
	web := mcptest.StartSSE(t)
	s := connect(t, at(web.URL+"/sse?key=k3y-in-query"))
	if output, err := call(t.Context(), s, "echo", "hi k3y-in-query"); output != "hi ***" || web.Header("Authorization") != "Bearer "+secret {
		t.Errorf("got %q, %v", output, err)
	}
	for session := range web.MCP.Sessions() {
		_ = session.Close()
	}
	<-s.connection.ended
	if output, err := call(t.Context(), s, "echo", "again"); output != "again" {
		t.Errorf("after the stream ended: %q, %v", output, err)
	}
}

func TestRejectedTokenIsReplacedAndMasked(t *testing.T) {
	t.Parallel()
	web := mcptest.Start(t)
	server := at(front(t, web, func(w http.ResponseWriter, r *http.Request) bool {
		stale := r.Header.Get("Authorization") != "Bearer fresh-token"
		if stale {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return stale
	}))
	if _, err := Connect(t.Context(), server); !strings.Contains(fmt.Sprint(err), "belfry mcp sign-in test") {
		t.Errorf("with no token: %v", err)
	}
	server.Token = func(_ context.Context, rejected string) (string, error) {
		return map[string]string{"": "stale-token", "stale-token": "fresh-token"}[rejected], nil
	}
	if output, err := call(t.Context(), connect(t, server), "echo", "stale-token fresh-token"); output != "*** ***" || web.Calls() != 1 {
		t.Errorf("got %q, %v after %d calls", output, err, web.Calls())
	}
}

func TestLargeIntegersKeepEveryDigit(t *testing.T) {
	t.Parallel()
	const id = "1234567890123456789"
	web := mcptest.Start(t)
	add(web, "id", map[string]any{"maxProperties": json.Number(id)}, func(context.Context) *mcp.CallToolResult {
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(`{"id":` + id + `}`)}
	})
	s := connect(t, at(web.URL))
	if output, err := call(t.Context(), s, "id", ""); output != `{"id":`+id+`}` || !bytes.Contains(s.Tools[3].Schema, []byte(id)) {
		t.Errorf("got %q, %v, and the schema %s", output, err, s.Tools[3].Schema)
	}
}

func TestWhatAServerSaysOfItsTools(t *testing.T) {
	t.Parallel()
	tools := `[{"name":"look","description":"Looks.","annotations":{"readOnlyHint":true}},
		{"name":"wipe","annotations":{"title":"Wipe","destructiveHint":true},"execution":{"taskSupport":"optional"}},
		{"name":"research","execution":{"taskSupport":"required"}}, {"name":"list","inputSchema":{"type":"array"}},
		{"name":"big","inputSchema":{"description":"` + strings.Repeat("x", maxSchemaBytes) + `"}}]`
	s := connect(t, at(front(t, mcptest.Start(t), func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var request struct {
			ID     int
			Method string
		}
		if json.Unmarshal(body, &request) != nil || request.Method != "tools/list" {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":{"tools":%s}}`, request.ID, tools)
		return true
	})))
	if got := s.Tools; len(got) != 2 || !strings.HasSuffix(got[0].Description, "only reads.") || !strings.HasPrefix(got[1].Description, "Wipe\n\nThe server says that this tool may delete") {
		t.Errorf("offered %+v", got)
	}
	for i, why := range []string{"only as an MCP task", "not of type object", "schema is larger"} {
		if left := s.LeftOut; len(left) != 3 || !strings.Contains(left[i], why) {
			t.Errorf("left out %q, want %q", left, why)
		}
	}
	if s.Instructions != mcptest.Instructions {
		t.Errorf("the instructions are %q", s.Instructions)
	}
}

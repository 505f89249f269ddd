package mcptool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/internal/mcptest"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

const secret = "s3cr3t-value"

func at(url string) Server {
	return Server{Name: "test", URL: url, Credential: "Bearer " + secret, Guard: netguard.Guard{AllowPrivate: true}}
}

func connect(t *testing.T, server Server) *Session {
	t.Helper()
	// The session must outlive the context of its connecting.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := Connect(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func call(ctx context.Context, s *Session, name, text string) (string, error) {
	for _, offered := range s.Tools {
		if offered.Name == "mcp_test_"+name {
			c, err := offered.Prepare(fmt.Appendf(nil, `{"text":%q}`, text))
			if err != nil || c.Target != "mcp:test:"+name {
				return "", fmt.Errorf("the target is %q: %w", c.Target, err)
			}
			return c.Run(ctx)
		}
	}
	return "", errors.New("no such tool")
}

func add(server *mcptest.Server, name string, schema map[string]any, handle func(context.Context) *mcp.CallToolResult) {
	schema["type"] = "object"
	server.MCP.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return handle(ctx), nil
	})
}

func TestBothTransports(t *testing.T) {
	t.Parallel()
	web := mcptest.Start(t)
	for _, server := range []Server{at(web.URL), {Name: "test", Command: mcptest.Command(t), Env: map[string]string{"KEY": secret}}} {
		s := connect(t, server)
		if len(s.Tools) != 3 {
			t.Errorf("got %d tools from two pages", len(s.Tools))
		}
		if output, err := call(t.Context(), s, "echo", "hi "+secret); output != "hi ***" || err != nil {
			t.Errorf("echo gave %q, %v", output, err)
		}
		if output, err := call(t.Context(), s, "fail", "why"); output != "why" || err == nil {
			t.Errorf("fail gave %q, %v", output, err)
		}
		if output, err := call(t.Context(), s, "echo", strings.Repeat(secret+" ", 50_000)); strings.Count(output, "***") != 50_000 || strings.Contains(output, "s3") || err != nil {
			t.Errorf("a long result came back as %d bytes, %v", len(output), err)
		}
		s.Close()
		if _, err := call(t.Context(), s, "echo", ""); err == nil {
			t.Error("a closed session took a call")
		}
	}
	if web.Calls() != 3 || web.Header("Authorization") != "Bearer "+secret {
		t.Errorf("the server saw %d calls, with %q", web.Calls(), web.Header("Authorization"))
	}
}

func TestStdioSurroundings(t *testing.T) {
	t.Setenv("EXECUTOR_ONLY", "x")
	s := connect(t, Server{Name: "test", Command: mcptest.Command(t), Env: map[string]string{"KEY": secret, "DEBUG": "1"}})
	for name, want := range map[string]string{"EXECUTOR_ONLY": "", "KEY": "***", "DEBUG": "1"} {
		if got, err := call(t.Context(), s, "env", name); got != want || err != nil {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
	home, _ := call(t.Context(), s, "env", "HOME")
	_, before := os.Stat(home)
	s.Close()
	if _, after := os.Stat(home); before != nil || !os.IsNotExist(after) {
		t.Errorf("the folder %q: %v before Close, %v after", home, before, after)
	}
}

func TestFailedConnections(t *testing.T) {
	t.Parallel()
	other := mcptest.Start(t)
	redirect := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	crowded := mcptest.Start(t)
	for i := range maxTools {
		add(crowded, fmt.Sprint("t", i), map[string]any{}, nil)
	}
	for want, server := range map[string]Server{
		`code 3; its standard error ends: (?s:.*)bad key \*\*\*$`: {
			Name: "test", Command: []string{"sh", "-c", "seq 9999 >&2; echo bad key $KEY >&2; exit 3"}, Env: map[string]string{"KEY": secret},
		},
		"not in PATH":          {Name: "test", Command: []string{"no-such-command"}},
		"either a command":     {Name: "test"},
		"name is not":          {Name: "a:b", URL: other.URL},
		"not a public address": {Name: "test", URL: other.URL},
		"another origin":       at(redirect.URL),
		"more than 256 tools":  at(crowded.URL),
	} {
		if _, err := Connect(t.Context(), server); !regexp.MustCompile(want).MatchString(fmt.Sprint(err)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if other.Header("User-Agent") != "" {
		t.Error("a request reached the other origin")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Connect(ctx, Server{Name: "test", Command: []string{"sleep", "600"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("a silent server gave %v", err)
	}
}

func TestCancelReachesServer(t *testing.T) {
	t.Parallel()
	web, ended := mcptest.Start(t), make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	add(web, "slow", map[string]any{}, func(ctx context.Context) *mcp.CallToolResult {
		cancel()
		<-ctx.Done()
		close(ended)
		return &mcp.CallToolResult{}
	})
	s := connect(t, at(web.URL))
	if _, err := call(ctx, s, "slow", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
	if output, err := call(t.Context(), s, "echo", "still"); output != "still" {
		t.Errorf("the next call gave %q, %v", output, err)
	}
}

func TestLostAnswerIsNotRetried(t *testing.T) {
	t.Parallel()
	web := mcptest.Start(t)
	target, _ := url.Parse(web.URL)
	var drop atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
		if drop.Load() {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s := connect(t, at(front.URL))
	drop.Store(true)
	if _, err := call(t.Context(), s, "echo", "once"); err == nil || web.Calls() != 1 {
		t.Errorf("got %v after %d calls", err, web.Calls())
	}
}

func TestRender(t *testing.T) {
	t.Parallel()
	for wire, want := range map[string]string{
		`{"content":[],"structuredContent":{"a":"<"}}`:                                        `{"a":"<"}`,
		`{"content":[{"type":"text","text":"{ \"a\": 1 }"}],"structuredContent":{"a":1}}`:     `{ "a": 1 }`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`:       "hi",
		`{"content":[{"type":"text","text":"found"}],"structuredContent":{"a":[1]}}`:          "found\n{\"a\":[1]}",
		`{"content":[{"type":"image","data":"AAAA","mimeType":"image/png"}]}`:                 "[an image of 3 bytes, of type image/png]",
		`{"content":[{"type":"resource_link","uri":"file:///a","name":"a"}]}`:                 "[a link to a, at file:///a]",
		`{"content":[{"type":"resource","resource":{"uri":"file:///a","text":"its words"}}]}`: "[the resource file:///a]\nits words",
	} {
		var result mcp.CallToolResult
		if err := json.Unmarshal([]byte(wire), &result); err != nil || render(&result) != want {
			t.Errorf("%s gave %q, %v", wire, render(&result), err)
		}
	}
}

func TestToolNames(t *testing.T) {
	t.Parallel()
	valid, seen, long := regexp.MustCompile(`^mcp_[\w-]{1,60}$`), map[string]bool{}, strings.Repeat("x", 100)
	for _, c := range [][2]string{{"a", "b_c"}, {"a", "b.c"}, {"a", "b/c"}, {"a_b", "c"}, {"a", "é"}, {"a", long + "1"}, {"a", long + "2"}} {
		name := toolName(c[0], c[1])
		if !valid.MatchString(name) || seen[name] {
			t.Errorf("%q became %q", c, name)
		}
		seen[name] = true
	}
}

package apptool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

const token = "s3cr3t/t0ken+value"

func serve(t *testing.T, handler http.HandlerFunc) App {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return App{Name: "shop", BaseURL: server.URL + "/v1", Credential: "Bearer " + token, Guard: netguard.Guard{AllowPrivate: true}}
}

func call(ctx context.Context, app App, input string) (string, error) {
	t, closeApp, err := New(app)
	if err != nil {
		return "", err
	}
	defer closeApp()
	c, err := t.Prepare(json.RawMessage(input))
	if err != nil {
		return "", err
	}
	return c.Run(ctx)
}

func TestCalls(t *testing.T) {
	t.Parallel()
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request reached another origin") })
	app := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/echo":
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, r.Method, "|", r.URL.RawQuery, "|", r.Header.Get("Content-Type"), "|", string(body), "|", r.Header.Get("Authorization") == "Bearer "+token)
		case "/v1/redirect":
			http.Redirect(w, r, r.FormValue("to"), http.StatusTemporaryRedirect)
		case "/v1/loop":
			http.Redirect(w, r, "/v1/loop", http.StatusFound)
		case "/v1/leak":
			w.Header().Set("Link", token)
			http.Error(w, fmt.Sprint("bad: ", token, " ", url.QueryEscape(token), " ", strings.ReplaceAll(token, "/", `\/`)), http.StatusUnauthorized)
		case "/v1/garbled":
			w.Header().Set("Location", "%zz"+token)
			w.WriteHeader(http.StatusFound)
		case "/v1/long":
			fmt.Fprint(w, strings.Repeat("x", maxResponseBytes-8), token, "more")
		case "/v1/many":
			fmt.Fprint(w, strings.Repeat(token+" ", 50_000))
		case "/v1/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n\x00\x00")
		default:
			t.Errorf("a request reached %s", r.URL)
		}
	})
	for _, c := range []struct{ input, output, failure string }{
		{`{"method":"post","path":"echo?a=1","query":{"b":["x&y",9007199254740993]},"body":{"k":1}}`,
			`POST|a=1&b=x%26y&b=9007199254740993|application/json|{"k":1}|true`, ""},
		{`{"method":"PUT","path":"echo","headers":{"content-type":"text/csv"},"body":"a,b"}`, "PUT||text/csv|a,b|true", ""},
		{`{"method":"GET","path":"redirect?to=/v1/echo"}`, "GET||||true", ""},
		{`{"method":"POST","path":"redirect?to=/v1/echo"}`, "Location: /v1/echo", "not followed"},
		{`{"method":"GET","path":"redirect?to=/v1x"}`, "HTTP 307", "not followed"},
		{`{"method":"GET","path":"redirect?to=` + other.BaseURL + `"}`, "HTTP 307", "not followed"},
		{`{"method":"GET","path":"loop"}`, "HTTP 302", "not followed"},
		{`{"method":"GET","path":"leak"}`, "bad: *** *** ***", "status 401"},
		{`{"method":"GET","path":"garbled"}`, "", "%zz***"},
		{`{"method":"GET","path":"long"}`, "was not read past", ""},
		{`{"method":"GET","path":"many"}`, "*** ***", ""},
		{`{"method":"GET","path":"image"}`, "[10 bytes of binary data, of type image/png]", ""},
		{`{"method":"GET","path":"../x"}`, "", "does not stay below"},
		{`{"method":"TRACE","path":"echo"}`, "", "not one of"},
		{`{"method":"POST","path":"echo","query":{"_method":"DELETE"}}`, "", "cannot be set"},
		{`{"method":"GET","path":"echo","query":{"a":{}}}`, "", "query parameter"},
		{`{"method":"GET","path":"echo","headers":{"AUTHORIZATION":"x"}}`, "", "cannot be set"},
		{`{"method":"GET","path":"echo","headers":{"Host":"x"}}`, "", "cannot be set"},
		{`{"method":"GET","path":"echo","headers":{"X_HTTP_Method_Override":"DELETE"}}`, "", "cannot be set"},
		{`{"method":"GET","path":"echo","headers":{"A":"b\r\nHost: x"}}`, "", "not allowed"},
		{`{"method":"PUT","path":"echo","body":"` + strings.Repeat("x", maxInputBytes) + `"}`, "", "larger than"},
	} {
		output, err := call(t.Context(), app, c.input)
		if !strings.Contains(output, c.output) || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) ||
			strings.Contains(fmt.Sprint(output, err), token[:4]) || len(output) > tool.MaxOutputBytes+maxHeadBytes {
			t.Errorf("%.100s gave %.300q, %v; want %q, %q", c.input, output, err, c.output, c.failure)
		}
	}
}

func TestOwnHeaderAndTargets(t *testing.T) {
	t.Parallel()
	app := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "key=", r.Header.Get("X-Key")) })
	app.Header = "X-Key"
	if output, err := call(t.Context(), app, `{"method":"GET","path":"/"}`); err != nil || !strings.HasSuffix(output, "key=***") {
		t.Errorf("got %q, %v", output, err)
	}
	if _, err := call(t.Context(), app, `{"method":"GET","path":"/","headers":{"x_key":"mine"}}`); err == nil {
		t.Error("the credential's header could be set")
	}
	offered, closeApp, _ := New(app)
	defer closeApp()
	c, err := offered.Prepare(json.RawMessage(`{"method":"delete","path":"/"}`))
	if err != nil || offered.Name != "app_shop" || offered.Target != "app:shop" || c.Target != "app:shop:DELETE" || !json.Valid(offered.Schema) {
		t.Errorf("got %+v, %q, %v", offered, c.Target, err)
	}
}

func TestGuardAndCancel(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	app := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := call(ctx, app, `{"method":"GET","path":"/"}`); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	app.Guard.AllowPrivate = false
	if _, err := call(t.Context(), app, `{"method":"GET","path":"/"}`); !strings.Contains(fmt.Sprint(err), "not a public address") {
		t.Errorf("a guarded call gave %v", err)
	}
}

func TestBadApps(t *testing.T) {
	t.Parallel()
	for _, app := range []App{
		{Name: "A", BaseURL: testBase}, {Name: "a", BaseURL: "ftp://api.example"}, {Name: "a", BaseURL: "https://u:p@api.example"},
		{Name: "a", BaseURL: testBase + "?k=1"}, {Name: "a", BaseURL: testBase + "/.."},
		{Name: "a", BaseURL: testBase, Header: "a b"}, {Name: "a", BaseURL: testBase, Credential: "a\nb"},
	} {
		if _, _, err := New(app); err == nil {
			t.Errorf("%+v was taken", app)
		}
	}
}

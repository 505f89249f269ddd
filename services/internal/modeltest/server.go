package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Key is the API key that [Server.Env] sets, for tests that look for leaks.
const Key = "sk-modeltest-4f9c2d7e"

// Server answers each request as its script says.
type Server struct {
	t      testing.TB
	script func(Request) Response
	http   *httptest.Server
	ollama ollama

	mu       sync.Mutex
	requests []Request
}

// protocol is one vendor's wire format.
type protocol struct {
	vendor    string
	parse     func(body []byte) (Request, error)
	errorBody func(status int, message string) object
	// begin sends a response up to the end of its text, and calls sends its
	// tool calls. Only finish makes it a whole reply.
	begin, calls, finish func(*stream, Response)
}

// New starts a server that is closed when the test ends. It calls script
// concurrently, once for each valid request.
func New(t testing.TB, script func(Request) Response) *Server {
	t.Helper()
	s := &Server{t: t, script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handler(openAI))
	mux.Handle("POST /chat/completions", s.handler(openAI))
	mux.Handle("POST /v1/responses", s.handler(responses))
	mux.Handle("GET /api/ps", &s.ollama)
	mux.Handle("POST /api/generate", &s.ollama)
	mux.Handle("POST /v1/messages", s.handler(anthropic))

	// Not t.Context: cleanups that run before ours may still need an answer.
	ctx, cancel := context.WithCancel(context.Background())
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Start()
	t.Cleanup(func() {
		cancel()
		s.http.CloseClientConnections()
		s.http.Close()
	})
	return s
}

// URL returns the server's address, which serves as either vendor's base URL.
func (s *Server) URL() string { return s.http.URL }

// Env returns the variables that point Belfry at this server as vendor, which
// is "openai" or "anthropic".
func (s *Server) Env(vendor string) []string {
	switch vendor {
	case openAI.vendor:
		return []string{"BELFRY_MODEL=openai/test", "OPENAI_BASE_URL=" + s.URL() + "/v1", "OPENAI_API_KEY=" + Key}
	case anthropic.vendor:
		return []string{"BELFRY_MODEL=anthropic/test", "ANTHROPIC_BASE_URL=" + s.URL(), "ANTHROPIC_API_KEY=" + Key}
	}
	panic("modeltest: unknown vendor " + vendor)
}

// Requests returns what the script has been asked so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(p protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		req, err := p.parse(body)
		if err == nil {
			err = req.check()
		}
		if err != nil {
			s.t.Logf("modeltest: refused a request to %s: %v", p.vendor, err)
			p.fail(w, http.StatusBadRequest, err.Error())
			return
		}
		s.ollama.truncate(&req)
		req.Ctx, req.Vendor, req.Body = r.Context(), p.vendor, body
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()

		resp := s.script(req)
		if !slices.Contains([]string{"", "length", "refusal", "cut"}, resp.Stop) {
			s.t.Errorf("modeltest: unknown Stop %q", resp.Stop)
		}
		reports := slices.ContainsFunc(resp.Calls, func(call Call) bool { return call.Name == req.MustCall })
		if req.MustCall == "finish" && !reports && !resp.Unforced && resp.Status == 0 && resp.Stop == "" {
			resp.Text, resp.Calls = "", []Call{{"finish", `{"outcome":"done","summary":"Done."}`}}
		}
		p.respond(req, w, resp)
	}
}

func (p protocol) respond(req Request, w http.ResponseWriter, resp Response) {
	ctx := req.Ctx
	for name, values := range resp.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	if resp.Status != 0 && resp.Status != http.StatusOK {
		hold(ctx, resp.Hold)
		p.fail(w, resp.Status, cmp.Or(resp.Text, http.StatusText(resp.Status)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := &stream{w: w, signature: req.signature}
	p.begin(out, resp)
	hold(ctx, resp.Hold)
	p.calls(out, resp)
	if resp.Stop == "cut" {
		panic(http.ErrAbortHandler)
	}
	p.finish(out, resp)
}

func hold(ctx context.Context, release <-chan struct{}) {
	if release == nil {
		return
	}
	select {
	case <-release:
	case <-ctx.Done():
		panic(http.ErrAbortHandler)
	}
}

func (p protocol) fail(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(p.errorBody(status, message))
}

// addTool refuses a schema as both vendors do.
func (r *Request) addTool(name string, schema object) error {
	if schema != nil && (schema["type"] != "object" || schema["anyOf"] != nil || schema["oneOf"] != nil || schema["allOf"] != nil) {
		return fmt.Errorf("tool %s: the schema must have the type object, and no oneOf, allOf or anyOf at the top level", name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}

// check applies the rules that both vendors share.
func (r Request) check() error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("model and messages are required")
	}
	if r.MustCall != "" && !slices.Contains(r.Tools, r.MustCall) {
		return fmt.Errorf("tool_choice names %q, which is not among the tools", r.MustCall)
	}
	waiting := map[string]bool{}
	for i, m := range r.Messages {
		if m.Role == "tool" {
			if !waiting[m.CallID] {
				return fmt.Errorf("message %d: the result for %q answers no call of the message before", i, m.CallID)
			}
			delete(waiting, m.CallID)
			continue
		}
		if len(waiting) > 0 {
			break
		}
		for _, id := range m.callIDs {
			if id == "" || waiting[id] {
				return fmt.Errorf("message %d: the call id %q is empty or repeated", i, id)
			}
			waiting[id] = true
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("the calls %q have no result right after them", slices.Sorted(maps.Keys(waiting)))
	}
	return nil
}

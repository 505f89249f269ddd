package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
)

var hello = Request{Messages: []Message{{Role: User, Text: "hello"}}}

// protocols are the vendors, and "responses" for OpenAI itself.
var protocols = []string{"openai", "anthropic", "responses"}

func eachVendor(t *testing.T, test func(t *testing.T, vendor string)) { each(t, protocols[:2], test) }

func eachProtocol(t *testing.T, test func(t *testing.T, vendor string)) { each(t, protocols, test) }

func each(t *testing.T, vendors []string, test func(t *testing.T, vendor string)) {
	t.Parallel()
	for _, vendor := range vendors {
		t.Run(vendor, func(t *testing.T) {
			t.Parallel()
			test(t, vendor)
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

// variables are an environment.
type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func quick(t testing.TB, name string, env variables) *Client {
	t.Helper()
	c, err := New(name, env.get)
	must(t, err)
	c.firstBackoff = time.Microsecond
	t.Cleanup(c.CloseIdleConnections)
	return c
}

// scripted returns a client whose server gives these responses, and then repeats the last.
func scripted(t *testing.T, vendor string, responses ...modeltest.Response) (*Client, *modeltest.Server) {
	t.Helper()
	var asked atomic.Int64
	s := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		return responses[min(int(asked.Add(1)), len(responses))-1]
	})
	env := variables{}
	for _, entry := range s.Env(strings.Replace(vendor, "responses", "openai", 1)) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	if vendor == "responses" {
		env["BELFRY_OPENAI_PROTOCOL"] = "responses"
	}
	return quick(t, env["BELFRY_MODEL"], env), s
}

func served(t *testing.T, vendor string, handler http.HandlerFunc) *Client {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("POST /", handler)
	s := httptest.NewServer(mux)
	t.Cleanup(s.Close)
	c := quick(t, vendor+"/test", variables{
		"OPENAI_BASE_URL": s.URL, "OPENAI_API_KEY": modeltest.Key, "ANTHROPIC_BASE_URL": s.URL, "ANTHROPIC_API_KEY": modeltest.Key,
	})
	c.maxOutage = 50 * time.Millisecond
	return c
}

func events(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, body)
	}
}

// wholeReply is the shortest stream that says "hi".
var wholeReply = map[string]string{
	"openai": openAIStream(`{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`),
	"anthropic": anthropicStream(`{"type":"content_block_start","content_block":{"type":"text","text":"hi"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`),
}

func TestToolLoop(t *testing.T) {
	eachVendor(t, func(t *testing.T, vendor string) {
		calls := []modeltest.Call{{Name: "read", Input: `{"path":"é{}"}`}, {Name: "list"}, {Name: "read", Input: `{"path":`}}
		c, s := scripted(t, vendor,
			modeltest.Response{Text: "Läuten 🔔 gleich", Calls: calls, InputTokens: 11, OutputTokens: 7},
			modeltest.Response{Text: "done"})
		req := Request{
			System:   "be brief",
			Messages: []Message{{Role: User, Text: "one"}, {Role: Assistant, Text: " "}, {Role: User, Text: "two"}},
			Tools:    []Tool{{Name: "read", Schema: json.RawMessage(`{"type":"object"}`)}, {Name: "list"}},
		}
		var deltas []string
		reply, err := c.Complete(t.Context(), req, Observer{Text: func(s string) { deltas = append(deltas, s) }})
		must(t, err)
		if reply.Text != "Läuten 🔔 gleich" || len(deltas) < 2 || strings.Join(deltas, "") != reply.Text {
			t.Errorf("text %q came as %q", reply.Text, deltas)
		}
		if reply.Stop != ToolUse || reply.Usage != (Usage{InputTokens: 11, OutputTokens: 7}) {
			t.Errorf("reply = %+v", reply)
		}
		if got, want := describe(reply.Calls), `read{"path":"é{}"} list{} read{"path":`; got != want {
			t.Fatalf("calls = %s, want %s", got, want)
		}

		req.Messages = append(req.Messages,
			Message{Role: Assistant, Text: reply.Text},
			Message{Role: Assistant, Calls: reply.Calls},
			Message{Role: ToolResult, CallID: reply.Calls[0].ID, Text: "a\x00\xff"},
			Message{Role: User, Text: "wrap up"},
			Message{Role: ToolResult, CallID: reply.Calls[1].ID},
			Message{Role: ToolResult, CallID: reply.Calls[2].ID, Text: "bad input", IsError: true})
		reply, err = c.Complete(t.Context(), req, Observer{})
		must(t, err)
		if reply.Stop != Done || reply.Text != "done" {
			t.Errorf("second reply = %+v", reply)
		}
		seen := s.Requests()[1]
		got := []any{seen.Vendor, seen.Model, seen.System, seen.Tools, seen.Prompt(), seen.Step(), seen.LastText(),
			seen.ToolResults(), seen.Messages[1].Calls[2].Input}
		failed := map[string]string{"openai": "Error: bad input", "anthropic": "bad input"}[vendor]
		want := []any{vendor, "test", "be brief", []string{"read", "list"}, "one\n\ntwo", 1, "wrap up",
			[]string{"a\x00\uFFFD", "(no output)", failed}, `{"malformed_input":"{\"path\":"}`}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the server saw\n%q, want\n%q", got, want)
		}
	})
}

func describe(calls []ToolCall) string {
	var parts []string
	for _, call := range calls {
		parts = append(parts, call.Name+call.Input)
	}
	return strings.Join(parts, " ")
}

func TestUnfinishedRepliesCarryNoCalls(t *testing.T) {
	eachProtocol(t, func(t *testing.T, vendor string) {
		for stop, want := range map[string]Stop{"length": Truncated, "refusal": Refused} {
			c, _ := scripted(t, vendor, modeltest.Response{Text: "so\x00\xff", Calls: []modeltest.Call{{Name: "rm"}}, Stop: stop})
			reply, err := c.Complete(t.Context(), hello, Observer{})
			if err != nil || reply.Stop != want || reply.Calls != nil || !strings.HasPrefix(reply.Text, "so\x00") {
				t.Errorf("%s: %+v, %v", stop, reply, err)
			}
		}
	})
}

func TestRetriesWhatMayPass(t *testing.T) {
	eachProtocol(t, func(t *testing.T, vendor string) {
		c, _ := scripted(t, vendor,
			modeltest.Response{Status: 429, Header: http.Header{"retry-after-ms": {"3"}}},
			modeltest.Response{Status: 408},
			modeltest.Response{Status: 402, Header: http.Header{"Retry-After": {"0"}}},
			modeltest.Response{Status: 529},
			modeltest.Response{Text: "void", Stop: "cut"},
			modeltest.Response{Text: "kept"})
		var text string
		var waits []time.Duration
		reply, err := c.Complete(t.Context(), hello, Observer{
			Text:  func(s string) { text += s },
			Retry: func(_ error, wait time.Duration) { text, waits = "", append(waits, wait) },
		})
		must(t, err)
		if reply.Text != "kept" || text != "kept" || len(waits) != 5 || waits[0] != 3*time.Millisecond {
			t.Errorf("reply %q, streamed %q, waits %v", reply.Text, text, waits)
		}
	})
}

func TestGivesUp(t *testing.T) {
	eachProtocol(t, func(t *testing.T, vendor string) {
		for _, tc := range []struct {
			response modeltest.Response
			attempts int
			want     string
		}{
			{modeltest.Response{Text: "half", Stop: "cut"}, maxBilledFailures, "(gave up"},
			{modeltest.Response{Status: 402, Text: "Insufficient Balance"}, 1, "Insufficient Balance"},
			{modeltest.Response{Status: 401, Text: "who?"}, 1, "HTTP 401: who?"},
			{modeltest.Response{Status: 400, Text: "prompt is too long"}, 1, "too long"},
			{modeltest.Response{Status: 429, Header: http.Header{"Retry-After": {"1e30"}}}, 1, "asks for a wait"},
			{modeltest.Response{Status: 307, Header: http.Header{"Location": {"/v1/messages"}}}, 1, "HTTP 307"},
			{modeltest.Response{Text: strings.Repeat("a", maxReplyBytes+1)}, 1, "larger than"},
			{modeltest.Response{Calls: slices.Repeat([]modeltest.Call{{Name: "f"}}, maxToolCalls+1)}, 1, "tool calls"},
		} {
			c, s := scripted(t, vendor, tc.response)
			_, err := c.Complete(t.Context(), hello, Observer{})
			wantError(t, err, tc.want)
			if n := len(s.Requests()); n != tc.attempts || errors.Is(err, ErrContextTooLong) != (tc.want == "too long") {
				t.Errorf("%s: %d attempts, %v", tc.want, n, err)
			}
		}
	})
}

func TestServersThatSendNoReply(t *testing.T) {
	eachVendor(t, func(t *testing.T, vendor string) {
		for want, handler := range map[string]http.HandlerFunc{
			"ended before the reply did (gave up": events("data: [DONE]\n\n"),
			"EOF (gave up":                        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			"check the base URL":                  func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		} {
			_, err := served(t, vendor, handler).Complete(t.Context(), hello, Observer{})
			wantError(t, err, want)
		}
		c, _ := scripted(t, vendor, modeltest.Response{Text: "and then", Hold: make(chan struct{})})
		c.maxSilence = 20 * time.Millisecond
		_, err := c.Complete(t.Context(), hello, Observer{})
		wantError(t, err, "sent nothing for 20ms (gave up")
	})
}

func TestAStreamHasALimit(t *testing.T) {
	t.Parallel()
	x := &exchange{maxSilence: time.Hour, body: io.NopCloser(strings.NewReader("ab")), size: maxStreamBytes}
	_, err := io.ReadAll(x)
	wantError(t, err, "longer than")
}

func TestCancellation(t *testing.T) {
	eachVendor(t, func(t *testing.T, vendor string) {
		complete := func(c *Client) (Reply, error) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			return c.Complete(ctx, hello, Observer{Text: func(string) { cancel() }, Retry: func(error, time.Duration) { cancel() }})
		}
		for _, response := range []modeltest.Response{
			{Text: "half", Hold: make(chan struct{})},
			{Status: 429, Header: http.Header{"Retry-After": {"500"}}},
		} {
			c, _ := scripted(t, vendor, response)
			if _, err := complete(c); !errors.Is(err, context.Canceled) {
				t.Errorf("%+v: error = %v", response, err)
			}
		}
		if reply, err := complete(served(t, vendor, events(wholeReply[vendor]))); err != nil || reply.Text != "hi" {
			t.Errorf("a reply that had arrived gave %+v, %v", reply, err)
		}
	})
}

func TestErrorsNeverHoldTheKey(t *testing.T) {
	eachVendor(t, func(t *testing.T, vendor string) {
		check := func(err error) {
			for e := err; e != nil; e = errors.Unwrap(e) {
				if text := fmt.Sprintf("%+v", e); strings.Contains(text, modeltest.Key[:4]) || strings.Contains(text, "\x00") ||
					!utf8.ValidString(text) || len(text) > 2*maxErrorBytes {
					t.Errorf("unfit error %q", text)
				}
			}
		}
		echo := "\x00\xff" + strings.Repeat(modeltest.Key, 500)
		for _, handler := range []http.HandlerFunc{
			func(w http.ResponseWriter, _ *http.Request) { http.Error(w, echo, http.StatusBadGateway) },
			events("event: error\ndata: {\"error\":{\"message\":\"bad key " + modeltest.Key + "\"}}\n\n"),
		} {
			_, err := served(t, vendor, handler).Complete(t.Context(), hello, Observer{Retry: func(err error, _ time.Duration) { check(err) }})
			wantError(t, err, "[redacted]")
			check(err)
		}
	})
}

func TestBadRequestsAreNotSent(t *testing.T) {
	eachVendor(t, func(t *testing.T, vendor string) {
		c, _ := scripted(t, vendor, modeltest.Response{})
		for want, req := range map[string]Request{
			"is empty":     {Messages: []Message{{Role: User, Text: "\n"}}},
			"unknown role": {Messages: []Message{{Text: "hi"}}},
			`tool "f"`:     {Messages: hello.Messages, Tools: []Tool{{Name: "f", Schema: json.RawMessage("{")}}},
			"negative":     {Messages: hello.Messages, MaxOutputTokens: -1},
		} {
			_, err := c.Complete(t.Context(), req, Observer{})
			wantError(t, err, want)
		}
	})
}

package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
)

var thinkAndCall = modeltest.Response{Thinking: "hm", Calls: []modeltest.Call{{Name: "f", Input: "{}"}}}

// step asks for a reply, and adds it to the conversation with a result for each call.
func step(t *testing.T, c *Client, req *Request) {
	t.Helper()
	reply, err := c.Complete(t.Context(), *req, Observer{Retry: func(cause error, _ time.Duration) { t.Errorf("refused: %v", cause) }})
	must(t, err)
	req.Messages = append(req.Messages, Message{Role: Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning})
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, Message{Role: ToolResult, CallID: call.ID, Text: "result"})
	}
}

// lastThinking returns the thinking of each reply in the latest request.
func lastThinking(s *modeltest.Server) string {
	var thinking []string
	for _, m := range s.Requests()[len(s.Requests())-1].Messages {
		if m.Role == "assistant" {
			thinking = append(thinking, m.Thinking)
		}
	}
	return strings.Join(thinking, ",")
}

func begun() *Request {
	return &Request{System: "guide", Messages: []Message{{Role: User, Text: "go"}}, Tools: []Tool{{Name: "f"}}}
}

func TestThinkingGoesBackToItsOwnModelOnly(t *testing.T) {
	eachProtocol(t, func(t *testing.T, vendor string) {
		c, s := scripted(t, vendor, thinkAndCall, modeltest.Response{Thinking: "so", Text: "done"})
		req := begun()
		req.Effort = "high"
		step(t, c, req)
		step(t, c, req)
		req.Messages = append(req.Messages, Message{Role: User, Text: "and?"})
		step(t, c, req)
		if got := lastThinking(s); got != "hm,so" || s.Requests()[0].Effort != "high" {
			t.Errorf("thinking %q, effort %q", got, s.Requests()[0].Effort)
		}
		c.name += "-other"
		req.Messages = append(req.Messages, Message{Role: User, Text: "and you?"})
		if step(t, c, req); lastThinking(s) != ",," {
			t.Errorf("another model was shown %q", lastThinking(s))
		}
	})
}

func TestClaudesThinkingIsLeftOutOnceWhatPrecedesItChanges(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		change func(*Request)
		want   string
	}{
		"nothing":       {func(*Request) {}, "hm,hm,hm"},
		"the system":    {func(r *Request) { r.System = "another" }, ",,hm"},
		"the situation": {func(r *Request) { r.Situation = "later" }, ",,hm"},
		"the tools":     {func(r *Request) { r.Tools = append(r.Tools, Tool{Name: "g"}) }, ",,hm"},
		"an old result": {func(r *Request) { r.Messages[2].Text = "cut" }, "hm,,hm"},
	} {
		c, s := scripted(t, "anthropic", thinkAndCall)
		req := begun()
		step(t, c, req)
		step(t, c, req)
		tc.change(req)
		step(t, c, req)
		if step(t, c, req); lastThinking(s) != tc.want {
			t.Errorf("%s changed: sent %q, want %q", name, lastThinking(s), tc.want)
		}
	}
}

func TestRefusedThinkingIsNotSentAgain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, vendor string) {
		c, s := scripted(t, vendor, thinkAndCall, modeltest.Response{Status: 400, Text: "The encrypted content could not be verified."}, thinkAndCall)
		req := begun()
		step(t, c, req)
		reply, err := c.Complete(t.Context(), *req, Observer{})
		must(t, err)
		req.Messages = append(req.Messages, Message{Role: Assistant, Calls: reply.Calls, Reasoning: reply.Reasoning}, Message{Role: ToolResult, CallID: reply.Calls[0].ID})
		if step(t, c, req); lastThinking(s) != ",hm" {
			t.Errorf("sent %q", lastThinking(s))
		}
	})
}

func TestOpenAIItselfIsSpokenToInResponses(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]bool{"": true, "https://eu.api.openai.com/v1/": true, "https://api.openai.com.example.org/v1": false} {
		if c := quick(t, "openai/unheard-of", variables{"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": url}); quirk(c.quirks.Load()).has(needsResponses) != want {
			t.Errorf("%q: Responses is not %v", url, want)
		}
	}
}

func TestQuirksAreLearnedFromRefusals(t *testing.T) {
	t.Parallel()
	s := modeltest.New(t, func(modeltest.Request) modeltest.Response { return thinkAndCall })
	gateway := quick(t, "openai/"+modeltest.ResponsesOnly, variables{"OPENAI_BASE_URL": s.URL() + "/v1"})
	strict := served(t, "openai", func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case strings.Contains(string(body), `"max_tokens"`):
			http.Error(w, "Use 'max_completion_tokens' instead.", http.StatusBadRequest)
		case strings.Contains(string(body), "stream_options"):
			http.Error(w, `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}`, http.StatusUnprocessableEntity)
		default:
			events(wholeReply["openai"])(w, r)
		}
	})
	for _, c := range []*Client{gateway, strict} {
		req := begun()
		req.MaxOutputTokens = 16
		_, err := c.Complete(t.Context(), *req, Observer{})
		must(t, err)
		step(t, c, req)
	}
}

func TestReasoningOfCompatibleServersGoesBackAsItCame(t *testing.T) {
	t.Parallel()
	for want, deltas := range map[string][]string{
		`"reasoning":"ab","reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`: {
			`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","signature":null}]}`,
			`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b"}]}`,
			`{"reasoning":null,"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"x"}]}`,
			`{"content":"hi"}`,
		},
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"ab"}]},{"type":"text","text":"hi"}]`: {
			`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]}`,
			`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"b"}]},{"type":"text","text":"h"}]}`,
			`{"content":"i"}`,
		},
	} {
		var chunks []string
		for _, delta := range deltas {
			chunks = append(chunks, `{"choices":[{"delta":`+delta+`}]}`)
		}
		sent := make(chan []byte, 2)
		c := served(t, "openai", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent <- body
			events(openAIStream(append(chunks, finish("stop"))...))(w, r)
		})
		req := begun()
		step(t, c, req)
		req.Messages = append(req.Messages, Message{Role: User, Text: "and?"})
		step(t, c, req)
		<-sent
		if body := string(<-sent); req.Messages[1].Text != "hi" || !strings.Contains(body, want) {
			t.Errorf("after %q, no %s in\n%s", req.Messages[1].Text, want, body)
		}
	}
}

func TestARootWithBranchesBecomesAPlainObject(t *testing.T) {
	t.Parallel()
	const schema = `{"$defs":{"a":{"properties":{"id":{"maximum":9007199254740993}},"required":["id"]}},"allOf":[{"$ref":"#/$defs/a"},{"$ref":"#"}],` +
		`"oneOf":[{"properties":{"by":{"const":"x"}},"required":["by"]},{"properties":{"by":{"const":"y"}}}]}`
	const want = `"properties":{"by":{"anyOf":[{"const":"x"},{"const":"y"}]},"id":{"maximum":9007199254740993}},"required":["id"],"type":"object"}`
	if got := string(plainRoot(json.RawMessage(schema))); !strings.HasSuffix(got, want) || !strings.Contains(got, `\"oneOf\"`) {
		t.Errorf("got %s", got)
	}
	for _, vendor := range protocols {
		c, _ := scripted(t, vendor, thinkAndCall)
		step(t, c, &Request{Messages: []Message{{Role: User, Text: "go"}}, Tools: []Tool{{Name: "f", Schema: json.RawMessage(schema)}}})
	}
}

func FuzzPlainRoot(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#/anyOf"},{"properties":{"a":1},"required":[{}]}],"not":{}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if !isObject(schema) {
			return
		}
		var root map[string]json.RawMessage
		if err := json.Unmarshal(plainRoot(json.RawMessage(schema)), &root); err != nil || root["type"] == nil || root["anyOf"] != nil {
			t.Errorf("root = %s, %v", root, err)
		}
	})
}

func TestOllamaIsNeverSentMoreThanItKeeps(t *testing.T) { eachProtocol(t, testOllama) }

func testOllama(t *testing.T, vendor string) {
	c, s := scripted(t, vendor, modeltest.Response{Text: "fine"}, modeltest.Response{Text: "adrift", InputTokens: 1500, OutputTokens: 900})
	s.ActAsOllama(2048)
	if got := c.Window(t.Context()); got != (Window{Tokens: 2048, Ollama: true}) {
		t.Fatalf("window = %+v", got)
	}
	step(t, c, begun())
	// These are few bytes, and many tokens.
	_, err := c.Complete(t.Context(), Request{Messages: []Message{{Role: User, Text: strings.Repeat("7", 2000)}}}, Observer{})
	if wantError(t, err, "OLLAMA_CONTEXT_LENGTH"); !errors.Is(err, ErrContextTooLong) || len(s.Requests()) != 1 {
		t.Errorf("%d requests, %v", len(s.Requests()), err)
	}
	if _, err := c.Complete(t.Context(), hello, Observer{}); !errors.Is(err, ErrContextTooLong) {
		t.Errorf("a reply that ran past the context gave %v", err)
	}
}

func TestTheContextIsReadFromTheListOfModels(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]int{
		`{"id":"any.gguf","meta":{"n_ctx":4096,"n_ctx_train":8192}}`:             4096,
		`{"id":"other","context_length":1},{"id":"test","context_length":32000}`: 32000,
		`{"id":"test","max_model_len":8000}`:                                     8000,
		`{"id":"test"}`:                                                          0,
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, `{"data":[%s]}`, list) }))
		t.Cleanup(s.Close)
		if got := quick(t, "openai/test", variables{"OPENAI_BASE_URL": s.URL + "/v1"}).Window(t.Context()); got != (Window{Tokens: want}) {
			t.Errorf("%s: %+v", list, got)
		}
	}
}

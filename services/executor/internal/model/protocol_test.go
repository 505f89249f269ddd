package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func openAIStream(chunks ...string) string {
	return "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n"
}

func anthropicStream(events ...string) string {
	var out strings.Builder
	for _, event := range events {
		fmt.Fprintf(&out, "event: %s\ndata: %s\n\n", strings.Split(event, `"`)[3], event)
	}
	return out.String()
}

// fragment is a chunk with a piece of a tool call.
func fragment(fields, name, input string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}}]}`, fields, name, input)
}

func finish(reason string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason)
}

func TestOpenAIToolCallDialects(t *testing.T) {
	t.Parallel()
	const zero, one, a, b = `"index":0,`, `"index":1,`, `"id":"a",`, `"id":"b",`
	for name, chunks := range map[string][]string{
		"interleaved": {
			fragment(zero+a, "f", `{"x":`), fragment(one+b, "f", `{"x"`), fragment(zero, "", `{}}`), fragment(one, "", `:2}`),
		},
		"interleaved by id": {
			fragment(a, "f", `{"x":`), fragment(b, "f", `{"x"`), fragment(a, "", `{}}`), fragment(b, "", `:2}`),
		},
		"no index":        {fragment(a, "f", `{"x":`), fragment("", "", `{}}`), fragment(b, "f", `{"x":2}`)},
		"no id":           {fragment(zero, "f", `{"x":{}}`), fragment(one, "f", `{"x":2}`)},
		"neither":         {fragment("", "f", `{"x":{}}`), fragment("", "f", `{"x":2}`)},
		"one index":       {fragment(zero+a, "f", `{"x":{}}`), fragment(zero+b, "f", ""), fragment(zero, "", `{"x":2}`)},
		"one id":          {fragment(zero+a, "f", `{"x":{}}`), fragment(one+a, "f", `{"x":2}`)},
		"one of each":     {fragment(zero+a, "f", `{"x":{}}`), fragment(zero+a, "f", ""), fragment(zero+a, "", `{"x":2}`)},
		"name repeated":   {fragment(zero+a, "f", `{"x":`), fragment(zero+a, "f", `{}}`), fragment(zero+a, "f", ""), fragment(one+b, "f", `{"x":2}`)},
		"name comes late": {fragment(zero+a, "", `{"x":`), fragment(zero, "f", `{}}`), fragment(one+`"id":"\u0000",`, "f", `{"x":2}`)},
	} {
		req := Request{Messages: []Message{
			{Role: User, Text: "go"}, {Role: Assistant, Calls: []ToolCall{{"b", "f", "{}"}}}, {Role: ToolResult, CallID: "b"},
		}}
		c := served(t, "openai", events(openAIStream(append(chunks, finish("stop"))...)))
		reply, err := c.Complete(t.Context(), req, Observer{})
		if got := describe(reply.Calls); err != nil || reply.Stop != ToolUse || got != `f{"x":{}} f{"x":2}` {
			t.Errorf("%s: %s, %s, %v", name, got, reply.Stop, err)
		}
		taken := map[string]bool{"": true, "b": true, "\x00": true}
		for _, call := range reply.Calls {
			if taken[call.ID] {
				t.Errorf("%s: the id %q is not usable", name, call.ID)
			}
			taken[call.ID] = true
		}
	}
}

func TestFailuresInsideAStream(t *testing.T) {
	t.Parallel()
	const text = `{"choices":[{"delta":{"content":"so"}}]}`
	for _, tc := range []struct {
		vendor, body, want string
		kind               failureKind
	}{
		{"openai", openAIStream(text, `{"error":{"message":"busy","type":"server_error"}}`), "busy", transient},
		{"openai", openAIStream(text, `{"error":"busy"}`, finish("stop")), "busy", transient},
		{"openai", ": wait\n\n" + openAIStream(`{"error":{"message":"pay","code":"insufficient_quota"}}`), "pay", outOfFunds},
		{"openai", openAIStream(`{"id":"1","error":{"message":"no","code":403},"choices":[]}`), "no", permanent},
		{"openai", openAIStream(text, "[DONE]"), "ended before", transient},
		{"openai", openAIStream(text, `{"choi`), "broke", transient},
		{"openai", openAIStream(text, finish("abort")), "abort", transient},
		{"openai", openAIStream(text, finish("tool_calls")), "no call arrived", transient},
		{"openai", openAIStream(fragment("", "", "{}"), finish("stop")), "no name", transient},
		{"anthropic", anthropicStream(`{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`), "busy", transient},
		{"anthropic", anthropicStream(`{"type":"error","error":{"type":"billing_error","message":"pay"}}`), "pay", outOfFunds},
		{"anthropic", anthropicStream(`{"type":"message_stop"}`), "ended before", transient},
		{"anthropic", anthropicStream(`{"type":"message_delta","delta":{"stop_reason":"novel"}}`), "novel", transient},
	} {
		_, err := served(t, tc.vendor, events(tc.body)).attempt(t.Context(), prepare(hello, "", 0, false), Observer{})
		if err == nil || !strings.Contains(asFailure(err).message, tc.want) || asFailure(err).kind != tc.kind {
			t.Errorf("%s: error %v, want %q of kind %d", tc.body, err, tc.want, tc.kind)
		}
	}
}

func TestOpenAIRefusalAfterManyKeepAlives(t *testing.T) {
	t.Parallel()
	body := strings.Repeat(": wait\n\n", 1000) + openAIStream("", `{"choices":[{"delta":{"refusal":"No."}}]}`, finish("stop"),
		`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":5}}}`)
	reply, err := served(t, "openai", events(body)).Complete(t.Context(), hello, Observer{})
	if err != nil || reply.Stop != Refused || reply.Text != "No." || reply.Usage != (Usage{9, 5, 2, 0}) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

var thinkingStreams = map[string]string{
	"openai": openAIStream(`{"choices":[{"delta":{"reasoning_content":"hm"}}]}`, fragment(`"id":"a",`, "f", `{"x":1}`), finish("tool_calls"),
		`{"usage":{"prompt_tokens":111,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":100,"cache_write_tokens":10}}}`),
	"anthropic": anthropicStream(
		`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_creation_input_tokens":10,"cache_read_input_tokens":100}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"hm"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"so"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"hidden"}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"f","input":{"x":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`),
}

func TestReasoningGoesBackWithTheCalls(t *testing.T) {
	eachVendor(t, func(t *testing.T, vendor string) {
		bodies := make(chan []byte, 2)
		c := served(t, vendor, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies <- body
			events(thinkingStreams[vendor])(w, r)
		})
		tools := []Tool{{"f", "does f", json.RawMessage(`{"type":"object","additionalProperties":false}`)}}
		reply, err := c.Complete(t.Context(), Request{Tools: tools, Messages: hello.Messages}, Observer{})
		must(t, err)
		if reply.Usage != (Usage{111, 100, 7, 10}) {
			t.Errorf("usage = %+v", reply.Usage)
		}
		<-bodies
		_, err = c.Complete(t.Context(), Request{
			Tools: tools,
			Messages: []Message{
				hello.Messages[0],
				{Role: Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning},
				{Role: ToolResult, CallID: "a", Text: "no", IsError: true},
			},
		}, Observer{})
		must(t, err)

		// Decoding and encoding again sorts the keys.
		var sent any
		must(t, json.Unmarshal(<-bodies, &sent))
		got, err := json.Marshal(sent)
		must(t, err)
		for _, want := range map[string][]string{
			"openai": {
				`"reasoning_content":"hm"`, `"include_usage":true`, `"parameters":{"additionalProperties":false,"properties":{},"type":"object"}`,
			},
			"anthropic": {
				`[{"signature":"sig","thinking":"hm","type":"thinking"},{"text":"so","type":"text"},` +
					`{"data":"hidden","type":"redacted_thinking"},{"id":"a","input":{"x":1},"name":"f","type":"tool_use"}]`,
				`"cache_control":{"type":"ephemeral"}`, `"is_error":true`, `"input_schema":{"additionalProperties":false,"properties":{},"type":"object"}`,
			},
		}[vendor] {
			if !strings.Contains(string(got), want) {
				t.Errorf("no %s in\n%s", want, got)
			}
		}
	})
}

// replay answers every request with one stream, without a network.
type replay string

func (body replay) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	events(string(body))(w, r)
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

func FuzzStream(f *testing.F) {
	for vendor := range wholeReply {
		f.Add(wholeReply[vendor])
		f.Add(thinkingStreams[vendor])
	}
	f.Add(openAIStream(`{"type":"response.output_item.done","item":{"type":"function_call","name":"f"}}`, `{"type":"response.completed"}`))
	f.Fuzz(func(t *testing.T, body string) {
		for vendor, quirks := range map[string]quirk{"openai/chat": 0, "openai/responses": needsResponses, "anthropic/messages": 0} {
			c := quick(t, vendor, variables{"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"})
			c.http.Transport = replay(body)
			var streamed string
			reply, err := c.attempt(t.Context(), prepare(hello, "", quirks, false), Observer{Text: func(s string) { streamed += s }})
			if err == nil && (reply.Stop == "" || reply.Text != streamed || (reply.Stop == ToolUse) != (len(reply.Calls) > 0)) {
				t.Errorf("%s: %+v after streaming %q", vendor, reply, streamed)
			}
		}
	})
}

package model

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
)

// A callExtra is the extra_content of a tool call, for which go-openai has no field. Gemini
// signs its thinking there, and refuses a conversation whose calls come back without it.
type callExtra struct {
	CallID  string `json:"call_id"`
	Content []byte `json:"content"`
}

// callExtras returns those in a chunk, by the places of their choice and call.
func callExtras(chunk []byte) map[[2]int]json.RawMessage {
	if !bytes.Contains(chunk, []byte(`"extra_content"`)) {
		return nil
	}
	var in struct {
		Choices []struct {
			Delta struct {
				Calls []struct {
					Extra json.RawMessage `json:"extra_content"`
				} `json:"tool_calls"`
			}
		}
	}
	_ = json.Unmarshal(chunk, &in) // The SDK's types have already been through it.
	extras := map[[2]int]json.RawMessage{}
	for i, choice := range in.Choices {
		for j, call := range choice.Delta.Calls {
			if isObject(string(call.Extra)) {
				extras[[2]int{i, j}] = call.Extra
			}
		}
	}
	return extras
}

// withExtras puts the extras of a conversation back into the request that the SDK has made of it.
type withExtras struct {
	next     *exchange
	messages []Message
}

func (w withExtras) Do(req *http.Request) (*http.Response, error) {
	extras := map[any]json.RawMessage{}
	for _, m := range w.messages {
		for _, extra := range decodeReasoning(m.Reasoning).Extras {
			extras[extra.CallID] = extra.Content
		}
	}
	if len(extras) == 0 {
		return w.next.Do(req)
	}
	var body map[string]json.RawMessage
	var messages []map[string]any
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body["messages"], &messages); err != nil {
		return nil, err
	}
	for _, message := range messages {
		calls, _ := message["tool_calls"].([]any)
		for _, call := range calls {
			if call, ok := call.(map[string]any); ok && extras[call["id"]] != nil {
				call["extra_content"] = extras[call["id"]]
			}
		}
	}
	var err error
	if body["messages"], err = json.Marshal(messages); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(encoded)), nil }
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(encoded)), int64(len(encoded))
	return w.next.Do(req)
}

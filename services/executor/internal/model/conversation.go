package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// turn is a run of messages from one side. Anthropic, and the chat templates of
// many open models, need the sides to alternate.
type turn struct {
	assistant bool
	results   []Message // go before the text: nothing may come between a call and its result
	text      string
	calls     []ToolCall
	reasoning reasoning
}

// turns merges neighbours and leaves out empty messages, which servers refuse.
func turns(messages []Message) []turn {
	var all []turn
	for _, m := range messages {
		blank := strings.TrimSpace(m.Text) == ""
		if blank && m.Role != ToolResult && len(m.Calls) == 0 {
			continue
		}
		if assistant := m.Role == Assistant; len(all) == 0 || all[len(all)-1].assistant != assistant {
			all = append(all, turn{assistant: assistant})
		}
		t := &all[len(all)-1]
		switch {
		case m.Role == ToolResult:
			if blank {
				m.Text = "(no output)"
			}
			t.results = append(t.results, m)
		case !blank && t.text != "":
			t.text += "\n\n" + m.Text
		case !blank:
			t.text = m.Text
		}
		t.calls = append(t.calls, m.Calls...)
		if m.Reasoning != "" {
			t.reasoning = decodeReasoning(m.Reasoning)
		}
	}
	return all
}

func (r Request) validate() error {
	for _, m := range r.Messages {
		if m.Role != User && m.Role != Assistant && m.Role != ToolResult {
			return fmt.Errorf("a message has the unknown role %q", m.Role)
		}
	}
	if len(turns(r.Messages)) == 0 {
		return errors.New("the conversation is empty")
	}
	for _, tool := range r.Tools {
		if !isObject(string(tool.schema())) {
			return fmt.Errorf("the schema of tool %q is not a JSON object", tool.Name)
		}
	}
	if r.MaxOutputTokens < 0 {
		return errors.New("the output token limit is negative")
	}
	return nil
}

func (t Tool) schema() json.RawMessage {
	if len(t.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Schema
}

// object returns the input in a form that can be sent back. Servers refuse a
// conversation that holds a malformed call, even their own.
func (c ToolCall) object() json.RawMessage {
	input := strings.ToValidUTF8(c.Input, "\uFFFD")
	if isObject(input) {
		return json.RawMessage(input)
	}
	wrapped, _ := json.Marshal(map[string]string{"malformed_input": input})
	return wrapped
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

package model

import (
	"encoding/json"
	"slices"
)

// reasoning is what a model thought before its tool calls. Each protocol reads
// only its own field, so a conversation survives a change of vendor.
type reasoning struct {
	Content  []byte      `json:"content,omitempty"`  // reasoning_content of a compatible server
	Thoughts []*thought  `json:"thoughts,omitempty"` // Anthropic's signed blocks
	Extras   []callExtra `json:"extras,omitempty"`   // Gemini's signatures
}

// thought is a thinking or redacted_thinking block, which has to go back in
// the place where it came.
type thought struct {
	Place     int    `json:"place"` // how many parts came before it: the text is one, and so is each call
	Thinking  []byte `json:"thinking,omitempty"`
	Signature []byte `json:"signature,omitempty"`
	Redacted  []byte `json:"redacted,omitempty"`
}

func (r reasoning) encode() string {
	if len(r.Content) == 0 && len(r.Thoughts) == 0 && len(r.Extras) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(r)
	return string(encoded)
}

// decodeReasoning drops what it cannot read, which a server bears better than
// a damaged block.
func decodeReasoning(encoded string) reasoning {
	var r reasoning
	if json.Unmarshal([]byte(encoded), &r) != nil || slices.Contains(r.Thoughts, nil) {
		return reasoning{}
	}
	return r
}

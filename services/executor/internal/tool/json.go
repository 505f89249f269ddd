package tool

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Parse returns a JSON value with its numbers as they are written, or nil for what is not JSON.
func Parse(raw []byte) (value any) {
	if json.Valid(raw) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // It is valid.
	}
	return value
}

// Encode returns the JSON of a value that is sure to have one, such as what Parse returns.
// It leaves &, < and > as they are, so that people can read it, and a mask knows a secret that has them.
func Encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(out.String())
}

// Package tool is the contract between an agent and the things that it can call.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// MaxResultBytes is about how much of a result the model and the transcript get. A longer one is saved in the workspace.
const MaxResultBytes = 50_000

// MaxOutputBytes is about how much a tool may return. The rest is cut from the middle.
const MaxOutputBytes = 20 << 20

// ErrSandbox matches the error of a call for which no sandbox could be prepared. It fails the run.
var ErrSandbox = errors.New("the sandbox could not be prepared")

// A Tool is something that a model may call.
type Tool struct {
	// Name is at most 64 letters, digits, _ and -, as the model vendors require.
	Name        string
	Description string
	// Schema is a JSON Schema of type object.
	Schema json.RawMessage
	// Target is what all of the tool's calls have in common; see Call.
	Target string
	// Prepare checks an input, which is a JSON object, and does nothing yet: a
	// person may have to approve the call first. Its error goes to the model.
	Prepare func(input json.RawMessage) (Call, error)
}

// A Call is ready to be made.
type Call struct {
	// Target is what policies and grants are about: parts joined by colons, the
	// most general first, as in shell, app:github:POST or mcp:files:read.
	Target string
	// Path is what a grant covers within the target: an app's path below its base URL, a fetch's host:port, or a push's branch.
	Path string
	// Destination is where the call goes, if the target does not fix that. Approvals and grants hold for one destination only.
	Destination string
	// Review, if it is set, is called before Run. It returns the JSON that a person approves, in place of the input.
	Review func(ctx context.Context) (string, error)
	// ReadOnly is set if the tool's server says that it changes nothing.
	ReadOnly bool
	// Run makes the call. Its error goes to the model, after the output, as a failed result.
	Run func(ctx context.Context) (output string, err error)
}

// Decode reads an input into the struct that target points to. Unlike
// encoding/json it takes keys in lower case only: were "COMMAND" taken for
// "command", a person could approve one thing and get another.
func Decode(input json.RawMessage, target any) error {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(input, &fields)
	for key := range fields {
		if strings.ContainsFunc(key, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }) {
			err = fmt.Errorf("unknown field %.80q", key)
		}
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(input))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(target)
	}
	if err != nil {
		return fmt.Errorf("the input is not what the tool takes: %w", err)
	}
	return nil
}

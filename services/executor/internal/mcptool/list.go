package mcptool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

const (
	maxTools            = 256
	maxSchemaBytes      = 64 << 10
	maxDescriptionBytes = 8 << 10
	maxOwnNameBytes     = 256
	maxNameBytes        = 64
)

var invalidInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// A listedTool is a tool as the server wrote it. The SDK's type drops execution, and rounds the numbers in the schema.
type listedTool struct {
	Name, Title, Description string
	InputSchema              json.RawMessage
	Annotations              struct {
		Title                                         string
		ReadOnlyHint, DestructiveHint, IdempotentHint bool
	}
	Execution struct{ TaskSupport string }
}

// list pages by hand, since the SDK's iterator would follow empty pages for ever. A tool that cannot work is left out, and the others are kept.
func (s *Session) list(ctx context.Context) error {
	tools, cursor, count := map[string]tool.Tool{}, "", 0
	for range maxTools {
		ctx, answer := recorded(ctx)
		var page struct {
			Tools      []listedTool
			NextCursor string
		}
		_, err := s.connection.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err := cmp.Or(err, answer.decode(&page)); err != nil {
			return fmt.Errorf("listing tools: %w", err)
		}
		if count += len(page.Tools); count > maxTools {
			return fmt.Errorf("it has more than %d tools", maxTools)
		}
		for _, listed := range page.Tools {
			t, err := s.adapt(listed)
			if other, ok := tools[t.Name]; ok && other.Target != t.Target {
				err = fmt.Errorf("another of its tools is also named %s", t.Name)
			}
			if err != nil {
				s.LeftOut = append(s.LeftOut, s.show(fmt.Sprintf("The tool %.80q of mcp:%s is left out, because %v.", listed.Name, s.server.Name, err), maxErrorBytes))
				continue
			}
			tools[t.Name] = t
		}
		if cursor = page.NextCursor; cursor == "" {
			s.Tools = slices.SortedFunc(maps.Values(tools), func(a, b tool.Tool) int { return cmp.Compare(a.Name, b.Name) })
			return nil
		}
	}
	return fmt.Errorf("its list of tools has more than %d pages", maxTools)
}

// hints words the annotations for the model. They are the server's own claims, so they loosen no policy.
func (t listedTool) hints() string {
	switch a := t.Annotations; {
	case a.ReadOnlyHint:
		return "\n\nThe server says that this tool only reads."
	case a.DestructiveHint:
		return "\n\nThe server says that this tool may delete or overwrite data."
	case a.IdempotentHint:
		return "\n\nThe server says that repeating a call to this tool has no further effect."
	}
	return ""
}

func (s *Session) adapt(listed listedTool) (tool.Tool, error) {
	if listed.Name == "" || len(listed.Name) > maxOwnNameBytes {
		return tool.Tool{}, fmt.Errorf("its name is empty or longer than %d bytes", maxOwnNameBytes)
	}
	if listed.Execution.TaskSupport == "required" {
		return tool.Tool{}, errors.New("it runs only as an MCP task, which Belfry does not start")
	}
	schema, err := s.schema(tool.Parse(listed.InputSchema))
	if err != nil {
		return tool.Tool{}, err
	}
	target := "mcp:" + s.server.Name + ":" + listed.Name
	return tool.Tool{
		Name: toolName(s.server.Name, listed.Name), Target: target, Schema: schema,
		Description: strings.TrimSpace(s.show(cmp.Or(listed.Description, listed.Title, listed.Annotations.Title), maxDescriptionBytes) + listed.hints()),
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			var fields map[string]json.RawMessage
			if json.Unmarshal(input, &fields) != nil || fields == nil {
				return tool.Call{}, errors.New("the input is not a JSON object")
			}
			return tool.Call{Target: target, ReadOnly: listed.Annotations.ReadOnlyHint, Run: func(ctx context.Context) (string, error) { return s.call(ctx, listed.Name, input) }}, nil
		},
	}, nil
}

// schema supplies the type and properties that some servers leave out and model vendors insist on.
func (s *Session) schema(given any) (json.RawMessage, error) {
	schema := map[string]any{"type": "object", "properties": map[string]any{}}
	fields, ok := given.(map[string]any)
	if maps.Copy(schema, fields); (!ok && given != nil) || schema["type"] != "object" {
		return nil, errors.New("its input schema is not of type object")
	}
	encoded, err := json.Marshal(schema)
	if len(encoded) > maxSchemaBytes {
		return nil, fmt.Errorf("its input schema is larger than %d bytes", maxSchemaBytes)
	}
	// A default may quote the server's environment. The mask breaks the JSON only where a value matches its very syntax.
	if masked := []byte(s.mask().Text(string(encoded))); json.Valid(masked) {
		return masked, nil
	}
	return encoded, err
}

// toolName depends on nothing but its arguments, so that a stored call still
// finds its tool after the server has gained or lost others.
func toolName(server, own string) string {
	full := "mcp_" + server + "_" + own
	name := invalidInName.ReplaceAllString(full, "_")
	// Without the last test, c of server a_b and b_c of server a would share a name.
	if name == full && len(name) <= maxNameBytes && !slices.Contains([]byte(server), '_') {
		return name
	}
	sum := sha256.Sum256([]byte(server + ":" + own))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return name[:min(len(name), maxNameBytes-len(suffix))] + suffix
}

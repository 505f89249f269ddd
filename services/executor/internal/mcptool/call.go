package mcptool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

func (s *Session) call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("the MCP server did not answer within %v", callTimeout))
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	s.calling.Lock()
	defer s.calling.Unlock()

	params := &mcp.CallToolParams{Name: name, Arguments: input}
	result, err := s.attempt(ctx, params)
	if errors.Is(err, errSessionGone) {
		result, err = s.attempt(ctx, params)
	}
	if err != nil {
		return "", err
	}
	output := s.show(render(result), tool.MaxOutputBytes)
	switch {
	case result.NeedsInput():
		return output, errors.New("the tool asked for more input, which Belfry does not give")
	case result.IsError:
		return output, errors.New("the tool reported an error")
	}
	return output, nil
}

// errSessionGone marks the one failure after which a call is sent again, because the server cannot have made it.
var errSessionGone = errors.New("the server has forgotten the session")

// attempt sends a call once, on a new connection if the last one has ended.
func (s *Session) attempt(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	if s.closed.Err() != nil {
		return nil, errors.New("the connection to the MCP server is closed")
	}
	if !s.connection.usable() {
		s.connection.close()
		next, err := s.connect(ctx)
		if err != nil {
			return nil, fmt.Errorf("connecting to the MCP server again: %w", err)
		}
		s.connection = next
	}
	ctx, answer := recorded(ctx)
	result, err := s.connection.callTool(ctx, params)
	if err == nil {
		return result, keepNumbers(result, answer)
	}
	status, inSession := answer.refusal()
	_, perCall := errors.AsType[*jsonrpc.Error](err)
	if err = s.masked(ctx, err); ctx.Err() != nil {
		return nil, err
	}
	// The protocol says 404. Servers that follow the TypeScript SDK's examples say 400.
	gone := inSession && (status == http.StatusNotFound || status == http.StatusBadRequest)
	if gone {
		err = fmt.Errorf("%w: %w", errSessionGone, err)
	}
	if gone || !perCall {
		err = fmt.Errorf("%w%s", err, s.connection.close())
	}
	return nil, s.explain(err, status)
}

// callTool returns when ctx ends. The SDK's write to a pipe does not heed it, so a server that has stopped reading would hold the caller.
func (c *connection) callTool(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	var result *mcp.CallToolResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = c.client.CallTool(ctx, params)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		return result, err
	}
}

// keepNumbers decodes the structured content again, with every digit.
func keepNumbers(result *mcp.CallToolResult, answer *exchange) error {
	if result.StructuredContent == nil {
		return nil
	}
	var written struct{ StructuredContent json.RawMessage }
	err := answer.decode(&written)
	result.StructuredContent = tool.Parse(written.StructuredContent)
	return err
}

func render(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, describe(content))
	}
	// Servers are asked to repeat structured content as text, and not all do.
	if result.StructuredContent != nil && !slices.ContainsFunc(parts, func(part string) bool { return repeats(part, result.StructuredContent) }) {
		parts = append(parts, tool.Encode(result.StructuredContent))
	}
	return strings.Join(parts, "\n")
}

// repeats reports whether part says all that structured does, which may be part wrapped in one field.
func repeats(part string, structured any) bool {
	if fields, ok := structured.(map[string]any); ok && len(fields) == 1 {
		for _, value := range fields {
			if value == part {
				return true
			}
		}
	}
	return tool.Encode(tool.Parse([]byte(part))) == tool.Encode(structured)
}

func describe(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return fmt.Sprintf("[an image of %d bytes, of type %s]", len(c.Data), c.MIMEType)
	case *mcp.AudioContent:
		return fmt.Sprintf("[audio of %d bytes, of type %s]", len(c.Data), c.MIMEType)
	case *mcp.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[a link to %s, at %s] %s", c.Name, c.URI, c.Description))
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil && len(r.Blob) > 0 {
			return fmt.Sprintf("[the resource %s: %d bytes, of type %s]", r.URI, len(r.Blob), r.MIMEType)
		} else if r != nil {
			return fmt.Sprintf("[the resource %s]\n%s", r.URI, r.Text)
		}
	}
	return "[content of a kind that cannot be shown]"
}

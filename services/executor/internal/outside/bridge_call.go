package outside

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

const stopping = "Belfry did not make this call, because it is ending the turn."

// callBridged makes a call to an app or an MCP server, under the same rules as the built-in agent's. The caller holds bridge.calling.
func (c *conversation) callBridged(ctx context.Context, params *mcp.CallToolParamsRaw) (output string, failed bool) {
	k, answer, failed := c.admit(ctx, params)
	if k == nil {
		c.awaitCancel(ctx)
		return answer, failed
	}
	spanned, span := telemetry.Span(ctx, "execute_tool "+k.name, "gen_ai.tool.name", k.name)
	output, err := k.bridged.Run(spanned)
	telemetry.End(span, telemetry.Failure(err))
	if err != nil {
		output = strings.TrimLeft(strings.TrimRight(output, "\n")+"\n"+err.Error(), "\n")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	output = c.Shorten(c.redactor.Text(output), tool.MaxResultBytes)
	c.halt(c.finish(k, output, err != nil))
	return output, err != nil
}

// admit returns a call that may be made, or else the answer that takes the place of its result.
func (c *conversation) admit(ctx context.Context, params *mcp.CallToolParamsRaw) (_ *call, answer string, failed bool) {
	_, _, err := c.bridge.connections.Refresh(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		c.halt(err)
	}
	if c.ended != nil || c.interrupting || ctx.Err() != nil {
		return nil, stopping, true
	}
	k := &call{theirID: acp.ToolCallId(rand.Text()), name: params.Name, bridged: &tool.Call{}}
	k.apply(acp.ToolCallUpdate{RawInput: acp.PatchSet(params.Arguments)})
	c.calls[k.theirID] = k
	var verdict turn.Verdict
	if refusal := c.prepare(k, cmp.Or(string(params.Arguments), "{}")); refusal != nil {
		verdict.Refusal = refusal.Error()
	} else {
		verdict, err = c.gate(k, true)
	}
	switch c.halt(err); {
	case c.ended != nil:
		return nil, stopping, true
	case verdict.Refusal != "":
		c.halt(c.finish(k, verdict.Refusal, !verdict.Withheld))
		return nil, verdict.Refusal, !verdict.Withheld
	}
	k.allowed = true
	return k, "", false
}

func (c *conversation) prepare(k *call, arguments string) error {
	tools := c.bridge.connections.Tools()
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == k.name })
	if i < 0 {
		return errors.New(turn.NotOffered(k.name))
	}
	input, err := turn.Canonical(arguments)
	if err != nil {
		return err
	}
	*k.bridged, err = tools[i].Prepare([]byte(input))
	k.bridged.Destination = c.bridge.connections.Destination(k.bridged.Target)
	return err
}

// hear takes in what the agent says of a call. Its report of a call to the bridge is neither decided nor recorded, since the bridge does both.
// Only the first words count for that, because a later title may be the model's own.
func (c *conversation) hear(k *call, u acp.ToolCallUpdate) {
	first := k.name == "" && k.title == ""
	k.apply(u)
	k.duplicate = (k.duplicate || first && k.recorded == nil && c.bridge.offers(cmp.Or(k.name, k.title))) && k.kindName() == string(acp.ToolKindOther)
}

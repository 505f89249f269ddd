package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

// maxUnmade ends a run whose agent asks for something else each time that a call is approved.
const maxUnmade = 3

const rulesInterval = time.Second

// request answers the agent. Permission is all that it can ask for.
func (c *conversation) request(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var req acp.RequestPermissionRequest
	if err := json.Unmarshal(params, &req); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	outcome := c.authorize(req)
	if outcome.Cancelled != nil {
		c.awaitCancel(ctx)
	}
	return acp.RequestPermissionResponse{Outcome: outcome}, nil
}

// awaitCancel holds an answer back once the turn is halted. An agent that has not yet had the cancel would take it for a refusal, and go on.
func (c *conversation) awaitCancel(ctx context.Context) {
	select {
	case <-c.halted:
		select {
		case <-c.cancelled:
		case <-ctx.Done():
		}
	default:
	}
}

// choose never takes an "always" option, after which the agent would stop asking.
func choose(options []acp.PermissionOption, kind acp.PermissionOptionKind) acp.RequestPermissionOutcome {
	if i := slices.IndexFunc(options, func(o acp.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
		return acp.NewRequestPermissionOutcomeSelected(options[i].OptionId)
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

func (c *conversation) authorize(req acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	cancelled := acp.NewRequestPermissionOutcomeCancelled()
	k := c.open(req.ToolCall.ToolCallId)
	if k == nil {
		return cancelled
	}
	c.hear(k, req.ToolCall)
	k.allowed = false
	if c.ended != nil || c.interrupting || c.ctx.Err() != nil {
		return cancelled
	}
	allow := choose(req.Options, acp.PermissionOptionKindAllowOnce)
	if k.duplicate {
		return allow
	}
	verdict, err := c.gate(k, allow.Selected != nil)
	switch c.halt(err); {
	case c.ended != nil:
		return cancelled
	case verdict.Refusal != "":
		c.halt(c.finish(k, verdict.Refusal, !verdict.Withheld))
		return choose(req.Options, acp.PermissionOptionKindRejectOnce)
	}
	k.allowed = true
	return allow
}

func (c *conversation) gate(k *call, once bool) (turn.Verdict, error) {
	if err := c.record(k); err != nil {
		return turn.Verdict{}, err
	}
	input, err := k.input(c.redactor)
	if !once {
		err = errors.New("the agent offered no way to allow it just once")
	}
	if err != nil {
		return turn.Refuse(err), nil
	}
	rules, err := c.rules(c.ctx)
	if err != nil {
		return turn.Verdict{}, err
	}
	verdict, err := c.Gate(c.ctx, rules, c.askFor(k, input))
	if requestOf(err) == nil {
		return verdict, err
	}
	unmade, countErr := c.unmade(c.ctx)
	if unmade >= maxUnmade {
		err = turn.Stop(vocab.ClassBlocked, "The agent had %d calls approved, made none of them, and asked for yet another.", unmade)
	}
	return verdict, cmp.Or(countErr, err)
}

func (c *conversation) askFor(k *call, input string) core.ApprovalRequest {
	ask := core.ApprovalRequest{CallID: k.recorded.GetId(), Tool: k.recorded.GetName(), Target: k.target(c.agent.Name), Input: input, Destination: c.agent.Destination()}
	if k.bridged != nil {
		ask.Subject, ask.Destination, ask.ReadOnly = k.bridged.Path, k.bridged.Destination, k.bridged.ReadOnly
	}
	return ask
}

// outward reports whether calls to a target leave the machine, as far as the protocol tells. The agent's own MCP tools are of the kind other.
func (c *conversation) outward(target string) bool {
	prefix := c.agent.Target() + ":"
	kind, _, _ := strings.Cut(target, ":")
	return kind == vocab.IntegrationApp || kind == vocab.IntegrationMCP || target == prefix+string(acp.ToolKindFetch) || target == prefix+string(acp.ToolKindOther)
}

// rules returns those for the next call, or a turn.StopError if the turn may not go on.
func (c *conversation) rules(ctx context.Context) (turn.Rules, error) {
	rules, err := c.Rules(ctx)
	if err != nil {
		return rules, err
	}
	if now, there := rules.Integration(c.agent.Id); !there || !now.SameSettings(c.agent) {
		return rules, turn.Stop(vocab.ClassBlocked, "The agent %s was deleted, disabled or changed during the run. The work may be partly done.", c.agent.Name)
	}
	return rules, nil
}

// watchRules ends the turn soon after it is switched off. The agent calls its model without asking, and may not ask about its tools.
func (c *conversation) watchRules(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rulesInterval):
		}
		if _, err := c.rules(ctx); errors.As(err, new(turn.StopError)) {
			c.mu.Lock()
			c.halt(err)
			c.mu.Unlock()
			return
		}
	}
}

// unmade counts the calls that were approved and have not been made.
func (c *conversation) unmade(ctx context.Context) (int, error) {
	decisions, err := c.Store.Sessions.Decisions(ctx, c.Session)
	return len(slices.DeleteFunc(decisions, func(d sessions.DecidedRequest) bool { return d.Verdict != vocab.Approved })), err
}

// checkUnasked stops an agent that has done, without asking, what it was not allowed to. It is too late to stop the call.
func (c *conversation) checkUnasked(k *call) error {
	if k.allowed || k.duplicate {
		return nil
	}
	target := k.target(c.agent.Name)
	rules, err := c.rules(c.ctx)
	if err != nil {
		return err
	}
	verdict, err := c.Evaluate(c.ctx, rules, c.askFor(k, k.recorded.GetInput()))
	if err != nil || verdict == (turn.Verdict{}) {
		return err
	}
	why := "the call was denied or rejected"
	if verdict.Wait != nil {
		why = "the policy for that is ASK"
	} else if verdict.Withheld {
		why = "this is a dry run"
	}
	c.halt(turn.Stop(vocab.ClassBlocked, "The agent %s used %s without asking, and %s. Set the agent up to ask.", c.agent.Name, target, why))
	return nil
}

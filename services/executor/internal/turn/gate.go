package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	defaultApprovalTimeout = 24 * time.Hour
	maxInputDepth          = 32

	// refusalMark opens the result of a call that was denied or rejected.
	refusalMark = "Belfry did not make this call: "
)

// Canonical returns a call's input in one fixed spelling, with each key once.
// That text is both what a person is shown and what the tool is given.
func Canonical(input string) (string, error) {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(text.Clean(input)))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil || object == nil || decoder.More() {
		return "", errors.New("the input is not one JSON object")
	}
	if text.Depth(object) > maxInputDepth {
		return "", fmt.Errorf("the input must nest at most %d levels deep", maxInputDepth)
	}
	return tool.Encode(object), nil
}

// A Verdict says whether a call may be made. The zero Verdict allows it.
type Verdict struct {
	// Refusal is what to tell the agent in place of the result.
	Refusal string
	// Withheld is set if the call is only recorded, because the run is dry. That refusal is no failure.
	Withheld bool
	// Wait is the request that a person must decide on, before the call is made.
	Wait *core.ApprovalRequest
}

// Refuse returns the verdict on a call that cannot be put to Gate.
func Refuse(why error) Verdict { return Verdict{Refusal: refusalMark + why.Error() + "."} }

// Gate decides on a call, whose input is Canonical, and records why. If it allows the call,
// the engine makes it at once, and only once. A call to an app comes with its path as its subject.
// If the call must wait, the error is the StopError with which the turn does.
func (t *Turn) Gate(ctx context.Context, rules Rules, ask core.ApprovalRequest) (Verdict, error) {
	verdict, err := t.Evaluate(ctx, rules, ask)
	if verdict.Wait != nil {
		err = cmp.Or(t.Note("Waiting for approval of %s.", ask.Target), End(core.Outcome{Status: vocab.AwaitingApproval, ApprovalRequest: verdict.Wait}))
	}
	return verdict, err
}

// Evaluate is Gate for a call that cannot wait, because it has been made. It too uses up the approval that covers the call.
func (t *Turn) Evaluate(ctx context.Context, rules Rules, ask core.ApprovalRequest) (Verdict, error) {
	ask.CallID, ask.Tool, ask.Target = text.Clean(ask.CallID), text.Clean(ask.Tool), text.Clean(ask.Target)
	rule, preApproved := rules.Decide(ask.Target, ask.Subject)
	unconfined := t.Sandbox == nil && ask.Target == vocab.ToolShell
	switch {
	case rule == vocab.Deny:
		return Verdict{Refusal: refusalMark + "the policy for " + strings.TrimSpace(ask.Target+" "+ask.Subject) + " is DENY."}, nil
	case unconfined && !rules.Privileged:
		return Verdict{Refusal: NotOffered(ask.Tool)}, nil
	case t.withholds(ask):
		return Verdict{Refusal: withheldAnswer, Withheld: true}, t.Withhold(ask)
	}
	ask.Subject, ask.CanAlways = text.Clean(cmp.Or(ask.Subject, policy.Subject(ask.Target, ask.Input))), !unconfined
	ask.Timeout = cmp.Or(time.Duration(t.Task.GetApprovalTimeoutSeconds())*time.Second, defaultApprovalTimeout)

	// A person's decision comes first, even if the policy has been loosened while the run waited.
	if t.Resumed() {
		switch decision, err := t.Store.Sessions.Decided(ctx, t.Session, ask); {
		case err != nil:
			return Verdict{}, err
		case decision == nil:
		case decision.Verdict == vocab.Approved:
			return Verdict{}, t.Note("The owner approved the call.")
		default:
			return Verdict{Refusal: Rejection(*decision)}, nil
		}
	}
	switch {
	case unconfined:
	case preApproved:
		return Verdict{}, t.Store.Sessions.UsePreApproval(ctx, t.Session, ask)
	case rule == vocab.Always:
		return Verdict{}, nil
	default:
		if granted, err := t.Store.Sessions.UseGrant(ctx, t.Session, ask); err != nil {
			return Verdict{}, err
		} else if granted {
			return Verdict{}, t.Note("Allowed by the standing grant for %s.", ask.Target)
		}
	}
	return Verdict{Wait: &ask}, nil
}

// Resumed reports whether the run has waited for an approval.
func (t *Turn) Resumed() bool { return t.Worked > 0 }

// Rejection returns what an agent is told of a call that a person rejected.
func Rejection(decision sessions.Decision) string {
	return strings.TrimSpace(refusalMark + "the owner rejected it. " + decision.Reason)
}

// NotOffered returns what an agent is told when it calls a tool that it was not offered.
func NotOffered(toolName string) string {
	return fmt.Sprintf("%s%.100q is denied, or not available to this task.", refusalMark, toolName)
}

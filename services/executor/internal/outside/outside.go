// Package outside drives an agent that speaks the Agent Client Protocol. The agent's
// own state ends with its process, so each turn is a new session that is told of the earlier ones.
package outside

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const maxErrorBytes = 2000

// Engine runs the agent that a task has chosen.
type Engine struct{}

// A conversation is one turn with one process.
type conversation struct {
	*turn.Turn
	// ctx is the run's. What the agent sends arrives on goroutines that have no other.
	ctx      context.Context
	agent    catalog.Integration
	redactor redactor
	meter    meter
	bridge   bridge
	// halted closes when Belfry ends the turn, and cancelled once the agent has been told.
	halted, cancelled chan struct{}
	// release closes cancelled, so that the requests that were kept waiting are answered. It may be called again.
	release func()
	// lull is woken when the prompt is to be interrupted.
	lull loop.Wakeup

	mu    sync.Mutex
	calls map[acp.ToolCallId]*call
	// waited are the calls that stood open when the run began to wait.
	waited []*pb.ToolCall
	// answer is the text since the last call. It reaches the transcript through masked.
	answer    strings.Builder
	masked    runlog.Stream
	textBytes int
	// interrupting is set between a cancel and the prompt that follows it.
	interrupting bool
	// awaitingOutcome is set once the agent has given firstAnswer with no outcome, and has been asked for one.
	awaitingOutcome bool
	firstAnswer     string
	// ended is why the turn has ended: a turn.StopError, or an error of Belfry's own.
	ended error
}

// OpeningRoom implements turn.Engine. An outside agent looks after its own context.
func (Engine) OpeningRoom(context.Context, *turn.Turn) (int, error) { return turn.MaxOpeningBytes, nil }

// Take implements turn.Engine.
func (Engine) Take(ctx context.Context, t *turn.Turn) (core.Outcome, error) {
	if t.Sandbox == nil {
		return core.Outcome{}, fmt.Errorf("%w: there is none, and an outside agent runs only in one", tool.ErrSandbox)
	}
	rules, err := t.Rules(ctx)
	if err != nil {
		return core.Outcome{}, err
	}
	sealed, there := rules.Integration(t.Task.GetAgentId())
	if !there {
		return core.Failure(vocab.ClassAgent, "The task's agent has been deleted or disabled, or is only for other teams."), nil
	}
	agent, err := sealed.Open(ctx, t.Vault)
	if err != nil {
		return core.Failure(vocab.ClassExecutor, "The environment of the agent %s could not be read: %v.", sealed.Name, err), nil
	}
	c := &conversation{
		Turn: t, ctx: ctx, agent: sealed, redactor: newRedactor(t.Work, agent.Env), calls: map[acp.ToolCallId]*call{},
		halted: make(chan struct{}), cancelled: make(chan struct{}), lull: loop.NewWakeup(),
	}
	c.masked.Mask = c.redactor.Mask
	c.release = sync.OnceFunc(func() { close(c.cancelled) })
	c.meter.before = t.Count(func(u *pb.Usage) { u.Model = "agent:" + agent.Name })
	defer c.bridge.close()
	if err := c.openBridge(rules); err != nil {
		return core.Outcome{}, err
	}
	prompt, err := c.opening()
	if err != nil {
		return core.Outcome{}, err
	}
	if err := t.Overspent(true); err != nil {
		return core.Outcome{}, err
	}

	p, err := start(t, agent, c.update, c.request)
	if errors.Is(err, tool.ErrSandbox) {
		return core.Outcome{}, err
	} else if err != nil {
		return core.Failure(vocab.ClassAgent, "The agent %s did not start: %s.", c.agent.Name, c.redactor.Text(err.Error())), nil
	}
	watching, stopWatching := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { c.watchRules(watching) })
	reason, err := c.converse(p, prompt)
	stopWatching()
	watcher.Wait()
	c.release()
	p.stop()
	c.bridge.close()
	return c.conclude(p, reason, err)
}

// halt ends the turn, unless it has ended or why is nil. The caller holds mu.
func (c *conversation) halt(why error) {
	if c.ended == nil && why != nil {
		c.ended = why
		close(c.halted)
	}
}

// requestOf returns the request for approval with which an error ends a turn, or nil.
func requestOf(err error) *core.ApprovalRequest {
	stop, _ := errors.AsType[turn.StopError](err)
	return stop.Outcome.ApprovalRequest
}

// conclude returns the outcome, once the process is gone.
func (c *conversation) conclude(p *process, reason acp.StopReason, failure error) (core.Outcome, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ended != nil:
	case failure == nil:
		c.halt(c.judge(reason))
	case c.ctx.Err() != nil:
		c.halt(c.ctx.Err())
	case c.awaitingOutcome && errors.Is(failure, errGone):
		// Some agents exit after one answer.
		c.halt(turn.End(c.Judge(turn.Answer{Text: c.firstAnswer})))
	default:
		c.halt(c.failed(p, failure))
	}
	outcome, err := turn.OutcomeOf(c.ended, c.firstAnswer)
	return outcome, errors.Join(err, c.closeCalls())
}

func (c *conversation) failed(p *process, failure error) error {
	detail := text.Clip(c.redactor.Text(failure.Error()), maxErrorBytes)
	if errors.Is(failure, errGone) {
		detail += fmt.Sprintf(" (exit code %d)", p.exit.Code)
	}
	detail += "."
	if said := strings.TrimSpace(c.redactor.Text(p.stderr.String())); said != "" {
		detail += " Its standard error ends: " + said[max(0, len(said)-maxErrorBytes):]
	}
	return turn.Stop(vocab.ClassAgent, "The agent %s %s", c.agent.Name, text.Clean(detail))
}

// judge returns the outcome of a turn that the agent has ended itself, as a turn.StopError.
func (c *conversation) judge(reason acp.StopReason) error {
	switch reason {
	case acp.StopReasonEndTurn:
	case acp.StopReasonMaxTokens:
		return turn.Stop(vocab.ClassAgent, "The answer was cut off at the agent's limit on tokens.")
	case acp.StopReasonMaxTurnRequests:
		return turn.Stop(vocab.ClassAgent, "The agent stopped at its own limit on model calls.")
	case acp.StopReasonRefusal:
		return turn.Stop(vocab.ClassAgent, "The agent refused to answer.")
	default:
		return turn.Stop(vocab.ClassAgent, "The agent stopped without finishing: %.100q.", c.redactor.Text(string(reason)))
	}
	answer := c.readAnswer().After(c.firstAnswer)
	outcome := c.Judge(answer)
	if outcome.Status != vocab.Succeeded || answer.Outcome != "" {
		return turn.End(outcome)
	}
	// An answer that arrived whole counts, even at the deadline.
	unmade, err := c.unmade(context.WithoutCancel(c.ctx))
	if unmade > 0 {
		outcome = answer.AttachTo(core.Failure(vocab.ClassBlocked, "The agent did not make the call that was approved, and did not report the work done."))
	}
	return cmp.Or(err, turn.End(outcome))
}

func (c *conversation) readAnswer() turn.Answer {
	answer := turn.ReadAnswer(text.Clean(c.redactor.Text(c.answer.String())))
	if c.Task.OutputSchema != nil {
		answer.Output = c.redactor.Text(c.ReadOutputFile())
	}
	return answer
}

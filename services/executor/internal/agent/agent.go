// Package agent is the built-in agent: a tool-calling loop whose whole state is
// the stored transcript, so that any executor can go on from the very call that waited.
package agent

import (
	"cmp"
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/executor/internal/web"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// Engine is the built-in agent on one model.
type Engine struct {
	Name string
	// Models are all that the executor has, by name.
	Models map[string]*model.Client
	Search web.Search
}

type loop struct {
	*toolbox
	clients map[string]*model.Client
	// client and model are the one in use, and fallbacks the names of those that have yet to be.
	client    *model.Client
	model     *pb.Model
	fallbacks []string
	// room is about how many bytes of conversation the model takes.
	room int
	// awaitingOutcome is set once the agent has given firstAnswer with no outcome, and has been asked for one.
	awaitingOutcome bool
	firstAnswer     string
}

// Take implements turn.Engine.
func (e Engine) Take(ctx context.Context, t *turn.Turn) (core.Outcome, error) {
	ctx, span := telemetry.Span(ctx, "invoke_agent", "gen_ai.operation.name", "invoke_agent", "gen_ai.conversation.id", t.Session.SessionID.String())
	outcome, err := e.take(ctx, t)
	telemetry.End(span, cmp.Or(outcome.ErrorClass, telemetry.Failure(err)))
	return outcome, err
}

func (e Engine) take(ctx context.Context, t *turn.Turn) (core.Outcome, error) {
	fallbacks, err := e.fallbacksFor(t)
	if err != nil {
		return core.Outcome{}, err
	}
	l := &loop{toolbox: &toolbox{Turn: t, search: e.Search}, clients: e.Models, fallbacks: fallbacks}
	if err := l.use(ctx, e.Name); err != nil {
		return core.Outcome{}, err
	}
	defer l.close()
	if err := l.open(ctx); err != nil {
		return core.Outcome{}, err
	}
	l.measureRoom(ctx)
	for {
		if err := l.step(ctx); err != nil {
			return turn.OutcomeOf(err, l.firstAnswer)
		}
	}
}

// step makes the calls that the model has asked for, and then asks it again. It returns a turn.StopError once there is an outcome.
func (l *loop) step(ctx context.Context) error {
	if err := l.makeCalls(ctx); err != nil {
		return err
	}
	if err := l.giveNotices(); err != nil {
		return err
	}
	reply, err := l.ask(ctx)
	if err != nil {
		return err
	}
	if err := l.Record(replyEntries(reply)...); err != nil {
		return err
	}
	// A report costs nothing more, and the work that it tells of is done.
	onlyReports := len(reply.Calls) == 1 && isReport(reply.Calls[0]) || reply.Stop == model.Done && turn.ReadAnswer(reply.Text).Outcome != ""
	if err := l.Overspent(false); err != nil && !onlyReports {
		return err
	}
	// ctx is not consulted: an answer that arrived whole counts, even at the deadline.
	switch reply.Stop {
	case model.ToolUse:
		if !onlyReports {
			// The agent has gone back to work, so what it said before was not its result.
			l.awaitingOutcome, l.firstAnswer = false, ""
		}
		return nil
	case model.Truncated:
		return turn.Stop(vocab.ClassAgent, "The answer was cut off at the model's limit on output.")
	case model.Refused:
		return turn.Stop(vocab.ClassAgent, "The model refused to answer.")
	}
	return l.conclude(reply.Text)
}

func (l *loop) giveNotices() error {
	if warning := l.MemoryWarning(); warning != "" {
		if err := l.Notice(warning); err != nil {
			return err
		}
	}
	if l.WrapUpDue() && !l.awaitingOutcome {
		return l.Notice(turn.WrapUp)
	}
	return nil
}

// Package agent is the built-in agent: a tool-calling loop whose whole state is
// the stored transcript, so that any executor can go on from the very call that waited.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/store"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

const defaultContextTokens = 128_000

// Engine is the built-in agent on one model.
type Engine struct {
	Name  string
	Model *model.Client
}

type loop struct {
	*turn.Turn
	client *model.Client
	model  *pb.Model
	*toolbox
	// room is about how many bytes of conversation the model takes.
	room int
}

// Take implements turn.Engine.
func (e Engine) Take(ctx context.Context, t *turn.Turn) (store.Outcome, error) {
	known, err := t.Store.Model(ctx, e.Name)
	if err != nil {
		return store.Outcome{}, err
	}
	if known.Price == nil && policy.NeedsPrice(t.Task.Budget) {
		return store.Failure(vocab.ClassBudgetExceeded, "The task limits money, and %s has no price to count it by. An operator can set one.", e.Name), nil
	}
	box, err := openToolbox(ctx, t)
	defer box.close()
	if err != nil {
		return store.Outcome{}, err
	}
	l := &loop{Turn: t, client: e.Model, model: known, toolbox: box}
	l.room = room(int(cmp.Or(known.GetContextTokens(), defaultContextTokens)), l.request(nil))
	for {
		if outcome, err := l.step(ctx); outcome != nil || err != nil {
			return *cmp.Or(outcome, &store.Outcome{}), err
		}
	}
}

// step makes the calls that the model has asked for, and then asks it again. It returns an outcome once there is one.
func (l *loop) step(ctx context.Context) (*store.Outcome, error) {
	if outcome, err := l.makeCalls(ctx); outcome != nil || err != nil {
		return outcome, err
	}
	if outcome, err := l.Overspent(ctx, true); outcome != nil || err != nil {
		return outcome, err
	}
	if l.WrapUpDue() {
		if err := l.Notice(turn.WrapUp); err != nil {
			return nil, err
		}
	}

	reply, err := l.ask(ctx)
	if err != nil {
		return new(l.failed(ctx, err)), nil
	}
	if err := l.Record(callEntries(reply)...); err != nil {
		return nil, err
	}
	// A report costs nothing more, and the work that it tells of is done.
	if onlyReports := len(reply.Calls) == 1 && reply.Calls[0].Name == tool.Finish.Name; !onlyReports {
		if outcome, err := l.Overspent(ctx, false); outcome != nil || err != nil {
			return outcome, err
		}
	}
	// ctx is not consulted: an answer that arrived whole counts, even at the deadline.
	outcome := turn.Judge("", reply.Text, refused(l.Current(), false))
	switch reply.Stop {
	case model.ToolUse:
		return nil, nil
	case model.Truncated:
		outcome = store.Failure(vocab.ClassAgent, "The answer was cut off at the model's limit on output.")
	case model.Refused:
		outcome = store.Failure(vocab.ClassAgent, "The model refused to answer.")
	}
	return &outcome, nil
}

// A retriedError is one that had already cost the call an attempt.
type retriedError struct{ last, earlier error }

func (e retriedError) Error() string { return e.last.Error() }

func (l *loop) failed(ctx context.Context, err error) store.Outcome {
	if ctx.Err() == nil {
		return store.Failure(vocab.ClassAgent, "%v", err)
	}
	outcome := runner.Interrupted(ctx, l.Job)
	if retried, ok := errors.AsType[retriedError](err); ok && outcome.Status == vocab.Failed {
		outcome.ErrorDetail += fmt.Sprintf(" Before that: %v", retried.earlier)
	}
	return outcome
}

func (l *loop) request(messages []model.Message) model.Request {
	request := model.Request{System: l.Guide, Messages: messages}
	if l.Trigger != vocab.TriggerMessage {
		request.System += "\nEnd by calling " + tool.Finish.Name + ".\n"
	}
	for _, t := range l.tools {
		request.Tools = append(request.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	return request
}

// ask sends as much of the conversation as fits, and less for as long as the model says that it does not.
func (l *loop) ask(ctx context.Context) (model.Reply, error) {
	whole := history(l.Entries())
	var earlier error
	observer := model.Observer{Text: l.Stream, Retry: func(cause error, wait time.Duration) {
		earlier = cause
		note := fmt.Sprintf("%v. Trying again in %s.", cause, wait.Round(100*time.Millisecond))
		// If this is not stored now, it goes with the next event.
		_ = l.Record(store.Entry{Message: &pb.Message{Role: vocab.FromSystem, Type: vocab.MessageRetry, Content: note}})
	}}
	for {
		request := l.request(fit(whole, l.room))
		callCtx, span := telemetry.Span(ctx, "chat "+l.model.Name, "gen_ai.request.model", l.model.Name)
		reply, err := l.client.Complete(callCtx, request, observer)
		telemetry.End(span, telemetry.Failure(err))
		if sent := size(request.Messages); errors.Is(err, model.ErrContextTooLong) && size(fit(whole, sent/2)) < sent {
			l.room = sent / 2
			continue
		}
		if err == nil {
			l.count(request, reply)
		} else if earlier != nil {
			err = retriedError{err, earlier}
		}
		return reply, err
	}
}

func (l *loop) count(request model.Request, reply model.Reply) {
	used := reply.Usage
	// A server that reports nothing must not make a budget endless.
	if used == (model.Usage{}) {
		used.InputTokens = (overhead(request) + size(request.Messages)) / bytesPerToken
		used.OutputTokens = size([]model.Message{{Text: reply.Text, Calls: reply.Calls}}) / bytesPerToken
	}
	add := func(total *int32, n int) { *total = int32(min(int64(*total)+int64(max(n, 0)), math.MaxInt32)) }
	l.Count(func(total *pb.Usage) {
		total.Model = l.model.Name
		add(&total.ModelCalls, 1)
		add(&total.InputTokens, used.InputTokens)
		add(&total.CachedInputTokens, used.CachedInputTokens)
		add(&total.OutputTokens, used.OutputTokens)
		if price := l.model.Price; price != nil {
			total.CostUsd = new(total.GetCostUsd() + max(0, policy.Cost(price, used.InputTokens, used.CachedInputTokens, used.OutputTokens)))
		}
	})
}

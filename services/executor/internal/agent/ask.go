package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/prices"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

func (l *loop) request(messages []model.Message) model.Request {
	request := model.Request{
		Messages: messages, Effort: l.Task.GetReasoningEffort(), HasFallback: len(l.fallbacks) > 0, ConversationID: l.Session.SessionID.String(),
	}
	request.System, request.Situation = turn.SplitGuide(l.Guide)
	if l.Scheduled() {
		request.System += "\nEnd by calling " + tool.Finish.Name + ".\n"
	}
	if !slices.ContainsFunc(messages, func(m model.Message) bool { return m.Role == model.Assistant }) {
		// The run has no work to lose yet, so it need not hold up a shutdown.
		request.GiveUp = l.Draining
	}
	if l.awaitingOutcome {
		request.MustCall = tool.Finish.Name
	}
	for _, t := range l.tools {
		request.Tools = append(request.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	return request
}

// ask sends as much of the conversation as fits, and less for as long as the model says that it does not.
// Where the model gives no reply, the error is a turn.StopError.
func (l *loop) ask(ctx context.Context) (model.Reply, error) {
	var (
		whole   = history(l.Entries())
		request model.Request
		// retried is what cost the call an attempt, and ours is an error of Belfry's own.
		retried, ours error
		// before tells of the models that have been given up on.
		before string
	)
	observer := model.Observer{
		Begin: func() error {
			if ours == nil {
				ours = l.BeginModelCall(ctx)
			}
			return ours
		},
		End: func(billed *model.Reply) {
			if billed != nil {
				l.count(request, *billed)
			}
			ours = l.EndModelCall()
		},
		Text: l.Stream,
		Retry: func(cause error, wait time.Duration) {
			retried = cause
			// If this is not stored now, it goes with the next event.
			_ = l.recordRetry(retryNote(cause, wait))
		},
	}
	for {
		request = l.request(fit(whole, l.room, l.SetAside))
		reply, err := l.client.Complete(ctx, request, observer)
		if sent := size(request.Messages); errors.Is(err, model.ErrContextTooLong) && size(fit(whole, sent/2, l.SetAside)) < sent {
			l.room = sent / 2
			continue
		}
		stop, stopped := errors.AsType[turn.StopError](ours)
		switch {
		case err == nil:
			return reply, ours
		case ctx.Err() != nil:
			stop.Outcome = runner.Interrupted(ctx, l.Job)
		case ours == nil && len(l.fallbacks) > 0:
			if err := l.fallBack(ctx, err); err != nil {
				return reply, err
			}
			retried, before = err, before+fmt.Sprintf(" Before that: %v.", err)
			continue
		case ours == nil:
			stop.Outcome = core.Failure(vocab.ClassAgent, "%v%s", err, before)
			stop.Outcome.Final = errors.Is(err, model.ErrOutOfFunds)
			return reply, stop
		case !stopped:
			return reply, ours
		}
		if retried != nil && stop.Outcome.Status == vocab.Failed {
			stop.Outcome.ErrorDetail += fmt.Sprintf(" Before that: %v", retried)
		}
		return reply, stop
	}
}

// recordRetry tells people why the model is asked again, and voids the text that it has streamed so far.
func (l *loop) recordRetry(note string) error {
	return l.Record(sessions.Entry{Message: &pb.Message{Role: vocab.FromSystem, Type: vocab.MessageRetry, Content: note}})
}

// count adds an attempt, whole or broken, to the run's usage.
func (l *loop) count(request model.Request, reply model.Reply) {
	used := reply.Usage
	// A server that reports nothing must not make a budget endless. One that breaks off has seldom reported its output.
	if used == (model.Usage{}) {
		used.InputTokens = (overhead(request) + size(request.Messages)) / bytesPerToken
	}
	if reply.Usage == (model.Usage{}) || reply.Stop == "" && used.OutputTokens <= 1 {
		used.OutputTokens = max(used.OutputTokens, reply.Bytes/bytesPerToken)
	}
	add := func(total *int32, n int) { *total = int32(min(int64(*total)+int64(max(n, 0)), math.MaxInt32)) }
	l.Count(func(total *pb.Usage) {
		total.Model = l.model.Name
		add(&total.ModelCalls, 1)
		add(&total.InputTokens, used.InputTokens)
		add(&total.CachedInputTokens, used.CachedInputTokens)
		add(&total.OutputTokens, used.OutputTokens)
		tokens := prices.Tokens{Input: used.InputTokens, Cached: used.CachedInputTokens, CacheWrite: used.CacheWriteTokens, Output: used.OutputTokens}
		if usd, priced := prices.Cost(l.model, tokens); priced {
			total.CostUsd = new(total.GetCostUsd() + usd)
		}
	})
}

// retryNote tells the owner of a failed model call that will be tried again. A vendor's message may end in a full stop of its own.
func retryNote(cause error, wait time.Duration) string {
	when := "now"
	if wait = wait.Round(100 * time.Millisecond); wait > 0 {
		when = "in " + wait.String()
	}
	return fmt.Sprintf("%s. Trying again %s.", strings.TrimSuffix(cause.Error(), "."), when)
}

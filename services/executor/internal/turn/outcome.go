package turn

import (
	"context"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	// wrapUpPercent of the time limit leaves a slow model room for several more calls.
	wrapUpPercent = 40
	// WrapUp is the notice that an agent then gets.
	WrapUp = "Time is running short. Start nothing new: finish what you are doing and give your final answer."
)

// WrapUpDue reports whether it is time for the notice, and the turn has not had it. A wait for approval is not counted.
func (t *Turn) WrapUpDue() bool {
	return t.Worked+time.Since(t.began) >= t.Timeout()*wrapUpPercent/100 &&
		!slices.ContainsFunc(t.Current(), func(e store.Entry) bool { return e.Type == vocab.MessageNotice && e.Content == WrapUp })
}

// Overspent returns the outcome of a run that is past its budget, or nil. With
// more, it asks whether the run, and its task, can afford another model call.
func (t *Turn) Overspent(ctx context.Context, more bool) (*store.Outcome, error) {
	used := t.Count(func(*pb.Usage) {})
	if how := policy.Overspent(t.Task.Budget, used, more); how != "" {
		return new(store.Failure(vocab.ClassBudgetExceeded, "%s", how)), nil
	}
	if !more || used.GetCostUsd() == 0 {
		return nil, nil
	}
	spent, err := t.Store.BudgetSpent(ctx, t.Session.TaskID)
	if spent {
		return new(store.Failure(vocab.ClassBudgetExceeded, "The task's budget for the day or month ran out during the run.")), nil
	}
	return nil, err
}

// Judge returns the outcome of a turn that ended with a whole answer. Reported
// is the outcome that the agent gave with it, if any, and refused is whether a
// denied or rejected call stands against it.
func Judge(reported, answer string, refused bool) store.Outcome {
	// Some local models think aloud before they answer.
	if thought, rest, ok := strings.Cut(answer, "</think>"); ok && strings.HasPrefix(strings.TrimSpace(thought), "<think>") {
		answer = rest
	}
	outcome := store.Outcome{Status: vocab.Succeeded}
	switch answer = strings.TrimSpace(answer); {
	case reported == vocab.OutcomeBlocked:
		outcome = store.Failure(vocab.ClassBlocked, "The agent reported that it was blocked: %s", answer)
	case refused && reported != vocab.OutcomeDone:
		outcome = store.Failure(vocab.ClassBlocked, "A call was rejected or denied, and the agent did not report the work done.")
	case answer == "":
		outcome = store.Failure(vocab.ClassAgent, "The agent's answer was empty.")
	}
	outcome.Summary = answer
	if reported != "" {
		outcome.Result = &pb.Result{Outcome: &reported}
	}
	return outcome
}

package turn

import (
	"context"
	"errors"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// A run that waits to call the model looks again after a pause that doubles between these.
const firstQueuePoll, lastQueuePoll = 20 * time.Millisecond, 500 * time.Millisecond

// Overspent returns a StopError if the run is past its own budget. With more, it asks whether the run can afford another model call.
func (t *Turn) Overspent(more bool) error {
	if how := policy.Overspent(t.Task.Budget, t.used(), more); how != "" {
		return Stop(vocab.ClassBudgetExceeded, "%s", how)
	}
	return nil
}

func (t *Turn) used() *pb.Usage { return t.Count(func(*pb.Usage) {}) }

// BeginModelCall returns once the run may send one request to its model, or with a StopError if it may not.
// The engine then counts what the request used, and calls EndModelCall.
//
// What a call costs is known only afterwards. So the runs of a task that share a limit
// take turns, and each one sees what all the calls before its own have cost.
func (t *Turn) BeginModelCall(ctx context.Context) error {
	if err := t.Overspent(true); err != nil {
		return err
	}
	rules, err := t.Rules(ctx)
	if err != nil || !policy.SharedByRuns(rules.Task.GetBudget()) {
		return err
	}
	if err := t.awaitModelQueue(ctx); err != nil {
		return err
	}
	switch spent, err := t.Store.Sessions.BudgetSpent(ctx, t.Session.TaskID); {
	case err != nil:
		return err
	case spent && t.Scheduled() && t.used().ModelCalls == 0:
		return End(core.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipBudgetExhausted})
	case spent:
		return Stop(vocab.ClassBudgetExceeded, "The task's budget for the day or month ran out during the run.")
	}
	// The wait may have been long.
	_, err = t.Rules(ctx)
	return err
}

func (t *Turn) awaitModelQueue(ctx context.Context) error {
	t.inModelQueue = true
	if err := t.Store.Sessions.JoinModelCallQueue(ctx, t.Session); err != nil {
		return err
	}
	for pause := firstQueuePoll; ; pause = min(2*pause, lastQueuePoll) {
		if first, err := t.Store.Sessions.FirstInModelCallQueue(ctx, t.Session); first || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// EndModelCall charges the task for what has been counted, and lets its next run call the model.
func (t *Turn) EndModelCall() error {
	if !t.inModelQueue {
		return nil
	}
	t.inModelQueue = false
	return errors.Join(t.Record(), t.Store.Sessions.LeaveModelCallQueue(t.ctx, t.Session))
}

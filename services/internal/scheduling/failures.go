package scheduling

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// retryFailures gives each failed run another attempt, or lets its failure stand.
func (s *Store) retryFailures(ctx context.Context, q *dbgen.Queries, runs []*FinishedRun) error {
	failed, ids := withStatus(runs, vocab.Failed)
	if len(ids) == 0 {
		return nil
	}
	rows, err := q.GetFailures(ctx, ids)
	if err != nil {
		return err
	}
	nodes, err := OpenNodes(ctx, q)
	if err != nil {
		return err
	}
	var retries Batch
	for _, row := range rows {
		run := failed[row.ID]
		retry, err := retryOf(ctx, q, run, row, nodes, retries.Runs)
		if run.Retried = len(retry) > 0; err == nil && !run.Retried {
			err = s.extendStreak(ctx, q, run)
		}
		if err != nil {
			return err
		}
		retries.Runs = append(retries.Runs, retry...)
	}
	if retries.Now, err = q.Now(ctx); err == nil {
		_, err = Enqueue(ctx, q, retries)
	}
	return err
}

// retryOf returns the next attempt of a failed run, if it is to have one. The unwritten retries come before it.
func retryOf(ctx context.Context, q *dbgen.Queries, run *FinishedRun, row dbgen.GetFailuresRow, nodes []policy.Node, unwritten []NewRun) ([]NewRun, error) {
	rule := &pb.Retry{}
	_ = postgres.DecodeJSON.Unmarshal(row.Retry, rule) // A rule that cannot be read is no reason to lose the outcome: the failure then stands.
	nodeGone := row.Lane != "" && !slices.ContainsFunc(nodes, func(node policy.Node) bool { return node.ID == row.Lane })
	wait, again := policy.Retry(rule, policy.Failure{
		Trigger: run.Trigger, ErrorClass: run.ErrorClass, Final: run.Final, Retries: int(row.Retries), CancelRequested: row.CancelRequested,
		TaskDeleted: row.DeletedAt != nil, PauseReason: postgres.Value(row.PauseReason), Runnable: !row.HandlerGone && !nodeGone,
	})
	if !again {
		return nil, nil
	}
	place := policy.Place{Lane: row.Lane, Node: row.Lane}
	if row.Rules.Scope == vocab.ScopeMasterOnly {
		places, _ := row.Rules.Places(nodes)
		place = places[0]
	}
	attempts, slot := row.Attempt, postgres.Value(row.ScheduledFor)
	if !slot.IsZero() && row.Lane == "" {
		// A task that has a schedule and also follows another can have two lines of attempts for one slot.
		last, err := LastAttempt(ctx, q, run.TaskID, run.OwnerID, slot)
		if err != nil {
			return nil, err
		}
		for _, other := range unwritten {
			if other.TaskID == run.TaskID && other.Slot.Equal(slot) {
				last = other.PriorAttempts + 1
			}
		}
		attempts = last
	}
	// It gets a session of its own.
	input, err := LoadInput(ctx, q, run.RunID, core.RunInput{
		Trigger: run.Trigger, RootRunID: *cmp.Or(row.RootRunID, &row.ID), Params: core.ReadParams(row.Params.RawMessage),
	})
	return Template{
		TaskID: run.TaskID, OwnerID: run.OwnerID, Revision: row.Revision, Route: row.Rules.Route, Input: input, PriorAttempts: attempts, Bulk: row.Bulk,
		retries: row.Retries + 1, delay: wait, firstQueued: row.FirstQueuedAt, trace: row.Trace,
	}.Runs(policy.Entry{Slot: slot, Slots: 1, Place: place}), err
}

// extendStreak counts a failure that stands, and pauses a task that has now failed too often in a row.
func (s *Store) extendStreak(ctx context.Context, q *dbgen.Queries, run *FinishedRun) error {
	// Under the lock, only the first of a slot's nodes to fail adds to the streak.
	if err := q.LockTask(ctx, run.TaskID, []uuid.UUID{run.OwnerID}); err != nil {
		return err
	}
	if err := q.LetFailureStand(ctx, run.RunID); err != nil {
		return err
	}
	streak, err := q.ExtendFailureStreak(ctx, run.RunID, run.TaskID)
	if err != nil || !streak.Active || streak.PauseAfterFailures == 0 || streak.FailureStreak < streak.PauseAfterFailures {
		return err
	}
	run.PausedAfter = streak.FailureStreak
	task, err := s.lockState(ctx, q, []uuid.UUID{run.OwnerID}, run.TaskID)
	if err != nil {
		return err
	}
	if err := task.pause(ctx, vocab.PauseFailures); err != nil {
		return err
	}
	return task.save(changes.Automatic(ctx))
}

// endStreaks forgets the failures of each task for which one of the runs completes a slot that has none.
// A check that finds its inputs unchanged shows that they can be read again, and that no work is owed.
func endStreaks(ctx context.Context, q *dbgen.Queries, runs []*FinishedRun) error {
	succeeded, ids := withStatus(runs, vocab.Succeeded, vocab.SkipUnchanged)
	if len(ids) == 0 {
		return nil
	}
	tasks := postgres.Map(ids, func(id uuid.UUID) uuid.UUID { return succeeded[id].TaskID })
	failing, err := q.LockFailureStreaks(ctx, tasks)
	if err != nil || len(failing) == 0 {
		return err
	}
	ended, err := q.EndFailureStreaks(ctx, failing, ids)
	for _, task := range ended {
		run := succeeded[ids[slices.Index(tasks, task.ID)]]
		run.Recovered, run.StillPaused = !task.OwesRecovery, task.Paused
	}
	return err
}

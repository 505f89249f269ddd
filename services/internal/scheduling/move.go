package scheduling

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// A Move takes a task from one owner to another.
type Move struct {
	Task, From, To uuid.UUID
	// Group and ChannelIDs are the new owner's, and take the place of the task's.
	Group             *uuid.UUID
	ChannelIDs        []string
	Pause, EndTrigger bool
}

// Move gives a task to its new owner. Its runs go on, but a follow-up message that has not been answered is cancelled.
func (s *Store) Move(ctx context.Context, q *dbgen.Queries, m Move) error {
	task, err := s.lockTask(ctx, q, []uuid.UUID{m.From}, m.Task)
	if err != nil {
		return err
	}
	if m.Pause {
		if err := task.pauseUntil(ctx, time.Time{}); err != nil {
			return err
		}
	}
	return postgres.InOrder(
		func() error { return task.endURLs(ctx, m.EndTrigger) },
		func() error { return task.stopRuns(ctx, false, "The task was transferred.") },
		func() error { return task.setChannels(ctx, m.ChannelIDs) },
		func() error { return task.save(ctx) },
		func() error { return MoveRows(ctx, q, m) },
	)
}

// endURLs ends the URL that starts a task's runs, if asked to. A trigger URL from before the task became a monitor ends in any case.
func (t *lockedTask) endURLs(ctx context.Context, asked bool) error {
	monitor := t.saved.Kind == vocab.KindMonitor
	if asked || monitor {
		if err := t.setTrigger(ctx, nil, nil); err != nil {
			return err
		}
	}
	if !asked || !monitor {
		return nil
	}
	if err := t.q.SpoilPingSecret(ctx, t.ID); err != nil {
		return err
	}
	return changes.Record(ctx, t.q, changes.About(t.state(), vocab.OfPingURL, vocab.WasDeleted))
}

// MoveRows changes the owner of a task and of its history. For a deleted task, that is all of a move.
func MoveRows(ctx context.Context, q *dbgen.Queries, m Move) error {
	if err := q.MoveRuns(ctx, m.To, m.Task); err != nil {
		return err
	}
	return q.MoveTask(ctx, m.To, m.Group, m.Task)
}

// setChannels makes a revision that differs in nothing else, not even in whether an admin saved it.
func (t *lockedTask) setChannels(ctx context.Context, ids []string) error {
	if slices.Equal(t.saved.Spec.Notify.GetChannelIds(), ids) {
		return nil
	}
	spec := taskspec.Spec{Task: proto.CloneOf(t.saved.Spec), Kind: t.saved.Kind, Rules: t.rules}
	spec.Task.Notify.ChannelIds = ids
	if err := t.revise(ctx, spec); err != nil {
		return err
	}
	return t.q.SetSavedByAdmin(ctx, t.saved.SavedByAdmin, t.ID, t.Revision)
}

// Halt pauses one of an owner's tasks until someone resumes it, and cancels all that it has under way.
func (s *Store) Halt(ctx context.Context, q *dbgen.Queries, owner, id uuid.UUID, why string) error {
	task, err := s.lockState(ctx, q, []uuid.UUID{owner}, id)
	if err != nil {
		return err
	}
	return postgres.InOrder(
		func() error { return task.stopRuns(ctx, true, why) },
		func() error { return task.pauseUntil(ctx, time.Time{}) },
		func() error { return task.save(ctx) },
	)
}

// stopRuns cancels the unfinished follow-ups in the task's sessions and, with own, the task's own unfinished runs.
func (t *lockedTask) stopRuns(ctx context.Context, own bool, why string) error {
	runs, err := t.q.LockRunsToStop(ctx, t.ID, own, t.OwnerID)
	if err != nil || len(runs) == 0 {
		return err
	}
	var waiting []core.Completion
	for _, run := range runs {
		if err := t.q.RequestCancel(ctx, run.ID); err != nil {
			return err
		}
		if run.Status != vocab.Running {
			waiting = append(waiting, core.Completion{RunRef: core.RunRef{RunID: run.ID, Generation: run.Generation}, Outcome: cancelled(why)})
		}
	}
	return errors.Join(t.store.Finish(ctx, t.q, waiting), postgres.Signal(ctx, t.q, postgres.CancelRequested))
}

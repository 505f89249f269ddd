package scheduling

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// state returns the task as the record compares it.
func (t *lockedTask) state() changes.Task {
	return changes.Task{Task: t.Task, Name: t.saved.Name, Spec: t.saved.Spec}
}

// record writes what has changed since the task was locked, or was last recorded.
func (t *lockedTask) record(ctx context.Context) error {
	before, verb := t.recorded, t.verb
	t.recorded, t.verb = t.state(), ""
	return changes.RecordTask(ctx, t.q, verb, before, t.recorded)
}

// RollbackTask is [Store.UpdateTask] for an edit that brings back an earlier definition.
func (s *Store) RollbackTask(ctx context.Context, who core.Caller, id uuid.UUID, edit func(*pb.Task) (taskspec.Spec, error)) (*pb.Task, error) {
	return s.changeTask(ctx, who, id, func(task *lockedTask) error {
		return task.edit(ctx, func(saved *pb.Task) (taskspec.Spec, error) {
			spec, err := edit(saved)
			if err == nil && task.changes(spec) {
				task.verb = vocab.WasRolledBack
			}
			return spec, err
		})
	})
}

// RestoreTask undoes the delete of one of the caller's tasks. Check may refuse it.
// Whatever the task refers to must still exist, as for a new one. Its slots start from now.
func (s *Store) RestoreTask(ctx context.Context, who core.Caller, id uuid.UUID, check func(*pb.Task) (taskspec.Spec, error)) (*pb.Task, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Task, error) {
		restored, err := q.RestoreTask(ctx, id, who.OwnerID)
		if err != nil {
			return nil, err
		}
		task, err := s.lockTask(ctx, q, who.Owners(), id)
		if err != nil {
			return nil, err
		} else if restored == 0 {
			return nil, fault.Conflict("the task is not deleted")
		}
		if err := checkTaskQuota(ctx, q, who.TenantID, 0); err != nil {
			return nil, err
		}
		if err := task.restore(ctx, check); err != nil {
			return nil, err
		}
		return listing.GetTask(ctx, q, who, id)
	})
}

func (t *lockedTask) restore(ctx context.Context, check func(*pb.Task) (taskspec.Spec, error)) error {
	saved, err := listing.TaskMessage(t.Task, t.saved)
	if err != nil {
		return err
	}
	spec, err := check(saved)
	if err != nil {
		return err
	}
	t.verb = vocab.WasRestored
	if t.PausedUntil != nil && !t.PausedUntil.After(t.now) {
		// The pause would have ended while the task was deleted, and the slots since then are not owed.
		t.PausedUntil = &t.now
	}
	return postgres.InOrder(
		func() error { return catalog.CheckTask(ctx, t.q, t.TenantID, t.OwnerID, spec.Task, &pb.Task{}) },
		func() error { return t.start(ctx, t.now) },
		func() error { return t.followPlugin(ctx) },
		func() error { return t.save(ctx) },
		func() error { return t.announceSaved(ctx, &pb.Task{}, spec.Task) },
	)
}

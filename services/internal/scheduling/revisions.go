package scheduling

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"google.golang.org/protobuf/proto"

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

// RestoreTask undoes the delete of one of the caller's tasks, unless check refuses it. Its slots start from now.
// Something that it refers to may have been removed since. As for any saved task that is no refusal, but the answer warns of it.
func (s *Store) RestoreTask(ctx context.Context, who core.Caller, id uuid.UUID, check func(*pb.Task) error) (*pb.Task, error) {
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
		if err := task.restore(ctx, check); err != nil {
			return nil, err
		}
		shown, err := listing.GetTask(ctx, q, who, id)
		if err != nil {
			return nil, err
		}
		err = catalog.CheckTask(ctx, q, who.OwnerID, shown, &pb.Task{})
		if lack, refused := errors.AsType[*fault.Error](err); refused {
			shown.Warnings, err = append(shown.Warnings, "Its runs may fail until this is mended: "+lack.Error()), nil
		}
		return shown, err
	})
}

func (t *lockedTask) restore(ctx context.Context, check func(*pb.Task) error) error {
	saved := t.saved.Spec
	// The delete took the task out of its chain, so the hooks are to see its links as new.
	unlinked := proto.CloneOf(saved)
	unlinked.After = nil
	t.verb = vocab.WasRestored
	if t.PausedUntil != nil && !t.PausedUntil.After(t.now) {
		// The pause ran out while the task was deleted, and the slots since then are not owed.
		t.PausedUntil = &t.now
	}
	return postgres.InOrder(
		func() error { return check(saved) },
		func() error { return checkTaskQuota(ctx, t.q, t.TenantID, 0) },
		func() error { return t.start(ctx, t.now) },
		func() error { return t.followPlugin(ctx) },
		func() error { return t.save(ctx) },
		func() error { return t.announceSaved(ctx, unlinked, saved) },
	)
}

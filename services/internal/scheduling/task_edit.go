package scheduling

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/idempotency"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// CreateOptions are what a request adds to the task that it creates.
type CreateOptions struct {
	RunImmediately bool
	IdempotencyKey string
}

// CreateTask saves a new task of the caller's.
func (s *Store) CreateTask(ctx context.Context, who core.Caller, spec taskspec.Spec, opts CreateOptions) (*pb.Task, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Task, error) {
		id := postgres.NewID()
		request := proto.CloneOf(spec.Task)
		request.Status, request.GroupId, request.RunImmediately = spec.Status, postgres.IDText(spec.GroupID), &opts.RunImmediately
		first, err := idempotency.Remember(ctx, q, who, "create", opts.IdempotencyKey, request, id)
		if different := errors.Is(err, idempotency.ErrKeyReused); err != nil && !different {
			return nil, err
		} else if first[0] != id {
			return earlierTask(ctx, q, who, first[0], different)
		}

		if err := checkTaskQuota(ctx, q, who.TenantID, 1); err != nil {
			return nil, err
		}
		task, err := s.insertTask(ctx, q, dbgen.InsertTaskParams{ID: id, TenantID: who.TenantID, OwnerID: who.OwnerID}, spec)
		if err != nil {
			return nil, err
		}
		if err := hasSlots(spec.Rules.Timing, id, task.now); err != nil {
			return nil, err
		}
		if opts.RunImmediately {
			if _, err := task.request(ctx, who, core.RunInput{Trigger: vocab.TriggerManual}, ""); err != nil {
				return nil, err
			}
		}
		return listing.GetTask(ctx, q, who, id)
	})
}

// earlierTask answers a request whose idempotency key has already made a task, from the same request or a different one.
func earlierTask(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID, different bool) (*pb.Task, error) {
	switch task, err := listing.GetTask(ctx, q, who, id); {
	case fault.Is(err, codes.NotFound):
		return nil, fault.Conflict("the task that this idempotency key made has been deleted")
	case err == nil && different:
		return nil, fault.TaskConflict(fault.Task{ID: task.Id, Name: task.Name}, "%v, which made the task “%s”", idempotency.ErrKeyReused, task.Name)
	default:
		return task, err
	}
}

func (s *Store) insertTask(ctx context.Context, q *dbgen.Queries, row dbgen.InsertTaskParams, spec taskspec.Spec) (*lockedTask, error) {
	if err := q.InsertTask(ctx, row); postgres.Duplicate(err) {
		return nil, fault.Conflict("the ID %s is taken", row.ID)
	} else if err != nil {
		return nil, err
	}
	now, err := q.Now(ctx)
	if err != nil {
		return nil, err
	}
	task := &lockedTask{Task: dbgen.Task{ID: row.ID, TenantID: row.TenantID, OwnerID: row.OwnerID}, store: s, q: q, saved: dbgen.TaskRevision{Spec: &pb.Task{}}, now: now}
	return task, task.apply(ctx, spec)
}

// hasSlots refuses a new schedule that would never fire after a time, unless it is meant not to.
func hasSlots(timing policy.Timing, id uuid.UUID, after time.Time) error {
	const advice = "so the task would never fire; a task that runs only when asked has the schedule manual"
	table, err := timing.Timetable(id)
	if err := fault.First(taskspec.CheckNew(timing), err); err != nil || table.Schedule.IsManual() {
		return err
	}
	if _, ok := table.Schedule.Next(after); !ok {
		return fault.Invalid("editor_payload", "%s has passed, %s", timing.Cron, advice)
	}
	if table.Next(after).IsZero() {
		return fault.Invalid("end_at", "no slot is left between now, start_at and end_at, %s", advice)
	}
	return nil
}

// changes reports whether spec differs from the saved revision.
func (t *lockedTask) changes(spec taskspec.Spec) bool {
	return !proto.Equal(t.saved.Spec, spec.Continuing(t.saved.Spec, t.rules.Cron).Task)
}

// apply makes the task what spec says, and saves it.
func (t *lockedTask) apply(ctx context.Context, spec taskspec.Spec) error {
	if err := catalog.CheckGroup(ctx, t.q, t.OwnerID, spec.GroupID); err != nil {
		return err
	}
	t.GroupID = spec.GroupID
	before := t.saved.Spec
	spec = spec.Continuing(before, t.rules.Cron)
	var err error
	if t.changes(spec) {
		if err = catalog.CheckTask(ctx, t.q, t.OwnerID, spec.Task, before); err != nil {
			return err
		}
		if err = t.revise(ctx, spec); err != nil {
			return err
		}
	}
	switch spec.Status {
	case vocab.TaskPaused:
		err = t.pauseUntil(ctx, spec.PausedUntil)
	case vocab.TaskActive:
		err = t.resume(ctx)
	}
	if err != nil {
		return err
	}
	if err := t.followPlugin(ctx); err != nil {
		return err
	}
	if err := t.save(ctx); err != nil {
		return err
	}
	return t.announceSaved(ctx, before, spec.Task)
}

func (t *lockedTask) announceSaved(ctx context.Context, before, after *pb.Task) (err error) {
	for _, hook := range t.store.hooks {
		if err == nil && hook.TaskSaved != nil {
			err = hook.TaskSaved(ctx, t.q, t.Task, before, after)
		}
	}
	return err
}

// changeTask locks one of the caller's tasks, lets change work on it, and returns the result.
func (s *Store) changeTask(ctx context.Context, who core.Caller, id uuid.UUID, change func(*lockedTask) error) (*pb.Task, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Task, error) {
		task, err := s.lockTask(ctx, q, who.Owners(), id)
		if err != nil {
			return nil, err
		}
		if err := change(task); err != nil {
			return nil, err
		}
		return listing.GetTask(ctx, q, who, id)
	})
}

// UpdateTask saves what edit makes of a task. Edit runs under the task's lock, so it must not use the store.
func (s *Store) UpdateTask(ctx context.Context, who core.Caller, id uuid.UUID, edit func(*pb.Task) (taskspec.Spec, error)) (*pb.Task, error) {
	return s.changeTask(ctx, who, id, func(task *lockedTask) error { return task.edit(ctx, edit) })
}

func (t *lockedTask) edit(ctx context.Context, edit func(*pb.Task) (taskspec.Spec, error)) error {
	saved := listing.TaskMessage(t.Task, t.saved)
	spec, err := edit(saved)
	if err != nil {
		return err
	}
	if t.DeclaredBy != nil && (t.changes(spec) || spec.GroupID != nil) {
		return fault.Conflict("the task is declared by %s: only its status can be changed", *t.DeclaredBy)
	}
	if timing := spec.Continuing(saved, t.rules.Cron).Rules.Timing; !timing.Equal(t.rules.Timing) {
		if err := hasSlots(timing, t.ID, t.handover(timing)); err != nil {
			return err
		}
	}
	return t.apply(ctx, spec)
}

// ResetExecutions sets a task's count to zero, and resumes it if the count had paused it.
func (s *Store) ResetExecutions(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Task, error) {
	return s.changeTask(ctx, who, id, func(task *lockedTask) error {
		task.ExecutionCount = 0
		if postgres.Value(task.PauseReason) == vocab.PauseMaxExecutions {
			if err := task.resume(ctx); err != nil {
				return err
			}
		}
		if err := task.followPlugin(ctx); err != nil {
			return err
		}
		return task.save(ctx)
	})
}

// DeleteTask hides a task and cancels the runs of it that wait. A running agent stops at its next call, and other work finishes.
func (s *Store) DeleteTask(ctx context.Context, who core.Caller, id uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		task, err := s.lockState(ctx, q, who.Owners(), id)
		if err != nil {
			return err
		}
		return task.deleteByHand(ctx)
	})
}

func (t *lockedTask) deleteByHand(ctx context.Context) error {
	if runnable, err := t.runnable(ctx); err != nil {
		return err
	} else if t.DeclaredBy != nil && runnable {
		return fault.Conflict("the task is declared by %s: it can be paused, but not deleted", *t.DeclaredBy)
	}
	return t.delete(ctx)
}

func (t *lockedTask) delete(ctx context.Context) error {
	t.DeletedAt = &t.now
	if _, err := t.cancelWaiting(ctx, "The task was deleted."); err != nil {
		return err
	}
	err := errors.Join(t.stop(ctx), t.save(ctx))
	for _, hook := range t.store.hooks {
		if err == nil && hook.TaskDeleted != nil {
			err = hook.TaskDeleted(ctx, t.q, t.ID)
		}
	}
	return err
}

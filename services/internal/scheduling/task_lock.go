package scheduling

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// overtaken is how overdue a slot may be when a change of its task takes it off the schedule, and not be reported as missed.
const overtaken = 5 * time.Second

// A lockedTask is a task whose row this transaction holds. Changes to the row
// are kept here until save.
type lockedTask struct {
	dbgen.Task
	store *Store
	q     *dbgen.Queries
	saved dbgen.TaskRevision
	rules policy.Rules
	// now was read after the lock was taken, so no slot up to it can fire behind our back.
	now time.Time
	// recorded is the task as the record last saw it. Verb, if set, is what the record is to call the next save.
	recorded changes.Task
	verb     string
}

// lockTask is [Store.lockState] for a caller that reads or changes the task's definition.
func (s *Store) lockTask(ctx context.Context, q *dbgen.Queries, owners []uuid.UUID, id uuid.UUID) (*lockedTask, error) {
	task, err := s.lockState(ctx, q, owners, id)
	if err != nil {
		return nil, err
	}
	if task.saved, err = q.GetTaskRevision(ctx, id, owners, task.Revision); err != nil {
		return nil, fmt.Errorf("reading task %s: %w", id, err)
	}
	task.recorded = task.state()
	return task, nil
}

// lockState withdraws the task's provisional run, so that whatever the caller does comes before that slot.
// It leaves out the spec, so that a task can be paused or deleted even if that cannot be read.
func (s *Store) lockState(ctx context.Context, q *dbgen.Queries, owners []uuid.UUID, id uuid.UUID) (*lockedTask, error) {
	if locked, err := q.LockOwnTask(ctx, id, owners); err != nil || len(locked) == 0 {
		return nil, fault.First(err, fault.NotFound("task"))
	}
	if err := Withdraw(ctx, q, []uuid.UUID{id}); err != nil {
		return nil, err
	}
	row, err := q.GetTaskWithoutSpec(ctx, id, owners)
	if err != nil {
		return nil, postgres.Found("task", err)
	}
	now, err := q.Now(ctx)
	task := &lockedTask{Task: row.Task, store: s, q: q, saved: dbgen.TaskRevision{Name: row.Name, Kind: row.Kind}, rules: row.Rules, now: now}
	task.recorded = task.state()
	return task, err
}

func (t *lockedTask) template(input core.RunInput) Template {
	return Template{TaskID: t.ID, OwnerID: t.OwnerID, Revision: t.Revision, Route: t.rules.Route, Input: input}
}

func (t *lockedTask) enqueue(ctx context.Context, runs []NewRun) error {
	if _, err := Enqueue(ctx, t.q, Batch{Now: t.now, Runs: runs}); err != nil {
		return err
	}
	return t.store.AnnounceSkips(ctx, t.q, runs)
}

// stop takes the task off the schedule. Slots that had come and not been fired get their missed row.
func (t *lockedTask) stop(ctx context.Context) error { return t.stopAt(ctx, t.now) }

func (t *lockedTask) stopAt(ctx context.Context, end time.Time) error {
	next, due := t.NextRunAt, t.DueAt
	t.NextRunAt, t.DueAt, t.SkippedSince = nil, nil, nil
	if err := t.q.ClosePeriods(ctx, []uuid.UUID{t.ID}, []time.Time{end}); err != nil {
		return err
	}
	table, err := t.rules.Timetable(t.ID)
	if err != nil || next == nil {
		return nil //nolint:nilerr // A schedule that no longer parses has no slots to account for.
	}
	missed, notRun := policy.Missed(table, *next, end), events.NotRun{}
	if len(missed) > 0 && t.now.Sub(*due) > overtaken {
		notRun.Add(t.ID, policy.NotRun{Reason: vocab.SkipMissed, Slots: int64(missed[0].Slots), First: missed[0].Slot})
	}
	return errors.Join(t.enqueue(ctx, t.template(core.RunInput{Trigger: vocab.TriggerScheduled}).Runs(missed...)), notRun.Write(ctx, t.q))
}

// start puts an active task that is off the schedule back on it, with its slots later than after.
func (t *lockedTask) start(ctx context.Context, after time.Time) error {
	if t.PauseReason != nil || t.NextRunAt != nil {
		return nil
	}
	table, err := t.rules.Timetable(t.ID)
	if err != nil {
		return taskspec.ScheduleFault(err)
	}
	if next := table.Next(after); !next.IsZero() {
		t.NextRunAt, t.DueAt = &next, new(next.Add(table.Delay))
		return t.q.OpenPeriod(ctx, t.ID, t.Revision, after)
	}
	return nil
}

func (t *lockedTask) pause(ctx context.Context, reason string) error {
	t.PauseReason = &reason
	return t.stop(ctx)
}

// pauseManually also cancels the retries and the backlog of slots. Repeating it spares a backfill that was asked for since.
func (t *lockedTask) pauseManually(ctx context.Context) error {
	if postgres.Value(t.PauseReason) == vocab.PauseManual {
		return nil
	}
	backlog, err := t.q.LockBacklog(ctx, t.ID)
	if _, err := finishAll(ctx, t.store, t.q, cancelled("The task was paused before the run started."), backlog, err); err != nil {
		return err
	}
	return t.pause(ctx, vocab.PauseManual)
}

func (t *lockedTask) resume(ctx context.Context) error {
	if t.rules.Exhausted(int(t.ExecutionCount)) {
		return fault.Conflict("the task has reached max_executions: raise that, or reset the count")
	}
	if t.PauseReason != nil {
		t.PauseReason, t.PausedUntil, t.FailureStreak = nil, nil, 0
	}
	return t.start(ctx, t.now)
}

// handover returns the time after which the slots are those of a new timing. That is now, unless a slot
// has come and still waits, as for its jitter, and the new timing has it too.
func (t *lockedTask) handover(timing policy.Timing) time.Time {
	old, oldErr := t.rules.Timetable(t.ID)
	table, err := timing.Timetable(t.ID)
	if oldErr != nil || err != nil || t.NextRunAt == nil || t.NextRunAt.After(t.now) || !old.Agrees(table, *t.NextRunAt, t.now) {
		return t.now
	}
	return t.NextRunAt.Add(-time.Microsecond)
}

// revise makes spec the task's next revision. The schedule moves only if its timing changed.
func (t *lockedTask) revise(ctx context.Context, spec taskspec.Spec) error {
	retimed, handover := !spec.Rules.Equal(t.rules.Timing), t.now
	if retimed {
		handover = t.handover(spec.Rules.Timing)
		if err := t.stopAt(ctx, handover); err != nil {
			return err
		}
	}
	t.Revision++
	// What follows in this transaction, such as a run that starts at once, reads the new definition.
	t.rules, t.saved.Name, t.saved.Spec = spec.Rules, spec.Task.Name, spec.Task
	switch err := InsertRevision(ctx, t.q, t.ID, t.Revision, spec); {
	case err != nil:
		return err
	case t.PauseReason == nil && t.rules.Exhausted(int(t.ExecutionCount)):
		return t.pause(ctx, vocab.PauseMaxExecutions)
	case retimed:
		return t.start(ctx, handover)
	}
	return nil
}

// maxBinarySpecBytes bounds the specs that are stored twice. A run of a larger one costs far more than its claim.
const maxBinarySpecBytes = 4 << 10

// binaryForm leaves out the fields that a newer client sent and nothing has checked, as the JSON does.
func binaryForm(task *pb.Task) ([]byte, error) {
	encoded, err := proto.Marshal(task)
	if err != nil || len(encoded) > maxBinarySpecBytes {
		return nil, err
	}
	known := &pb.Task{}
	if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(encoded, known); err != nil {
		return nil, err
	}
	return proto.Marshal(known)
}

// InsertRevision stores a definition of a task.
func InsertRevision(ctx context.Context, q *dbgen.Queries, task uuid.UUID, revision int32, spec taskspec.Spec) error {
	binary, err := binaryForm(spec.Task)
	if err != nil {
		return err
	}
	who, _ := core.CallerOf(ctx)
	return q.InsertRevision(ctx, dbgen.InsertRevisionParams{
		TaskID: task, Revision: revision, Spec: spec.Task, BinarySpec: binary, Rules: spec.Rules, Name: spec.Task.Name, Kind: spec.Kind, Route: spec.Rules.Route, ByAdmin: who.Admin,
	})
}

func (t *lockedTask) save(ctx context.Context) error {
	err := t.q.UpdateTask(ctx, dbgen.UpdateTaskParams{
		ID: t.ID, GroupID: t.GroupID, Revision: t.Revision, PauseReason: t.PauseReason, NextRunAt: t.NextRunAt,
		DueAt: t.DueAt, ExecutionCount: t.ExecutionCount, FailureStreak: t.FailureStreak, DeletedAt: t.DeletedAt,
		SkippedSince: t.SkippedSince, PausedUntil: t.PausedUntil,
	})
	if err != nil {
		return err
	}
	if err := t.record(ctx); err != nil {
		return err
	}
	// A higher max_concurrency makes room for held runs.
	if err := postgres.Signal(ctx, t.q, postgres.OutboxChanged); err != nil {
		return err
	}
	return postgres.Signal(ctx, t.q, postgres.ScheduleChanged)
}

// Withdraw gives the slots of locked tasks' provisional runs back to FireDue.
func Withdraw(ctx context.Context, q *dbgen.Queries, tasks []uuid.UUID) error {
	return errors.Join(q.SettleRunsAhead(ctx, tasks), postgres.Signal(ctx, q, postgres.ScheduleChanged))
}

package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/store"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A field is a store with no service at work on it, and yearly tasks whose slot has come.
type field struct {
	*store.Store
	t        *testing.T
	database string
	who      store.Caller
	slot     time.Time
}

func newField(t *testing.T, yearsLate int) *field {
	t.Helper()
	f := &field{t: t, database: servertest.Database(t), slot: time.Date(time.Now().UTC().Year()-yearsLate, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.Store = must(store.Open(t.Context(), f.database, servertest.Log(t)))
	t.Cleanup(f.Close)
	var token string
	must(f.EnsureOperator(t.Context(), func(first string) error { token = first; return nil }))
	f.who = must(f.Authenticate(t.Context(), token))
	return f
}

// add saves tasks that were last dispatched just before the slot.
func (f *field) add(tasks ...*pb.Task) (ids []uuid.UUID) {
	for _, task := range tasks {
		task.Name, task.Prompt = "yearly", new("go")
		spec := must(taskspec.New(client.Cron("@yearly").Apply(task), "UTC"))
		ids = append(ids, uuid.MustParse(must(f.CreateTask(f.t.Context(), f.who, spec, store.CreateOptions{})).Id))
	}
	servertest.Exec(f.t, f.database, `WITH spans AS (UPDATE schedule_spans SET began_at = $2::timestamptz - interval '1 day' WHERE task_id = ANY($1))
		UPDATE tasks SET next_run_at = $2, due_at = $2 WHERE id = ANY($1)`, ids, f.slot)
	return ids
}

// herd fills the tasks up to a herd, for which there is time.
func (f *field) herd() policy.Herd {
	tasks := make([]*pb.Task, policy.SmallestHerd)
	for i := range tasks {
		tasks[i] = &pb.Task{}
	}
	f.add(tasks...)
	return policy.Herd{DueAt: f.slot, In: time.Hour, Tasks: len(tasks)}
}

// draft drafts a herd. The plans stand until expire is called.
func (f *field) draft() {
	f.t.Helper()
	if err := f.DraftHerd(f.t.Context(), f.herd(), 60); err != nil {
		f.t.Fatal(err)
	}
	servertest.Exec(f.t, f.database, "UPDATE plans SET expires_at = now() + interval '1 hour'")
}

func (f *field) expire() { servertest.Exec(f.t, f.database, "UPDATE plans SET expires_at = due_at") }

func (f *field) drafted(task uuid.UUID) bool {
	return servertest.Query[bool](f.t, f.database, "SELECT EXISTS (SELECT FROM draft_runs WHERE task_id = $1)", task)
}

// dispatch does what a dispatcher would, and returns its offers.
func (f *field) dispatch() []store.Offer {
	must(f.DropExpiredPlans(f.t.Context(), 100))
	return slices.Concat(must(f.FirePlans(f.t.Context(), 100)), must(f.FireDue(f.t.Context(), time.Hour, 1000)).Offers)
}

// seen returns all that a user can learn of a task's schedule and runs, with no ID or time of day in it.
func (f *field) seen(id uuid.UUID) string {
	ctx, page := f.t.Context(), must(store.NewPage(nil, ""))
	var seen strings.Builder
	if task, err := f.GetTask(ctx, f.who, id); err == nil {
		fmt.Fprintln(&seen, task.Status, task.NextRunAt.AsTime(), len(task.NextRuns), task.ExecutionCount, task.LastRun.GetStatus(), task.RecentStatuses)
	}
	for _, run := range must(f.ListRuns(ctx, f.who, store.RunFilter{TaskID: &id}, page)).Items {
		fmt.Fprintln(&seen, run.TaskName, run.Status, run.TriggerSource, run.GetSkipReason(), run.ScheduledFor.AsTime(), run.SlotCount, run.ReadyAt != nil)
	}
	err := f.EachHistory(ctx, store.HistoryFilter{Who: &f.who, TaskID: &id, From: f.slot, To: time.Now()}, func(h store.History) error {
		fmt.Fprintln(&seen, h.NextRunAt.UTC(), len(h.Rows), len(h.Spans), h.Spans[len(h.Spans)-1].Ended.IsZero())
		return nil
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return seen.String()
}

func (f *field) edit(change func(*pb.Task)) func(uuid.UUID) {
	return func(id uuid.UUID) {
		must(f.UpdateTask(f.t.Context(), f.who, id, func(task *pb.Task) (taskspec.Spec, error) {
			change(task)
			return taskspec.New(task, "UTC")
		}))
	}
}

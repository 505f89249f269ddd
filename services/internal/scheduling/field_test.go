package scheduling_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/history"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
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
	*stores.Stores
	t        *testing.T
	database string
	who      core.Caller
	slot     time.Time
}

func newField(t *testing.T, yearsLate int) *field {
	t.Helper()
	f := &field{t: t, database: servertest.Database(t), slot: time.Date(time.Now().UTC().Year()-yearsLate, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.Stores = must(stores.Open(t.Context(), f.database, servertest.Log(t)))
	t.Cleanup(f.DB.Close)
	var token string
	must(f.Accounts.EnsureOperator(t.Context(), func(first string) error { token = first; return nil }))
	f.who = must(f.Accounts.Authenticate(t.Context(), token, ""))
	return f
}

// add saves tasks that were last dispatched just before the slot.
func (f *field) add(tasks ...*pb.Task) (ids []uuid.UUID) {
	for _, task := range tasks {
		task.Name, task.Prompt = "yearly", new("go")
		spec := must(taskspec.New(client.Cron("@yearly").Apply(task), "UTC"))
		ids = append(ids, uuid.MustParse(must(f.Scheduling.CreateTask(f.t.Context(), f.who, spec, scheduling.CreateOptions{})).Id))
	}
	servertest.Exec(f.t, f.database, `WITH spans AS (UPDATE schedule_spans SET began_at = $2::timestamptz - interval '1 day' WHERE task_id = ANY($1))
		UPDATE tasks SET next_run_at = $2, due_at = $2 WHERE id = ANY($1)`, ids, f.slot)
	return ids
}

// burst fills the tasks up to a burst, for which there is time.
func (f *field) burst() policy.Burst {
	tasks := make([]*pb.Task, policy.SmallestBurst)
	for i := range tasks {
		tasks[i] = &pb.Task{}
	}
	f.add(tasks...)
	return policy.Burst{DueAt: f.slot, In: time.Hour, Tasks: len(tasks)}
}

// writeAhead writes a burst's runs, and keeps their slot an hour off until arrive or abandon is called.
func (f *field) writeAhead() []core.QueuedRun {
	runs := must(f.Dispatch.WriteAhead(f.t.Context(), f.burst(), 60))
	f.moveRunsAhead("1 hour")
	return runs
}

func (f *field) moveRunsAhead(by string) {
	servertest.Exec(f.t, f.database, "UPDATE runs SET ready_at = now() + $1::interval, publish_at = now() + $1::interval WHERE ahead", by)
}

// arrive has the slot come now, and abandon an hour ago, with no dispatcher there.
func (f *field) arrive()  { f.moveRunsAhead("0") }
func (f *field) abandon() { f.moveRunsAhead("-1 hour") }

func (f *field) isAhead(task uuid.UUID) bool {
	return servertest.Query[bool](f.t, f.database, "SELECT EXISTS (SELECT FROM runs r WHERE task_id = $1 AND provisional(r))", task)
}

// dispatch does what a dispatcher would, and returns the runs that it fires.
func (f *field) dispatch() []core.QueuedRun {
	must(f.Dispatch.SettleOverdue(f.t.Context(), 1000))
	return must(f.Dispatch.FireDue(f.t.Context(), time.Hour, 1000, func() {})).Queued
}

func (f *field) runNow(task uuid.UUID) {
	must(f.Scheduling.RunNow(f.t.Context(), f.who, task, core.RunInput{Trigger: vocab.TriggerManual}, ""))
}

func (f *field) setQuota(running int32) {
	must(f.Accounts.UpdateTenant(f.t.Context(), f.who, f.who.TenantID, func(tenant *pb.Tenant) error { tenant.MaxRunning = running; return nil }))
	must(0, f.Scheduling.ApplyQuota(f.t.Context(), f.who.TenantID))
}

// seen returns all that a user can learn of a task's schedule and runs, with no ID or time of day in it.
func (f *field) seen(id uuid.UUID) string {
	ctx, page := f.t.Context(), must(postgres.NewPageRequest(nil, ""))
	var seen strings.Builder
	if task, err := f.Listing.GetTask(ctx, f.who, id); err == nil {
		fmt.Fprintln(&seen, task.Status, task.NextRunAt.AsTime(), len(task.NextRuns), task.ExecutionCount, task.LastRun.GetStatus(), task.RecentStatuses)
	}
	runs, _, err := f.Listing.ListRuns(ctx, f.who, listing.RunFilter{TaskID: &id}, page)
	for _, run := range must(runs, err) {
		fmt.Fprintln(&seen, run.TaskName, run.Status, run.TriggerSource, run.GetSkipReason(), run.ScheduledFor.AsTime(), run.SlotCount, run.ReadyAt != nil)
	}
	err = f.History.EachHistory(ctx, history.Filter{Who: &f.who, TaskID: &id, From: f.slot, To: time.Now()}, func(h history.TaskHistory) error {
		fmt.Fprintln(&seen, h.NextRunAt.UTC(), len(h.Rows), len(h.Periods), h.Periods[len(h.Periods)-1].Ended.IsZero())
		return nil
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return seen.String()
}

func (f *field) edit(change func(*pb.Task)) func(uuid.UUID) {
	return func(id uuid.UUID) {
		must(f.Scheduling.UpdateTask(f.t.Context(), f.who, id, func(task *pb.Task) (taskspec.Spec, error) {
			task = proto.CloneOf(task)
			change(task)
			return taskspec.New(task, "UTC")
		}))
	}
}

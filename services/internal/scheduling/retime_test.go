package scheduling_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

func TestAnEditKeepsASlotThatStillWaits(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	for name, change := range map[string]func(*pb.Task){
		"a later end":      func(task *pb.Task) { task.EndAt = timestamppb.New(f.slot.AddDate(5, 0, 0)) },
		"an end after it":  func(task *pb.Task) { task.EndAt = timestamppb.New(f.slot.Add(time.Millisecond)) },
		"the jitter":       func(task *pb.Task) { task.JitterSeconds = new(int32(1)) },
		"the dialect":      func(task *pb.Task) { task.Dialect = "standard" },
		"another spelling": func(task *pb.Task) { client.Cron("0 0 1 JAN *").Apply(task) },
	} {
		id := f.add(&pb.Task{})[0]
		f.edit(change)(id)
		if fired, seen := f.dispatch(), f.seen(id); len(fired) != 1 || strings.Contains(seen, "missed") || !strings.Contains(seen, "SCHEDULED  "+f.slot.String()) {
			t.Errorf("after an edit of %s, %d runs fired:\n%s", name, len(fired), seen)
		}
	}
	id := f.add(&pb.Task{})[0]
	f.edit(func(task *pb.Task) { client.Cron("1 0 1 1 *").Apply(task) })(id)
	if fired, seen := f.dispatch(), f.seen(id); len(fired) != 0 || !strings.Contains(seen, "missed") {
		t.Errorf("a slot that the schedule no longer has fired %d runs:\n%s", len(fired), seen)
	}
}

func TestAStoredTaskKeepsItsSlotsUntilItsScheduleChanges(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	for stored, when := range map[string]client.Schedule{
		"30 7 */3 * *":                    client.EveryDays(3, "07:30"),
		"@every 3d from 2020-01-01T07:30": client.EveryDays(3, "07:30"),
		"30 7 * * ? *":                    client.Cron("30 7 * * ? *"),
	} {
		id := f.add(&pb.Task{})[0]
		spec := must(taskspec.New(when.Apply(&pb.Task{Name: "old", Prompt: new("go"), Dialect: "standard"}), "UTC"))
		spec.Rules.Cron = stored
		must(0, f.DB.Tx(t.Context(), func(q *dbgen.Queries) error { return scheduling.InsertRevision(t.Context(), q, id, 2, spec) }))
		servertest.Exec(t, f.database, "UPDATE tasks SET revision = 2 WHERE id = $1", id)

		// A task file gives the whole task again, and names no dialect.
		f.edit(func(task *pb.Task) { task.Name, task.Dialect = "renamed", "" })(id)
		if task := must(f.Listing.GetTask(t.Context(), f.who, id)); task.CronExpression != stored || task.Dialect != "standard" {
			t.Errorf("%s became %s in %s", stored, task.CronExpression, task.Dialect)
		}
		f.edit(func(task *pb.Task) { client.EveryDays(4, "07:30").Apply(task).Dialect = "" })(id)
		task := must(f.Listing.GetTask(t.Context(), f.who, id))
		if first := task.NextRunAt.AsTime(); time.Until(first) > 24*time.Hour || task.NextRuns[1].AsTime().Sub(first) != 96*time.Hour || task.Dialect != "vixie" {
			t.Errorf("after a new schedule: %v", task)
		}
	}
}

func TestANewScheduleMustFireUnlessItIsManual(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	create := func(when client.Schedule) (*pb.Task, error) {
		spec := must(taskspec.New(when.Apply(&pb.Task{Name: "new", Prompt: new("go")}), "UTC"))
		return f.Scheduling.CreateTask(t.Context(), f.who, spec, scheduling.CreateOptions{})
	}
	for expression, want := range map[string]string{"@at 2001-01-01T00:00": "manual", "0 12 * * ? *": "EventBridge"} {
		if _, err := create(client.Cron(expression)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", expression, err)
		}
	}
	task := must(create(client.Manual()))
	f.runNow(uuid.MustParse(task.Id))
	if task.NextRunAt != nil || task.Status != "ACTIVE" || len(f.dispatch()) != 0 {
		t.Errorf("a manual task: %v", task)
	}
}

package api_test

import (
	"fmt"
	"net/http"
	"path"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// future makes a task's slots the same whenever the test runs.
var future = object{"start_at": "2100-01-01T00:00:00Z"}

func TestTaskLifecycle(t *testing.T) {
	t.Parallel()
	user := start(t, func(cfg *api.Config) { cfg.DefaultTimezone = "Asia/Tokyo" }).operator.addUser("ada", "user")
	created := user.post(tasksPath, task(future, object{
		"editor_mode": "daily_weekly", "editor_payload": object{"time_of_day": "9:30", "weekdays": []int{1, 5}},
	})).has(object{
		"status": "ACTIVE", "kind": "prompt", "timezone": "Asia/Tokyo", "cron_expression": "30 9 * * 1,5",
		"next_run_at": "2100-01-01T00:30:00Z", "next_runs": []string{"2100-01-01T00:30:00Z", "2100-01-04T00:30:00Z", "2100-01-08T00:30:00Z"},
		"last_run": nil, "pause_reason": nil, "execution_count": 0, "warnings": []any{},
	})
	saved := tasksPath + "/" + created.text("id")
	if got := user.get(saved).body; got != created.body {
		t.Errorf("created %s, but read %s", created.body, got)
	}

	user.patch(saved, cron("0 12 * * *")).has(object{"next_run_at": "2100-01-01T03:00:00Z", "editor_payload.time_of_day": nil})
	user.patch(saved, object{"timezone": "UTC"}).has(object{"next_run_at": "2100-01-01T12:00:00Z"})
	user.patch(saved, object{"editor_mode": "interval"}).refused(422, "editor_payload")
	user.patch(saved, object{"status": "PAUSED"}).has(object{"pause_reason": "manual", "next_run_at": nil, "next_runs": []any{}})
	user.patch(saved, cron("0 13 * * *")).has(object{"status": "PAUSED", "next_run_at": nil})
	user.patch(saved, cron("0 0 30 2 *")).refused(422, "never")

	run := user.post(saved+"/run-now", nil).has(object{"status": "QUEUED"}).text("run_id")
	user.get(saved).has(object{"next_run_at": nil, "last_run.id": run, "last_run.trigger_source": "MANUAL_RUN_NOW"})
	user.patch(saved, object{"status": "ACTIVE"}).has(object{"pause_reason": nil, "next_run_at": "2100-01-01T13:00:00Z"})

	user.post(saved+"/run-now", nil).has(object{"run_id": run})
	if got := user.delete(saved).is(204); got.body != "" {
		t.Errorf("a delete answered %q", got.body)
	}
	for _, got := range []answer{user.get(saved), user.delete(saved), user.patch(saved, nil), user.post(saved+"/run-now", nil)} {
		got.refused(404, "no such task")
	}
	user.get(tasksPath).has(object{"items": []any{}, "next_cursor": nil})
	user.get(saved+"/runs").lists("id", run)
}

func TestOnlyTimingMovesAnOverdueSlot(t *testing.T) {
	t.Parallel()
	s := start(t)
	const overdue = "2020-02-29T09:00:00Z"
	saved := s.operator.addTask()
	next := s.operator.get(saved).text("next_run_at")
	servertest.Exec(t, s.database, "UPDATE tasks SET next_run_at = $1, due_at = $1", overdue)

	for _, edit := range []any{object{"name": "New"}, object{"prompt": "New."}, object{"status": "ACTIVE"}, cron("0 9 29 2 *"), object{}, nil} {
		s.operator.patch(saved, edit).has(object{"next_run_at": overdue})
	}
	s.operator.patch(saved, s.operator.get(saved).body).has(object{"next_run_at": overdue})
	s.operator.patch(saved, object{"status": "PAUSED"}).has(object{"last_run.skip_reason": "missed", "last_run.scheduled_for": overdue})
	s.operator.patch(saved, object{"status": "ACTIVE"}).has(object{"next_run_at": next})
}

func TestPatchChangesWhatItNames(t *testing.T) {
	t.Parallel()
	s := start(t)
	user := s.operator
	saved := user.addTask(object{"description": "Old", "retry": object{"max_attempts": 3}, "run_immediately": true})
	user.patch(saved, object{"retry": object{"backoff_seconds": 60}}).has(object{"retry.max_attempts": 3, "description": "Old"})
	user.patch(saved, object{"retry": nil, "description": nil}).has(object{"retry": nil, "description": nil, "name": "Digest"})
	user.patch(saved, object{"name": nil}).refused(422, "name")
	user.patch(saved, object{"run_immediately": true}).refused(422, "run-now")
	user.patch(saved, object{"handler": object{"ref": "a:b"}}).refused(422, "no plugin has declared a:b")
	servertest.Exec(t, s.database, "INSERT INTO handlers (ref, plugin, description, operators_only) VALUES ('a:b', 'a', '', false)")
	user.patch(saved, object{"handler": object{"ref": "a:b", "params": object{"x": 1, "y": object{"z": 2}}}}).has(object{"kind": "handler", "prompt": nil})
	user.patch(saved, object{"handler": object{"params": object{"a.b": nil}}}).has(object{"handler": object{"ref": "a:b", "params": object{"a.b": nil}, "secrets": []any{}}})

	servertest.Exec(t, s.database, "UPDATE tasks SET pause_reason = 'consecutive_failures', next_run_at = NULL, due_at = NULL")
	read := user.get(saved)
	user.patch(saved, read.body).has(object{"pause_reason": "consecutive_failures", "handler": read.at("handler")})
	if copied := user.post(tasksPath, read.body).has(object{"last_run": nil, "handler": read.at("handler")}); copied.text("id") == read.text("id") {
		t.Error("the copy has the original's ID")
	}

	tasks, id := user.client().Tasks, path.Base(saved)
	got, err := tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: id, Task: &pb.Task{Description: new("By gRPC")}})
	if got.GetDescription() != "By gRPC" || got.GetName() != "Digest" {
		t.Errorf("with no mask: %v, %v", got, err)
	}
	got, err = tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: id, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"description"}}})
	if err != nil || got.Description != nil {
		t.Errorf("with only a mask: %v, %v", got, err)
	}
}

func TestSchedulesThatWouldNeverFire(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	user.post(tasksPath, task(cron("0 0 30 2 *"), object{"status": "PAUSED"})).refused(422, "never")
	user.post(tasksPath, task(cron("@at 2020-01-01T09:00"))).refused(422, "has passed")
	user.post(tasksPath, task(object{"end_at": "2020-01-01T00:00:00Z"})).refused(422, "end_at")
	user.get(tasksPath).lists("id")

	soon := user.addTask(cron("@at " + time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04")))
	user.patch(soon, object{"timezone": "Asia/Tokyo"}).refused(422, "has passed")
	user.patch(user.addTask(), object{"end_at": "2020-01-01T00:00:00Z"}).refused(422, "never fire")
}

func TestMaxExecutionsAndReset(t *testing.T) {
	t.Parallel()
	s := start(t)
	saved := s.operator.addTask(future, cron("@daily"))
	servertest.Exec(t, s.database, "UPDATE tasks SET execution_count = 2")
	s.operator.patch(saved, object{"max_executions": 3}).has(object{"next_runs": []string{"2100-01-01T00:00:00Z"}})
	s.operator.patch(saved, object{"max_executions": 2}).has(object{"status": "PAUSED", "pause_reason": "max_executions"})
	s.operator.patch(saved, object{"status": "ACTIVE"}).refused(409, "max_executions")
	s.operator.post(saved+"/reset-executions", nil).has(object{"status": "ACTIVE", "execution_count": 0, "next_run_at": "2100-01-01T00:00:00Z"})
}

func TestBackfill(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	saved := user.addTask(cron("0 0 * 1 *"))
	backfill := saved + "/backfill"
	days := func(from, to int) object {
		return object{"from": time.Date(2024, 1, from, 0, 0, 0, 0, time.UTC), "to": time.Date(2024, 1, to, 0, 0, 0, 0, time.UTC)}
	}
	user.post(backfill, days(1, 3)).has(object{"queued": 2, "already_ran": 0})
	user.post(backfill, days(2, 5)).has(object{"queued": 2, "already_ran": 1})
	user.post(backfill, days(3, 3)).refused(422, "to: must be later")
	user.post(backfill, days(-15_000, 1)).refused(422, "more than 1000 slots")
	user.post(backfill, days(1, 100_000)).refused(422, "to: is in the future")
	user.post(backfill, nil).refused(422, "from and to")

	user.delete(saved).is(204)
	user.get(saved+"/runs?status=CANCELLED").lists("scheduled_for", "2024-01-04T00:00:00Z", "2024-01-03T00:00:00Z", "2024-01-02T00:00:00Z", "2024-01-01T00:00:00Z")
}

func TestGroupsAndTaskFilters(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	group := user.post("/api/build/groups", object{"name": " Reports "}).has(object{"name": "Reports"}).text("id")
	other := user.post("/api/build/groups", object{"name": "Other"}).text("id")
	user.post("/api/build/groups", object{"name": "reports"}).refused(409, "already exists")
	user.patch("/api/build/groups/"+other, object{"name": "Reports"}).refused(409, "already exists")
	user.patch("/api/build/groups/"+other, object{"name": "Chores"}).ok()
	user.get("/api/build/groups").lists("name", "Chores", "Reports")

	grouped := user.addTask(object{"name": "Sales", "group_id": group})
	user.addTask(shell, object{"name": "Backup", "description": "Keeps 100% of SALES", "status": "PAUSED"})
	for query, want := range map[string][]string{
		"": {"Backup", "Sales"}, "group_id=" + group: {"Sales"}, "group_id=" + other: nil, "kind=shell": {"Backup"},
		"status=active": {"Sales"}, "status=PAUSED&kind=prompt": nil, "q=sales": {"Backup", "Sales"}, "q=%25": {"Backup"}, "q=_": nil,
	} {
		user.get(tasksPath+"?"+query).lists("name", want...)
	}
	user.delete("/api/build/groups/" + group).is(204)
	user.get(grouped).has(object{"group_id": nil})
	user.patch(grouped, object{"group_id": group}).refused(422, "no such group")
}

func TestIdempotencyKeys(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	user, peer := operator.addUser("ada", "user"), operator.addUser("grace", "user")
	keyed := func(who actor, path string, body any, key string) answer {
		return who.call(http.MethodPost, path, body, "Idempotency-Key", key)
	}
	body := task(object{"run_immediately": true, "concurrency": "parallel"})
	var racing errgroup.Group
	for range 8 {
		racing.Go(func() error {
			if got := keyed(user, tasksPath, body, "clé"); got.status != 200 {
				return fmt.Errorf("got %d %s", got.status, got.body)
			}
			return nil
		})
	}
	if err := racing.Wait(); err != nil {
		t.Fatal(err)
	}
	id := user.post(tasksPath, task(body, object{"idempotency_key": "clé"})).ok().text("id")
	user.get(tasksPath).lists("id", id)
	user.get("/api/build/runs").lists("task_id", id)
	keyed(user, tasksPath, task(), "clé").refused(409, "different request")
	keyed(user, tasksPath, task(object{"idempotency_key": "a"}), "b").refused(422, "differs")
	keyed(peer, tasksPath, task(), "clé").ok()

	runNow := tasksPath + "/" + id + "/run-now"
	first := keyed(user, runNow, nil, "clé").ok().text("run_id")
	user.post(runNow, object{"idempotency_key": "clé"}).has(object{"run_id": first})
	keyed(user, runNow, nil, "another").ok()
	user.get("/api/build/runs").lists("task_id", id, id, id)

	user.delete(tasksPath + "/" + id).is(204)
	keyed(user, tasksPath, body, "clé").refused(409, "deleted")
}

func TestPreview(t *testing.T) {
	t.Parallel()
	user := start(t, func(cfg *api.Config) { cfg.DefaultTimezone = "America/New_York" }).operator
	const preview = "/api/build/schedule-preview"
	gap := user.post(preview, object{"cron": "30 2 * * *", "dialect": "standard", "after": "2026-03-07T00:00:00Z", "count": 2}).
		has(object{"times": []string{"2026-03-07T07:30:00Z", "2026-03-09T06:30:00Z"}, "timezone": "America/New_York", "dialect": "standard"})
	if gap.text("warnings.0") == "" || gap.text("description") == "" {
		t.Errorf("got %s", gap.body)
	}
	user.post(preview, object{"cron": "30 2 * * *", "after": "2026-03-08T00:00:00Z"}).has(object{"times.0": "2026-03-08T07:00:00Z", "times.5": nil})
	user.post(preview, object{"editor_mode": "interval", "editor_payload": object{"unit": "minutes", "every": 15}}).
		has(object{"cron_expression": "*/15 * * * *", "dialect": "vixie"})
	user.post(preview, object{"cron": "@at 2020-01-01T00:00"}).has(object{"times": []any{}})
	user.post(preview, object{"cron": "*/90 * * * *"}).refused(422, "@every 90m")
	user.post(preview, object{"cron": "@daily", "timezone": "Mars/Olympus"}).refused(422, "timezone")
	user.post(preview, object{"cron": "@daily", "count": 1001}).refused(422, "count")
	user.post(preview, task(object{"name": nil})).refused(422, "unknown field")
	user.post(preview, nil).refused(422, "give either cron")
}

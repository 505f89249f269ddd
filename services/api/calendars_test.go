package api_test

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestASlotInACalendarIsSkipped(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	owner := operatorOf(t, sys)
	const freeze = "/api/build/calendars/freeze"
	definition := task(cron("@every 1s"), object{"prompt": nil, "shell": object{"command": "true"}, "except_calendars": []string{"freeze"}})
	owner.post("/api/build/scheduled-tasks", definition).refused(422, "no calendar named")
	owner.call("PUT", freeze, object{"windows": []object{{"cron": "@hourly", "duration_seconds": 3600}}}).ok()
	id := owner.post("/api/build/scheduled-tasks", definition).ok().text("id")

	systest.AwaitRuns(t, sys.Admin, id, 2, systest.Is(vocab.SkipCalendar))
	owner.get("/api/build/scheduled-tasks/" + id).has(object{"execution_count": 0})
	owner.delete(freeze).refused(409, "")
	owner.call("PUT", freeze, object{"dates": []string{"2020-01-02"}}).ok()
	systest.AwaitRuns(t, sys.Admin, id, 1, systest.Is(vocab.Succeeded))

	preview := owner.post("/api/build/schedule-preview", object{
		"cron": "0 8 * * *", "timezone": "Asia/Tokyo", "after": "2019-12-31T00:00:00Z", "count": 3, "except_calendars": []string{"freeze"},
	}).ok().body
	if _, skipped, _ := strings.Cut(preview, "skipped"); strings.Count(skipped, "freeze") != 1 || !strings.Contains(skipped, "2020-01-01T23:00:00") {
		t.Errorf("preview = %s", preview)
	}
}

func TestTheNextRunIsNotInACalendar(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	user.call("PUT", "/api/build/calendars/holidays", object{"dates": []string{"2090-01-01", "2090-01-03"}}).ok()
	user.post("/api/build/scheduled-tasks", object{
		"name": "daily", "prompt": "go", "editor_mode": "advanced", "editor_payload": object{"cron": "@daily"}, "start_at": "2090-01-01T00:00:00Z", "except_calendars": []string{"holidays"},
	}).has(object{"next_run_at": "2090-01-02T00:00:00Z", "next_runs.1": "2090-01-04T00:00:00Z"})
	user.get("/api/build/scheduled-tasks?q=daily&exclude_built_in=true").has(object{"items.0.next_run_at": "2090-01-02T00:00:00Z"})
}

func TestAPauseEndsByItself(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	owner := operatorOf(t, sys)
	task, later := owner.addTask(cron("@every 1s"), object{"prompt": nil, "shell": object{"command": "true"}, "status": "PAUSED"}), soon(time.Hour)
	owner.patch(task, object{"paused_until": soon(-time.Hour)}).refused(422, "past")
	owner.patch(task, object{"paused_until": later}).has(object{"status": "PAUSED", "paused_until": later, "revision": 1})
	owner.patch(task, object{"name": "renamed"}).has(object{"paused_until": later})
	owner.patch(task, object{"paused_until": nil}).has(object{"status": "PAUSED", "paused_until": nil})

	until := soon(3 * time.Second)
	owner.patch(task, object{"paused_until": until}).ok()
	systest.AwaitRuns(t, sys.Admin, path.Base(task), 1, systest.Is(vocab.Succeeded))
	owner.get(task).has(object{"status": "ACTIVE", "paused_until": nil})
	owner.patch(task, object{"paused_until": later}).has(object{"status": "PAUSED"})
	owner.patch(task, object{"status": "ACTIVE"}).has(object{"status": "ACTIVE", "paused_until": nil})
}

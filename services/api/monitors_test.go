package api_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// addMonitor returns the path of a new monitor, and that of its pings.
func (a actor) addMonitor(schedule string, graceSeconds int) (string, string) {
	created := a.post("/api/build/scheduled-tasks", task(cron(schedule), object{"prompt": nil, "monitor": object{"grace_seconds": graceSeconds}})).ok()
	return "/api/build/scheduled-tasks/" + created.text("id"), created.text("ping_path")
}

func soon(wait time.Duration) string {
	return time.Now().Add(wait).UTC().Format(time.RFC3339)
}

func TestPingsOnNoSlot(t *testing.T) {
	t.Parallel()
	owner := start(t).operator.addUser("ann", "user")
	monitor, ping := owner.addMonitor("@manual", 60)
	anyone, id := owner.with(""), path.Base(monitor)
	last := func() *pb.Run { return systest.Task(t, owner.client(), id).LastRun }

	for _, method := range []string{"GET", "HEAD", "POST"} {
		if got := anyone.call(method, ping, nil).ok(); method != "HEAD" && got.body != "OK" {
			t.Errorf("%s answers %q", method, got.body)
		}
	}
	if run := last(); run.Status != vocab.Succeeded || run.ScheduledFor != nil || !strings.Contains(run.GetSummary(), "on no slot") {
		t.Errorf("run = %v", run)
	}
	rid := "?rid=" + uuid.NewString()
	anyone.get(ping + "/start" + rid).ok()
	anyone.call("POST", ping+"/log"+rid, "halfway").ok()
	run := "/api/build/runs/" + last().Id
	owner.get(run).has(object{"status": "RUNNING"})
	anyone.call("POST", ping+"/3"+rid, "disk full"+strings.Repeat(".", 200_000)).ok()
	owner.get(run).has(object{"status": "FAILED", "error_class": "exit_code", "error_detail": "The job reported exit code 3."})
	if log := owner.get(run + "/logs").ok().body; !strings.Contains(log, "halfway") || !strings.Contains(log, "disk full") || len(log) > 101_000 {
		t.Errorf("the log has %d bytes: %.200s", len(log), log)
	}

	anyone.get(ping+"/256").refused(400, "exit code")
	anyone.get(ping+"?rid=1").refused(400, "UUID")
	owner.with(path.Base(ping)).get(monitor).refused(401, "")
	anyone.get("/ping/"+owner.token).refused(404, "monitor")
	owner.post(monitor+"/run-now", nil).refused(409, "monitor")
	owner.patch(monitor, object{"retry": object{"max_attempts": 2}}).refused(422, "monitor")
	owner.get(monitor).has(object{"kind": "monitor"})

	replaced := owner.post(monitor+"/ping-path", nil).ok().text("ping_path")
	anyone.get(ping).refused(404, "monitor")
	anyone.get(replaced).ok()
	owner.patch(monitor, object{"prompt": "Hello."}).ok()
	anyone.get(replaced).refused(404, "monitor")
}

func TestASlotWithoutAPingFailsAndALatePingRecovers(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	owner := operatorOf(t, sys)
	silent, late := owner.addMonitor("@at "+soon(3*time.Second), 1)
	unwatched, _ := owner.addMonitor("@at "+soon(3*time.Second), 3600)
	punctual, ping := owner.addMonitor("@at "+soon(3*time.Second), 3600)

	systest.AwaitRuns(t, sys.Admin, path.Base(punctual), 1, systest.Is(vocab.Queued))
	owner.get(ping).ok()
	if runs := systest.Runs(t, sys.Admin, path.Base(punctual), systest.Is(vocab.Succeeded)); len(runs) != 1 || runs[0].ScheduledFor == nil {
		t.Errorf("runs = %v", runs)
	}

	failed := systest.AwaitRuns(t, sys.Admin, path.Base(silent), 1, systest.Is(vocab.Failed))[0]
	if bell := systest.AwaitBell(t, sys.Admin, 1)[0]; failed.GetErrorClass() != vocab.ClassNoPing || bell.NotifType != vocab.NotifyFailed {
		t.Errorf("run = %v, bell = %v", failed, bell)
	}
	missed := func() int32 {
		report, err := sys.Admin.Audit.AuditHistory(t.Context(), &pb.AuditHistoryRequest{TaskId: path.Base(silent)})
		if err != nil {
			t.Fatal(err)
		}
		return report.Summary.Missed
	}
	before := missed()
	owner.get(late).ok()
	run := systest.Task(t, sys.Admin, path.Base(silent)).LastRun
	streak := servertest.Query[int](t, sys.DatabaseURL, "SELECT failure_streak FROM tasks WHERE id = $1", run.TaskId)
	if run.Status != vocab.Succeeded || run.Attempt != 2 || streak != 0 || before != 1 || missed() != 0 {
		t.Errorf("run = %v, and the audit went from %d missed to %d", run, before, missed())
	}

	// It is as if no api had been up at the slot, and the grace were over.
	waiting := systest.AwaitRuns(t, sys.Admin, path.Base(unwatched), 1, systest.Is(vocab.Queued))[0]
	servertest.Exec(t, sys.DatabaseURL, "WITH gap AS (UPDATE api_uptimes SET began_at = now()) UPDATE runs SET ping_by = now() WHERE id = $1", waiting.Id)
	if run := systest.AwaitRun(t, sys.Admin, waiting.Id); run.GetSkipReason() != vocab.SkipMissed {
		t.Errorf("run = %v", run)
	}
}

func TestHeartbeatsStopWithTheRuns(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	watcher := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer watcher.Close()
	sys := systest.Start(t, systest.Options{Configure: func(cfg *up.Config) {
		cfg.Notifier.HeartbeatURL, cfg.Notifier.HeartbeatInterval = watcher.URL, time.Second
	}})
	systest.Await(t, "two heartbeats", func() bool {
		// A test's system starts with its maintenance paused, and the task may not be there yet.
		_, _ = sys.Admin.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: core.HeartbeatTask.String(), Task: &pb.Task{Status: vocab.TaskActive}})
		return calls.Load() >= 2
	})

	// On a route that no executor serves, a run waits for ever, and the slots behind it are skipped.
	id := servertest.Query[string](t, sys.DatabaseURL, `
		UPDATE task_revisions SET route = 'none', rules = rules || '{"Route": "none"}' WHERE name = 'host:heartbeat' RETURNING task_id::text`)
	skipped := len(systest.Runs(t, sys.Admin, id, systest.Is(vocab.Skipped)))
	systest.AwaitRuns(t, sys.Admin, id, skipped+3, systest.Is(vocab.Skipped))
	if succeeded := systest.Runs(t, sys.Admin, id, systest.Is(vocab.Succeeded)); calls.Load() > int64(len(succeeded)) {
		t.Errorf("%d calls for %d runs", calls.Load(), len(succeeded))
	}
}

func TestAMonitorRecoversOnlyOnceItsEarlierSlotsHaveEnded(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	owner := operatorOf(t, sys)
	monitor, ping := owner.addMonitor("@every 1s", 3600)
	id := path.Base(monitor)
	stateAfter := func(suffix string) string {
		waiting := len(systest.Runs(t, sys.Admin, id, systest.Is(vocab.Queued)))
		systest.AwaitRuns(t, sys.Admin, id, waiting+2, systest.Is(vocab.Queued))
		owner.get(ping + suffix).ok()
		return servertest.Query[string](t, sys.DatabaseURL, "SELECT failure_streak || ' ' || owes_recovery FROM tasks WHERE id = $1", id)
	}
	if failed, succeeded := stateAfter("/fail"), stateAfter(""); failed != "1 true" || succeeded != "0 true" {
		t.Errorf("the streak and the owed recovery were %s, and then %s", failed, succeeded)
	}
}

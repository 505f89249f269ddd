package dispatcher_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestAnotherUsersRunPassesABurst(t *testing.T) {
	t.Parallel()
	const burst = 100
	dawdle := plugin.Func("dawdle", "Holds its slot a while.", func(context.Context, *plugin.Job, struct{}) (any, error) {
		time.Sleep(200 * time.Millisecond)
		return nil, nil
	})
	sys := systest.Start(t, systest.Options{Configure: func(cfg *up.Config) {
		cfg.Executor.Slots, cfg.Plugins = 1, []plugin.Plugin{{Name: "burst", Handlers: []plugin.Handler{dawdle}}}
	}})
	work := &pb.Handler{Ref: "burst:dawdle"}
	for range burst {
		systest.Create(t, sys.Admin, "@yearly", &pb.Task{Handler: work})
	}
	servertest.Exec(t, sys.DatabaseURL, "UPDATE tasks SET next_run_at = date_trunc('year', now()), due_at = now() WHERE declared_by IS NULL AND due_at IS NOT NULL")
	systest.WakeDispatcher(t, sys)
	queued := func() int {
		return servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*) FROM runs WHERE status = 'QUEUED'")
	}
	systest.Await(t, "the burst to fire", func() bool { return queued() > 0 })

	other, _ := sys.User(t, "other")
	if run := systest.RunOnce(t, other, &pb.Task{Handler: work}); run.Status != vocab.Succeeded || queued() == 0 {
		t.Errorf("it waited for the whole burst: %v", run)
	}
}

// Two loops fire the tasks, a batch each.
func TestAnOverdueBurstOfSeveralBatchesFiresEachTaskOnce(t *testing.T) {
	t.Parallel()
	const burst = 2500
	sys := systest.Start(t, systest.Options{})
	task := systest.Create(t, sys.Admin, "@yearly", &pb.Task{Handler: &pb.Handler{Ref: "host:refresh-settings"}})
	servertest.Exec(t, sys.DatabaseURL, `WITH copies AS MATERIALIZED (SELECT gen_random_uuid() AS copy FROM generate_series(1, $2)),
		made AS (INSERT INTO tasks SELECT made.* FROM tasks t, copies,
			jsonb_populate_record(t, jsonb_build_object('id', copy, 'next_run_at', date_trunc('year', now()), 'due_at', now())) made WHERE t.id = $1)
		INSERT INTO task_revisions SELECT made.* FROM task_revisions v, copies, jsonb_populate_record(v, jsonb_build_object('task_id', copy)) made WHERE v.task_id = $1`,
		task.Id, burst)
	systest.WakeDispatcher(t, sys)
	const rows = " FROM runs r JOIN tasks t ON t.id = r.task_id WHERE t.declared_by IS NULL"
	systest.Await(t, "the burst to run", func() bool {
		return servertest.Query[int](t, sys.DatabaseURL, "SELECT count(finished_at)"+rows) >= burst
	})
	const fired = "SELECT ARRAY[count(*), count(DISTINCT t.id) FILTER (WHERE status = 'SUCCEEDED' AND execution_count = 1)]"
	if got := servertest.Query[[]int](t, sys.DatabaseURL, fired+rows); !slices.Equal(got, []int{burst, burst}) {
		t.Errorf("the rows, and the tasks that ran once: %v", got)
	}
}

// The burst's runs share messages, of which the executor has room for only a part at a time.
func TestABurstIsWrittenAheadAndRunsOnceAndNeverEarly(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	entered := map[string]int{}
	note := plugin.Func("note", "Counts its calls.", func(_ context.Context, job *plugin.Job, _ struct{}) (any, error) {
		if time.Now().Before(job.ScheduledFor) {
			t.Errorf("run %s is early", job.RunID)
		}
		mu.Lock()
		defer mu.Unlock()
		entered[job.TaskID+job.ScheduledFor.String()]++
		return nil, nil
	})
	sys := systest.Start(t, systest.Options{Configure: func(cfg *up.Config) {
		cfg.Executor.Slots, cfg.Plugins = 30, []plugin.Plugin{{Name: "burst", Handlers: []plugin.Handler{note}}}
	}})
	var tasks []string
	for range policy.SmallestBurst + 20 {
		tasks = append(tasks, systest.Create(t, sys.Admin, "*/3 * * * * *", &pb.Task{Handler: &pb.Handler{Ref: "burst:note"}}).Id)
	}
	count := func(where string) int {
		return servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*) FROM runs WHERE task_id = ANY($1::uuid[]) AND "+where, tasks)
	}
	// Edits fall before, on and after the slots.
	edits := 0
	systest.Await(t, "two bursts", func() bool {
		edits++
		systest.Update(t, sys.Admin, tasks[edits%10], &pb.Task{Name: fmt.Sprint("edit ", edits)})
		return count("queued_at = scheduled_for AND status = 'SUCCEEDED'") >= 2*policy.SmallestBurst
	})
	for _, task := range tasks {
		systest.Update(t, sys.Admin, task, &pb.Task{Status: vocab.TaskPaused})
	}
	systest.Await(t, "the last runs", func() bool { return count("finished_at IS NULL") == 0 })

	mu.Lock()
	defer mu.Unlock()
	if succeeded := count("status = 'SUCCEEDED'"); len(entered) != succeeded || slices.Max(slices.Collect(maps.Values(entered))) > 1 {
		t.Errorf("%d runs succeeded, and these were entered: %v", succeeded, entered)
	}
	if counted := servertest.Query[int](t, sys.DatabaseURL, "SELECT sum(execution_count) FROM tasks WHERE id = ANY($1::uuid[])", tasks); counted != count("status <> 'SKIPPED'") {
		t.Errorf("the tasks count %d executions, of %d", counted, count("status <> 'SKIPPED'"))
	}
	if report := auditOf(t, sys.Admin, &pb.AuditHistoryRequest{}); len(report.Findings) != count("skip_reason = 'missed'") {
		t.Errorf("findings: %v", report.Findings)
	}
}

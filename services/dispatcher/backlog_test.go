package dispatcher_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestASlotJoinsTheBacklogAndAPauseCancelsIt(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Handler: call("wait"), CatchUp: vocab.CatchUpAll, Status: vocab.TaskPaused})
	first := time.Now().Add(-5 * time.Second).Truncate(time.Second)
	servertest.Exec(t, sys.DatabaseURL, "UPDATE tasks SET pause_reason = NULL, next_run_at = $2, due_at = $2 WHERE id = $1", task.Id, first)
	systest.WakeDispatcher(t, sys)
	backlog := len(systest.AwaitRuns(t, sys.Admin, task.Id, 1, nil))
	systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Running))
	for _, run := range systest.AwaitRuns(t, sys.Admin, task.Id, backlog+2, nil) {
		if vocab.Finished(run.Status) {
			t.Errorf("behind a backlog: %v", run)
		}
	}

	manual := systest.RunNow(t, sys.Admin, task.Id)
	systest.Update(t, sys.Admin, task.Id, &pb.Task{Status: vocab.TaskPaused})
	left := systest.Runs(t, sys.Admin, task.Id, func(run *pb.Run) bool { return !vocab.Finished(run.Status) })
	if len(left) != 2 || left[0].Status != vocab.Running || left[1].Id != manual {
		t.Errorf("after a pause: %v", left)
	}
}

func TestAPauseCancelsTheRetriesOfSlots(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Handler: call("fail"), Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 600}})
	retry := systest.AwaitRuns(t, sys.Admin, task.Id, 1, func(run *pb.Run) bool { return run.Attempt == 2 })[0]
	systest.Update(t, sys.Admin, task.Id, &pb.Task{Status: vocab.TaskPaused})
	systest.AwaitRun(t, sys.Admin, retry.Id, vocab.Cancelled)
}

func TestCancellingWaitingRunsSparesTheRunningOne(t *testing.T) {
	t.Parallel()
	sys, release := withHandlers(t)
	task := systest.Create(t, sys.Admin, "@yearly", &pb.Task{Handler: call("wait"), Status: vocab.TaskPaused})
	from := time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC)
	if _, err := sys.Admin.Tasks.BackfillTask(t.Context(), &pb.BackfillTaskRequest{Id: task.Id, From: timestamppb.New(from), To: timestamppb.New(from.AddDate(4, 0, 0))}); err != nil {
		t.Fatal(err)
	}
	running := systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Running))[0]
	// Pausing what is paused leaves the backfill alone.
	systest.Update(t, sys.Admin, task.Id, &pb.Task{Status: vocab.TaskPaused})

	req := &pb.CancelWaitingRunsRequest{TaskId: task.Id}
	stranger, _ := sys.User(t, "stranger")
	if _, err := stranger.Runs.CancelWaitingRuns(t.Context(), req); err == nil {
		t.Error("a stranger cancelled the runs")
	}
	if got, err := sys.Admin.Runs.CancelWaitingRuns(t.Context(), req); err != nil || got.Cancelled != 3 {
		t.Errorf("got %v, %v", got, err)
	}
	release()
	systest.AwaitRun(t, sys.Admin, running.Id, vocab.Succeeded)
}

func TestNoRetryWithoutItsHandlerOrItsNode(t *testing.T) {
	t.Parallel()
	for scope, loss := range map[string]string{
		vocab.ScopeAny:     "UPDATE plugins SET enabled = false WHERE name = 't'; UPDATE handlers SET available = false WHERE plugin = 't'",
		vocab.ScopeAllNode: "UPDATE runs SET lane = 'gone' WHERE lane <> ''",
	} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			sys, _ := withHandlers(t)
			task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Handler: call("wait"), Scope: scope, Retry: &pb.Retry{MaxAttempts: 3}})
			run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id), vocab.Running)
			servertest.Exec(t, sys.DatabaseURL, loss)
			// The claim looks like that of an earlier process, so the sweeper need not first watch for a whole lease.
			systest.Await(t, "the run to fail", func() bool {
				servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET lease_expires_at = now(), claimed_at = now() - interval '1 hour' WHERE id = $1 AND status = 'RUNNING'", run.Id)
				return len(systest.Runs(t, sys.Admin, task.Id, systest.Is(vocab.Failed))) > 0
			})
			if runs := systest.Runs(t, sys.Admin, task.Id, nil); len(runs) != 1 {
				t.Fatalf("runs = %v", runs)
			}
			if bell := systest.AwaitBell(t, sys.Admin, 1); bell[0].AdditionalData["run_id"] != run.Id {
				t.Errorf("bell = %v", bell)
			}
		})
	}
}

func TestRetentionByCountIsByLaneAndLeavesSkipsOut(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	// history adds a row for each of the minutes ago from first to last.
	history := func(task, lane, status string, first, last int) {
		servertest.Exec(t, sys.DatabaseURL, `
			INSERT INTO runs (id, task_id, revision, owner_id, lane, status, skip_reason, trigger_source, queued_at, finished_at)
			SELECT gen_random_uuid(), t.id, 1, t.owner_id, $2, $3, CASE WHEN $3 = 'SKIPPED' THEN 'prior_in_flight' END, 'SCHEDULED', at, at
			FROM tasks t, generate_series($4::integer, $5::integer) n, LATERAL (SELECT date_trunc('day', t.created_at) - n * interval '1 minute' AS at) a
			WHERE t.id = $1`, task, lane, status, first, last)
	}
	create := func() string {
		return systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Handler: call("ok"), Retention: &pb.Retention{Count: 3}}).Id
	}
	mixed, onlySkips := create(), create()
	history(mixed, "a", vocab.Succeeded, 11, 20)
	history(mixed, "b", vocab.Succeeded, 21, 30)
	history(mixed, "a", vocab.Skipped, 1, 40)
	history(onlySkips, "", vocab.Skipped, 1, 1100)
	systest.RunOnce(t, sys.Admin, &pb.Task{Handler: &pb.Handler{Ref: "host:cleanup-job-logs"}})

	left := func(task, status string) int { return len(systest.Runs(t, sys.Admin, task, systest.Is(status))) }
	if got, want := [...]int{left(mixed, vocab.Succeeded), left(mixed, vocab.Skipped), left(onlySkips, vocab.Skipped)}, [...]int{6, 23, 1000}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

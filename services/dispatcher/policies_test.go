package dispatcher_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// withHandlers starts a system with the handlers t:ok, t:fail, t:third, which
// succeeds on its third attempt, and t:wait, which waits for release.
func withHandlers(t *testing.T, configure ...func(*up.Config)) (sys *systest.System, release func()) {
	t.Helper()
	gate, broken := make(chan struct{}), errors.New("broken")
	handlers := []plugin.Handler{
		{Name: "ok", Run: func(context.Context, *plugin.Job) (any, error) { return nil, nil }},
		{Name: "fail", Run: func(context.Context, *plugin.Job) (any, error) { return nil, broken }},
		{Name: "third", Run: func(_ context.Context, job *plugin.Job) (any, error) {
			if job.Attempt < 3 {
				return nil, broken
			}
			return nil, nil
		}},
		{Name: "wait", Run: func(ctx context.Context, _ *plugin.Job) (any, error) {
			select {
			case <-gate:
			case <-ctx.Done():
			}
			return nil, nil
		}},
	}
	return systest.Start(t, systest.Options{Configure: func(c *up.Config) {
		c.Plugins = []plugin.Plugin{{Name: "t", Handlers: handlers}}
		for _, change := range configure {
			change(c)
		}
	}}), func() { close(gate) }
}

func call(name string) *pb.Handler { return &pb.Handler{Ref: "t:" + name} }

func awaitPause(t *testing.T, sys *systest.System, id, reason string) {
	t.Helper()
	systest.Await(t, "a pause for "+reason, func() bool { return systest.Task(t, sys.Admin, id).GetPauseReason() == reason })
}

func wantInTurn(t *testing.T, runs []*pb.Run) {
	t.Helper()
	runs = slices.SortedFunc(slices.Values(runs), func(a, b *pb.Run) int { return a.ScheduledFor.AsTime().Compare(b.ScheduledFor.AsTime()) })
	for i := 1; i < len(runs); i++ {
		if runs[i].StartedAt.AsTime().Before(runs[i-1].FinishedAt.AsTime()) {
			t.Errorf("%v started before the end of %v", runs[i], runs[i-1])
		}
	}
}

func TestParallelRunsStopAtTheLimitAndManualOnesObeyIt(t *testing.T) {
	t.Parallel()
	sys, release := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Handler: call("wait"), Concurrency: vocab.Parallel, MaxConcurrency: new(int32(2))})
	systest.AwaitRuns(t, sys.Admin, task.Id, 2, systest.Is(vocab.Running))
	manual := systest.RunNow(t, sys.Admin, task.Id)
	skipped := len(systest.Runs(t, sys.Admin, task.Id, systest.Is(vocab.SkipMaxConcurrency)))
	systest.AwaitRuns(t, sys.Admin, task.Id, skipped+2, systest.Is(vocab.SkipMaxConcurrency))
	systest.AwaitRun(t, sys.Admin, manual, vocab.Queued)
	if running := systest.Runs(t, sys.Admin, task.Id, systest.Is(vocab.Running)); len(running) != 2 {
		t.Errorf("running = %v", running)
	}
	release()
	systest.AwaitRun(t, sys.Admin, manual, vocab.Succeeded)
}

func TestMaxExecutionsPausesUntilAReset(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Handler: call("ok"), MaxExecutions: new(int32(2))})
	for _, want := range []int{2, 4} {
		awaitPause(t, sys, task.Id, vocab.PauseMaxExecutions)
		if runs := systest.AwaitRuns(t, sys.Admin, task.Id, want, systest.Is(vocab.Succeeded)); len(runs) != want {
			t.Fatalf("runs = %v", runs)
		}
		_, err := sys.Admin.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: task.Id, Task: &pb.Task{Status: vocab.TaskActive}})
		if status.Code(err) != codes.FailedPrecondition {
			t.Errorf("resuming an exhausted task: %v", err)
		}
		if reset, err := sys.Admin.Tasks.ResetTaskExecutions(t.Context(), &pb.ResetTaskExecutionsRequest{Id: task.Id}); err != nil || reset.Status != vocab.TaskActive {
			t.Fatalf("reset = %v, %v", reset, err)
		}
	}
}

func TestDatesAndOneShots(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	start := time.Now().Add(5 * time.Second).Truncate(time.Second)
	bounded := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{
		Handler: call("ok"), StartAt: timestamppb.New(start), EndAt: timestamppb.New(start.Add(time.Second)),
	})
	once := systest.Create(t, sys.Admin, "@at "+start.UTC().Format("2006-01-02T15:04:05"), &pb.Task{Handler: call("ok")})

	for task, want := range map[*pb.Task]int32{bounded: 2, once: 1} {
		systest.Await(t, "the last slot", func() bool { return systest.Task(t, sys.Admin, task.Id).NextRunAt == nil })
		runs, slots := systest.Runs(t, sys.Admin, task.Id, nil), int32(0)
		for _, run := range runs {
			slots += run.SlotCount
		}
		if slots != want || !runs[0].ScheduledFor.AsTime().Equal(start) {
			t.Errorf("%s: %v", task.CronExpression, runs)
		}
	}
}

func TestCatchUp(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	// The latest slot is half a day old, whenever the test runs.
	cron := fmt.Sprintf("0 %d * * *", time.Now().UTC().Add(12*time.Hour).Hour())
	overdue := func(task *pb.Task) string {
		task = systest.Create(t, sys.Admin, cron, task)
		rewind(t, sys, task, task.NextRunAt.AsTime().AddDate(0, 0, -10))
		return task.Id
	}
	skip := overdue(&pb.Task{Handler: call("ok"), CatchUp: vocab.CatchUpSkip})
	all := overdue(&pb.Task{Handler: call("ok"), CatchUp: vocab.CatchUpAll, CatchUpWindowSeconds: new(int32(4 * 24 * 3600))})

	if runs := systest.AwaitRuns(t, sys.Admin, skip, 1, nil); len(runs) != 1 || runs[0].GetSkipReason() != vocab.SkipMissed || runs[0].SlotCount != 10 {
		t.Errorf("skip: %v", runs)
	}
	wantInTurn(t, systest.AwaitRuns(t, sys.Admin, all, 4, systest.Is(vocab.Succeeded)))
	if runs := systest.Runs(t, sys.Admin, all, nil); len(runs) != 5 || runs[0].SlotCount != 6 {
		t.Errorf("all: %v", runs)
	}
}

func TestABackfillNeverRepeatsASlotThatRan(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, "@yearly", &pb.Task{Handler: call("ok"), Retention: &pb.Retention{Count: 1}})
	first := rewind(t, sys, task, task.NextRunAt.AsTime().AddDate(-3, 0, 0))
	systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Succeeded))
	backfill := func() (*pb.BackfillTaskResponse, error) {
		return sys.Admin.Tasks.BackfillTask(t.Context(), &pb.BackfillTaskRequest{
			Id: task.Id, From: timestamppb.New(first.AddDate(-1, 0, 0)), To: timestamppb.New(time.Now().Add(-time.Second)),
		})
	}
	for _, queued := range []int32{3, 0} {
		if got, err := backfill(); err != nil || got.Queued != queued || got.AlreadyRan != 4-queued {
			t.Fatalf("backfill = %v, %v", got, err)
		}
	}
	wantInTurn(t, systest.AwaitRuns(t, sys.Admin, task.Id, 3, func(run *pb.Run) bool {
		return run.TriggerSource == vocab.TriggerBackfill && run.Status == vocab.Succeeded
	}))

	systest.RunOnce(t, sys.Admin, &pb.Task{Handler: &pb.Handler{Ref: "host:cleanup-job-logs"}})
	if _, err := backfill(); status.Code(err) != codes.InvalidArgument {
		t.Errorf("a backfill of slots whose rows were deleted: %v", err)
	}
}

func TestJitterDelaysTheRunButNotItsSlot(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Handler: call("ok"), JitterSeconds: new(int32(3))})
	delay := func() time.Duration {
		return servertest.Query[time.Duration](t, sys.DatabaseURL, "SELECT due_at - next_run_at FROM tasks WHERE id = $1", task.Id)
	}
	first := delay()
	for _, run := range systest.AwaitRuns(t, sys.Admin, task.Id, 2, systest.Is(vocab.Succeeded)) {
		if run.ScheduledFor.Nanos != 0 || run.StartedAt.AsTime().Sub(run.ScheduledFor.AsTime()) < first {
			t.Errorf("with a delay of %v: %v", first, run)
		}
	}
	if later := delay(); later != first || later >= 3*time.Second {
		t.Errorf("delays %v and %v", first, later)
	}
}

func TestEachAttemptIsARowAndOnlyTheLastFailureRings(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	retried := func(handler string) string {
		return fireOnce(t, sys, sys.Admin, &pb.Task{Handler: call(handler), Retry: &pb.Retry{MaxAttempts: 3, BackoffSeconds: 1}})
	}
	recovers, hopeless := retried("third"), retried("fail")
	systest.AwaitRuns(t, sys.Admin, recovers, 1, systest.Is(vocab.Succeeded))
	attempts := systest.AwaitRuns(t, sys.Admin, hopeless, 3, systest.Is(vocab.Failed))
	for i, run := range attempts[1:] {
		before := attempts[i]
		waited := run.StartedAt.AsTime().Sub(before.FinishedAt.AsTime())
		if run.Attempt != before.Attempt+1 || !run.ScheduledFor.AsTime().Equal(before.ScheduledFor.AsTime()) || waited < time.Second<<i {
			t.Errorf("%v came %v after %v", run, waited, before)
		}
	}
	if bell := systest.AwaitBell(t, sys.Admin, 1); len(bell) != 1 || bell[0].AdditionalData["run_id"] != attempts[2].Id {
		t.Errorf("bell = %v", bell)
	}
}

func TestFailuresInARowPauseATask(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Handler: call("fail"), PauseAfterFailures: new(int32(2))})
	for i, step := range []struct{ handler, pause string }{{"fail", ""}, {"ok", ""}, {"fail", ""}, {"fail", vocab.PauseFailures}} {
		systest.Update(t, sys.Admin, task.Id, &pb.Task{Handler: call(step.handler)})
		systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id))
		if got := systest.Task(t, sys.Admin, task.Id).GetPauseReason(); got != step.pause {
			t.Errorf("after run %d: pause_reason %q", i, got)
		}
	}
}

func TestCancelEndsARunAndItsRetries(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Handler: call("wait"), Retry: &pb.Retry{MaxAttempts: 3}})
	running := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id), vocab.Running).Id
	for _, id := range []string{systest.RunNow(t, sys.Admin, task.Id), running} {
		if _, err := sys.Admin.Runs.CancelRun(t.Context(), &pb.CancelRunRequest{Id: id}); err != nil {
			t.Fatal(err)
		}
		if run := systest.AwaitRun(t, sys.Admin, id, vocab.Cancelled); (run.StartedAt != nil) != (id == running) {
			t.Errorf("run = %v", run)
		}
	}
	if runs := systest.Runs(t, sys.Admin, task.Id, nil); len(runs) != 2 {
		t.Errorf("runs = %v", runs)
	}
}

package dispatcher_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestMain(m *testing.M) { systest.Main(m) }

// gated starts a system whose model answers once release is called.
func gated(t *testing.T) (sys *systest.System, release func()) {
	t.Helper()
	gate := make(chan struct{})
	return systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "Done.", Hold: gate}
	}}), func() { close(gate) }
}

func open(t *testing.T) *systest.System {
	t.Helper()
	sys, release := gated(t)
	release()
	return sys
}

func prompt() *pb.Task { return &pb.Task{Prompt: new("go")} }

// rewind makes a task look as if nothing had dispatched it since first.
func rewind(t *testing.T, sys *systest.System, task *pb.Task, first time.Time) time.Time {
	t.Helper()
	servertest.Exec(t, sys.DatabaseURL, "UPDATE tasks SET next_run_at = $2, due_at = $2 WHERE id = $1", task.Id, first)
	systest.WakeDispatcher(t, sys)
	return first
}

// fireOnce saves a task of which exactly one slot is due, at once, and returns its ID.
func fireOnce(t *testing.T, sys *systest.System, owner *client.Client, task *pb.Task) string {
	t.Helper()
	task = systest.Create(t, owner, "@yearly", task)
	rewind(t, sys, task, task.NextRunAt.AsTime().AddDate(-1, 0, 0))
	return task.Id
}

func TestARunIsForItsSlotAndNeverEarly(t *testing.T) {
	t.Parallel()
	sys := open(t)
	task := systest.Create(t, sys.Admin, "*/2 * * * * *", prompt())
	systest.AwaitRuns(t, sys.Admin, task.Id, 2, systest.Is(vocab.Succeeded))
	runs := systest.Runs(t, sys.Admin, task.Id, nil)
	if !runs[0].ScheduledFor.AsTime().Equal(task.NextRunAt.AsTime()) {
		t.Errorf("the first row is for %v, want %v", runs[0].ScheduledFor.AsTime(), task.NextRunAt.AsTime())
	}
	for _, run := range runs {
		if run.TriggerSource != vocab.TriggerScheduled || run.QueuedAt.AsTime().Before(run.ScheduledFor.AsTime()) {
			t.Errorf("run = %v", run)
		}
	}
}

func TestAnOverdueTaskFiresOnce(t *testing.T) {
	t.Parallel()
	sys := open(t)
	task := systest.Create(t, sys.Admin, "@yearly", prompt())
	first := rewind(t, sys, task, task.NextRunAt.AsTime().AddDate(-4, 0, 0))

	ran := systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Succeeded))
	runs := systest.Runs(t, sys.Admin, task.Id, nil)
	if len(runs) != 2 || runs[0].GetSkipReason() != vocab.SkipMissed || runs[0].SlotCount != 3 || !runs[0].ScheduledFor.AsTime().Equal(first) {
		t.Errorf("runs = %v", runs)
	}
	if !ran[0].ScheduledFor.AsTime().Equal(first.AddDate(3, 0, 0)) {
		t.Errorf("the run is not for the latest slot: %v", ran[0])
	}
	if next := systest.Task(t, sys.Admin, task.Id).NextRunAt; !next.AsTime().Equal(task.NextRunAt.AsTime()) {
		t.Errorf("next_run_at = %v", next.AsTime())
	}
}

func TestSlotsAreSkippedBehindARunWhichAPauseLetsFinish(t *testing.T) {
	t.Parallel()
	sys, release := gated(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, prompt())
	running := systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Running))
	skipped := systest.AwaitRuns(t, sys.Admin, task.Id, 2, systest.Is(vocab.SkipPriorInFlight))
	if skipped[0].FinishedAt == nil || skipped[0].SessionId != nil {
		t.Errorf("skipped = %v", skipped[0])
	}
	if paused := systest.Update(t, sys.Admin, task.Id, &pb.Task{Status: vocab.TaskPaused}); paused.NextRunAt != nil {
		t.Errorf("paused = %v", paused)
	}
	release()
	systest.AwaitRun(t, sys.Admin, running[0].Id, vocab.Succeeded)
}

func TestSlotsAreSkippedWhileTheOwnerIsOff(t *testing.T) {
	t.Parallel()
	sys := open(t)
	c, user := sys.User(t, "owner")
	task := systest.Create(t, c, systest.EverySecond, prompt())
	enable := func(on bool) {
		if _, err := sys.Admin.Admin.UpdateUser(t.Context(), &pb.UpdateUserRequest{Id: user.Id, User: &pb.User{Enabled: &on}}); err != nil {
			t.Fatal(err)
		}
	}
	enable(false)
	skipped := systest.AwaitRuns(t, c, task.Id, 2, systest.Is(vocab.SkipOwnerDisabled))
	enable(true)
	systest.AwaitRuns(t, c, task.Id, 1, func(run *pb.Run) bool {
		return run.Status == vocab.Succeeded && run.ScheduledFor.AsTime().After(skipped[1].ScheduledFor.AsTime())
	})
}

func TestOneManualRunWaitsBehindARunningOne(t *testing.T) {
	t.Parallel()
	sys, release := gated(t)
	task := systest.Create(t, sys.Admin, systest.Distant, prompt())
	first := systest.RunNow(t, sys.Admin, task.Id)
	systest.AwaitRun(t, sys.Admin, first, vocab.Running)
	second := systest.RunNow(t, sys.Admin, task.Id)
	if third := systest.RunNow(t, sys.Admin, task.Id); second == first || third != second {
		t.Errorf("runs %s, %s, %s", first, second, third)
	}
	release()
	later := systest.AwaitRun(t, sys.Admin, second, vocab.Succeeded)
	if earlier := systest.AwaitRun(t, sys.Admin, first); later.StartedAt.AsTime().Before(earlier.FinishedAt.AsTime()) {
		t.Errorf("%v overlaps %v", later, earlier)
	}
	if after := systest.Task(t, sys.Admin, task.Id); !after.NextRunAt.AsTime().Equal(task.NextRunAt.AsTime()) {
		t.Errorf("run now moved next_run_at to %v", after.NextRunAt)
	}
}

func TestABrokenRowHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	sys := open(t)
	broken, sound := systest.Create(t, sys.Admin, "@yearly", prompt()), systest.Create(t, sys.Admin, systest.EverySecond, prompt())
	servertest.Exec(t, sys.DatabaseURL, "UPDATE task_revisions SET rules = jsonb_set(rules, '{Timezone}', to_jsonb('Gone/Zone'::text)) WHERE task_id = $1", broken.Id)
	rewind(t, sys, broken, broken.NextRunAt.AsTime().AddDate(-1, 0, 0))

	systest.AwaitBellFor(t, sys.Admin, vocab.NotifyPaused, "Gone/Zone")
	if reason := systest.Task(t, sys.Admin, broken.Id).GetPauseReason(); reason != vocab.PauseScheduleInvalid {
		t.Errorf("pause_reason = %q", reason)
	}
	systest.AwaitRuns(t, sys.Admin, sound.Id, 2, systest.Is(vocab.Succeeded))
}

func TestARunLeftByAnOutageDoesNotCostTheOverdueSlot(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{
		Model:     func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "Done."} },
		Configure: func(c *up.Config) { c.Dispatcher.SweepInterval = time.Hour },
	})
	task := systest.Create(t, sys.Admin, "@yearly", prompt())
	servertest.Exec(t, sys.DatabaseURL, `
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, lease_expires_at)
		SELECT gen_random_uuid(), id, 1, owner_id, 'RUNNING', 'MANUAL_RUN_NOW', now() FROM tasks WHERE id = $1`, task.Id)
	rewind(t, sys, task, task.NextRunAt.AsTime().AddDate(-1, 0, 0))

	runs := systest.AwaitRuns(t, sys.Admin, task.Id, 2, nil)
	if systest.AwaitRun(t, sys.Admin, runs[0].Id).GetErrorClass() != vocab.ClassStuck {
		t.Errorf("the run that was left: %v", runs[0])
	}
	systest.AwaitRun(t, sys.Admin, runs[1].Id, vocab.Succeeded)
}

func TestSwitchingOffStopsWorkThatWaits(t *testing.T) {
	t.Parallel()
	sys, release := gated(t)
	c, user := sys.User(t, "owner")
	task := systest.Create(t, c, systest.Distant, prompt())
	systest.AwaitRun(t, c, systest.RunNow(t, c, task.Id), vocab.Running)
	waiting := systest.RunNow(t, c, task.Id)
	if _, err := sys.Admin.Admin.UpdateUser(t.Context(), &pb.UpdateUserRequest{Id: user.Id, User: &pb.User{Enabled: new(false)}}); err != nil {
		t.Fatal(err)
	}
	release()
	if run := systest.AwaitRun(t, c, waiting); run.GetSkipReason() != vocab.SkipOwnerDisabled || run.StartedAt != nil {
		t.Errorf("run = %v", run)
	}
}

func TestAnOutcomeThatIsRejectedHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	sys := open(t)
	servertest.Exec(t, sys.DatabaseURL, "ALTER TABLE runs ADD CHECK (summary <> 'Done.')")
	if run := systest.RunOnce(t, sys.Admin, prompt()); run.GetErrorClass() != vocab.ClassExecutor {
		t.Errorf("run = %v", run)
	}
	if next := systest.RunOnce(t, sys.Admin, &pb.Task{Shell: &pb.Shell{Command: "echo Fine."}}); next.Status != vocab.Succeeded {
		t.Errorf("the next run = %v", next)
	}
}

package scheduling_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// Each case has two tasks that are treated alike, except that only one is written ahead.
func TestARunWrittenAheadChangesNothingThatCanBeSeen(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]struct {
		yearsLate int
		expired   bool
	}{"on time": {}, "late": {expired: true}, "three slots late": {yearsLate: 3, expired: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newField(t, outage.yearsLate)
			cases := []struct {
				name string
				act  func(uuid.UUID)
			}{
				{"left alone", func(uuid.UUID) {}},
				{"renamed", f.edit(func(task *pb.Task) { task.Name = "renamed" })},
				{"paused", f.edit(func(task *pb.Task) { task.Status = vocab.TaskPaused })},
				{"retimed", f.edit(func(task *pb.Task) { client.Cron("0 0 29 2 *").Apply(task) })},
				{"limited to one", f.edit(func(task *pb.Task) { task.MaxExecutions = new(int32(1)) })},
				{"run by hand", func(id uuid.UUID) { f.runNow(id) }},
				{"cleared", func(id uuid.UUID) { must(f.Scheduling.CancelWaitingRuns(t.Context(), f.who, id)) }},
				{"reset", func(id uuid.UUID) { must(f.Scheduling.ResetExecutions(t.Context(), f.who, id)) }},
				{"deleted", func(id uuid.UUID) { must(0, f.Scheduling.DeleteTask(t.Context(), f.who, id)) }},
			}
			var ahead []uuid.UUID
			for range cases {
				ahead = append(ahead, f.add(&pb.Task{})...)
			}
			f.writeAhead()
			if outage.expired {
				f.abandon()
			}
			var twins []uuid.UUID
			compare := func(when string, i int) {
				if got, want := f.seen(ahead[i]), f.seen(twins[i]); got != want {
					t.Errorf("%s, %s:\n%s\nwant\n%s", cases[i].name, when, got, want)
				}
			}
			for i, c := range cases {
				if twins = append(twins, f.add(&pb.Task{})...); !f.isAhead(ahead[i]) {
					t.Fatalf("%s was not written ahead", c.name)
				}
				compare("before", i)
				c.act(ahead[i])
				c.act(twins[i])
				compare("after", i)
			}
			if !outage.expired {
				f.arrive()
			}
			f.dispatch()
			for i := range cases {
				compare("once dispatched", i)
			}
			if left := servertest.Query[int](t, f.database, "SELECT count(*) FROM runs WHERE ahead"); left > 0 {
				t.Errorf("%d runs are still ahead", left)
			}
		})
	}
}

func TestTheRunOfALastSlotCanBeTakenBack(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	end := func() uuid.UUID {
		id := f.add(&pb.Task{EndAt: timestamppb.New(f.slot.AddDate(2, 0, 0))})[0]
		servertest.Exec(t, f.database, "UPDATE task_revisions SET rules = rules || jsonb_build_object('End', $2::timestamptz) WHERE task_id = $1", id, f.slot)
		return id
	}
	fired, withdrawn := end(), end()
	f.writeAhead()
	twin := end()
	compare := func(when string) {
		if a, b, want := f.seen(fired), f.seen(withdrawn), f.seen(twin); a != want || b != want {
			t.Errorf("%s:\n%s\nand\n%s\nwant\n%s", when, a, b, want)
		}
	}
	compare("ahead")
	must(f.Scheduling.CancelWaitingRuns(t.Context(), f.who, withdrawn))
	if !f.isAhead(fired) || f.isAhead(withdrawn) {
		t.Fatal("want one run ahead of the two")
	}
	compare("withdrawn")
	f.arrive()
	f.dispatch()
	compare("dispatched")
}

func TestOnlyAPlainRunIsWrittenAhead(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	tasks := f.add(&pb.Task{Scope: vocab.ScopeAllNode}, &pb.Task{Scope: vocab.ScopeMasterOnly}, &pb.Task{MaxExecutions: new(int32(1))}, &pb.Task{}, &pb.Task{})
	f.runNow(tasks[3])
	servertest.Exec(t, f.database, "UPDATE tasks SET exhausted_until = now() WHERE id = $1", tasks[4])
	f.writeAhead()
	if i := slices.IndexFunc(tasks, f.isAhead); i >= 0 {
		t.Errorf("task %d is written ahead", i)
	}
}

func TestATaskThatIsDueAgainBehindAStaleRunIsNotSkipped(t *testing.T) {
	t.Parallel()
	f := newField(t, 1)
	f.writeAhead()
	f.abandon()
	if offers := must(f.Dispatch.FireDue(t.Context(), time.Hour, 1000, func() {})).Queued; len(offers) != policy.SmallestBurst {
		t.Errorf("%d runs", len(offers))
	}
	if missed := servertest.Query[int](t, f.database, "SELECT count(*) FROM runs WHERE skip_reason = 'missed'"); missed != policy.SmallestBurst {
		t.Errorf("%d missed rows", missed)
	}
}

func TestANewQuotaTakesBackABatchThatIsBeingWritten(t *testing.T) {
	t.Parallel()
	f := newField(t, -1)
	burst := f.burst()
	waiters := func() int {
		return servertest.Query[int](t, f.database, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
	}
	// This stops the batch after it has looked for quotas, and before it commits.
	blocker := servertest.Stall(t, f.database, "LOCK runs IN SHARE MODE")
	var both sync.WaitGroup
	both.Go(func() { must(f.Dispatch.WriteAhead(t.Context(), burst, burst.Tasks)) })
	servertest.Await(t, "the batch to stop", func() bool { return waiters() == 1 })
	var set atomic.Bool
	both.Go(func() {
		f.setQuota(2)
		set.Store(true)
	})
	servertest.Await(t, "the quota to be set, or to wait", func() bool { return set.Load() || waiters() == 2 })
	must(0, blocker.Close(t.Context()))
	both.Wait()

	f.dispatch()
	if left := servertest.Query[int](t, f.database, "SELECT count(*) FROM runs WHERE ahead"); left > 0 {
		t.Errorf("%d runs will fire past the quota", left)
	}
}

func TestSpendingTheBudgetWithdrawsTheRun(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	task := f.add(&pb.Task{})[0]
	servertest.Exec(t, f.database, `UPDATE task_revisions SET spec = spec || '{"budget": {"monthly_usd": 1}}' WHERE task_id = $1`, task)
	f.writeAhead()
	// A follow-up is charged to the task, though it is not a run of it.
	session := must(f.Sessions.CreateSession(t.Context(), f.who, "chat", must(taskspec.ForTurn(&pb.Task{})), "Hello.", ""))
	run := servertest.Query[uuid.UUID](t, f.database, "SELECT id FROM runs WHERE session_id = $1", session.Id)
	claim := must(f.Claims.ClaimRuns(t.Context(), "node", time.Minute, []core.RunRef{{RunID: run, Generation: 1}}, 1))[0]
	turn := must(f.Sessions.OpenTurn(t.Context(), claim, nil))
	turn.TaskID = task
	must(0, f.Sessions.AppendEntries(t.Context(), turn, nil, &pb.Usage{CostUsd: new(2.0)}))

	f.dispatch()
	if seen := f.seen(task); !strings.Contains(seen, vocab.SkipBudgetExhausted) {
		t.Errorf("seen: %s", seen)
	}
}

func TestARunIsNotClaimedOrRelayedBeforeItsSlot(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	written := f.writeAhead()
	relay := func() []core.QueuedRun {
		f.dispatch()
		return must(f.Dispatch.TakeQueued(t.Context(), time.Hour, 1000))
	}
	early, waiting := must(f.Claims.ClaimRuns(t.Context(), "node", time.Minute, []core.RunRef{written[0].RunRef}, 1)), must(f.Dispatch.Depths(t.Context()))
	if relayed := relay(); len(early) > 0 || len(relayed) > 0 || waiting.Ready+waiting.Held > 0 {
		t.Errorf("%d claimed, %d relayed, and counted %+v", len(early), len(relayed), waiting)
	}

	// The dispatcher that wrote them has gone, and its memory with it.
	f.arrive()
	relayed := relay()
	if len(written) != policy.SmallestBurst || len(relayed) != len(written) || !written[0].Bulk {
		t.Fatalf("%d written, and %d relayed", len(written), len(relayed))
	}
	for _, run := range written {
		if !slices.Contains(relayed, run) {
			t.Errorf("%v was not relayed as it was written", run)
		}
	}
}

func TestANewQuotaHoldsRunsThatWereWrittenAhead(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	f.writeAhead()
	f.setQuota(2)
	if fired, released := f.dispatch(), must(f.Dispatch.ReleaseHeld(t.Context(), 1000)); len(fired) > 0 || released != 2 {
		t.Errorf("%d fired, and %d released", len(fired), released)
	}
}

func TestASlotThatIsSkippedAfterAllDoesNotCount(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	ahead, last := f.add(&pb.Task{MaxExecutions: new(int32(5))})[0], f.add(&pb.Task{MaxExecutions: new(int32(1))})[0]
	written := f.writeAhead()
	f.arrive()
	var skips []core.Completion
	for _, run := range append(written, f.dispatch()...) {
		skips = append(skips, core.Completion{RunRef: run.RunRef, Outcome: core.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipOwnerDisabled}})
	}
	must(0, f.Scheduling.FinishRuns(t.Context(), skips))
	for _, id := range []uuid.UUID{ahead, last} {
		if task := must(f.Listing.GetTask(t.Context(), f.who, id)); task.ExecutionCount != 0 || task.Status != vocab.TaskActive || task.NextRunAt == nil {
			t.Errorf("task = %v", task)
		}
	}
}

package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/calendar"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

var nine = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return nine.Add(time.Duration(n) * time.Minute) }

// due is a task on every minute, whose next slot is 09:00.
func due(t *testing.T, change func(*Due)) Due {
	t.Helper()
	task := Due{
		Rules:     Rules{Timing: Timing{Cron: "* * * * *"}, Route: RouteShell, Scope: vocab.ScopeAny, MaxInFlight: 1, CatchUp: vocab.CatchUpOnce},
		NextRunAt: nine, OwnerEnabled: true,
	}
	if change != nil {
		change(&task)
	}
	var err error
	if task.Timetable, err = task.Timing.Timetable(uuid.UUID{1}); err != nil {
		t.Fatal(err)
	}
	return task
}

func describe(entries []Entry) string {
	var rows []string
	for _, e := range entries {
		row := "run"
		switch {
		case e.SkipReason == vocab.SkipMissed:
			row = fmt.Sprint("missed×", e.Slots)
		case e.SkipReason != "":
			row = e.SkipReason
		case e.Held:
			row = "held"
		}
		if e.Node != "" {
			row += "@" + e.Node
		}
		if !e.Slot.IsZero() {
			row = e.Slot.Format("04 ") + row
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, ", ")
}

var nodes = []Node{{"other", []string{RoutePrompt}}, {"a", []string{RouteShell}}, {"b", []string{RouteShell}}}

func TestFire(t *testing.T) {
	catchUp := func(rule string, window time.Duration) func(*Due) {
		return func(d *Due) { d.CatchUp, d.CatchUpWindow = rule, window }
	}
	for name, tc := range map[string]struct {
		change func(*Due)
		late   time.Duration
		want   string
		next   time.Time
		pause  string
	}{
		"on time":      {want: "00 run", next: minute(1)},
		"overdue":      {late: 330 * time.Second, want: "00 missed×5, 05 run", next: minute(6)},
		"in flight":    {change: func(d *Due) { d.Loads = map[string]Load{"": {Unfinished: 1}} }, want: "00 prior_in_flight", next: minute(1)},
		"in doubt":     {change: func(d *Due) { d.Loads = map[string]Load{"": {Unfinished: 1, InDoubt: 1}} }, want: "00 held", next: minute(1)},
		"switched off": {change: func(d *Due) { d.OwnerEnabled = false }, want: "00 owner_craft_disabled", next: minute(1)},
		"parallel with room": {
			change: func(d *Due) { d.Parallel, d.MaxInFlight, d.Loads = true, 2, map[string]Load{"": {Unfinished: 1}} }, want: "00 run", next: minute(1),
		},
		"parallel and full": {
			change: func(d *Due) { d.Parallel, d.MaxInFlight, d.Loads = true, 2, map[string]Load{"": {Unfinished: 2}} }, want: "00 max_concurrency", next: minute(1),
		},
		"skip, in time":  {change: catchUp(vocab.CatchUpSkip, 10*time.Second), late: 10 * time.Second, want: "00 run", next: minute(1)},
		"skip, too late": {change: catchUp(vocab.CatchUpSkip, 10*time.Second), late: 150 * time.Second, want: "00 missed×3", next: minute(3)},
		"all, in a window": {
			change: catchUp(vocab.CatchUpAll, 2*time.Minute), late: 5 * time.Minute, want: "00 missed×3, 03 held, 04 held, 05 held", next: minute(6),
		},
		"all, up to max_executions": {
			change: func(d *Due) { catchUp(vocab.CatchUpAll, time.Hour)(d); d.MaxExecutions, d.Executions = 5, 3 },
			late:   3 * time.Minute, want: "00 held, 01 held, 02 missed×2", pause: vocab.PauseMaxExecutions,
		},
		"a skip is no execution": {
			change: func(d *Due) { d.MaxExecutions, d.Loads = 1, map[string]Load{"": {Unfinished: 1}} }, want: "00 prior_in_flight", next: minute(1),
		},
		"past the end": {change: func(d *Due) { d.End = minute(2) }, late: time.Hour, want: "00 missed×2, 02 run"},
		"master_only":  {change: func(d *Due) { d.Scope = vocab.ScopeMasterOnly }, want: "00 run@a, 00 not_primary@b", next: minute(1)},
		"all_node counts by node": {
			change: func(d *Due) { d.Scope, d.Loads = vocab.ScopeAllNode, map[string]Load{"a": {Unfinished: 1}} }, want: "00 prior_in_flight@a, 00 run@b", next: minute(1),
		},
		"no node has the route": {change: func(d *Due) { d.Scope, d.Route = vocab.ScopeAllNode, "handler/x:y" }, want: "00 run", next: minute(1)},
	} {
		got := Fire(due(t, tc.change), nodes, nine.Add(tc.late))
		if describe(got.Entries) != tc.want || !got.Next.Equal(tc.next) || got.PauseReason != tc.pause {
			t.Errorf("%s: got %q, next %v, pause %q; want %q, %v, %q", name, describe(got.Entries), got.Next, got.PauseReason, tc.want, tc.next, tc.pause)
		}
	}
}

func TestJitterIsStableAndLeavesSlotsAlone(t *testing.T) {
	jittered := func(d *Due) { d.Jitter = time.Hour }
	task := due(t, jittered)
	delay := task.Timetable.Delay
	other, _ := task.Timing.Timetable(uuid.UUID{2})
	if delay <= time.Minute || delay >= time.Hour || delay != due(t, jittered).Timetable.Delay || delay == other.Delay {
		t.Fatalf("delays %v and %v", delay, other.Delay)
	}
	if got := Fire(task, nil, nine.Add(delay)); describe(got.Entries) != "00 run" || !got.Next.Equal(minute(1)) {
		t.Errorf("got %+v", got)
	}
}

func TestAdmit(t *testing.T) {
	for whenBusy, want := range map[core.WhenBusy][2]string{
		core.Skip: {"run", "prior_in_flight"}, core.Merge: {"run", "held"}, core.Wait: {"run", "held"}, core.Queue: {"held", "held"},
	} {
		for unfinished, want := range want {
			if got := describe([]Entry{Rules{MaxInFlight: 1}.Admit(whenBusy, Place{}, Load{Unfinished: unfinished})}); got != want {
				t.Errorf("%v beside %d: got %q, want %q", whenBusy, unfinished, got, want)
			}
		}
	}
}

func TestRelease(t *testing.T) {
	two := Rules{MaxInFlight: 2}
	got := Release([]HeldRun{
		{ID: uuid.UUID{1}, Rules: two, Ahead: 1}, {ID: uuid.UUID{2}, Rules: two, Ahead: 2},
		{ID: uuid.UUID{3}, Rules: two, Quota: 3, TenantBusy: 2}, {ID: uuid.UUID{4}, Rules: two, Quota: 3, TenantBusy: 2},
	})
	if !slices.Equal(got, []uuid.UUID{{1}, {3}}) {
		t.Errorf("released %v", got)
	}
}

func TestAToolThatNoTableNamesNeedsApproval(t *testing.T) {
	if rule, _ := (ToolRules{}).Decide("launch_rocket", ""); rule != vocab.Ask {
		t.Errorf("got %s", rule)
	}
}

func TestRetry(t *testing.T) {
	rule := &pb.Retry{MaxAttempts: 5, BackoffSeconds: 10, MaxBackoffSeconds: 50}
	for retries, want := range []time.Duration{10, 20, 40, 50, 0} {
		if got, again := Retry(rule, Failure{Retries: retries, ErrorClass: vocab.ClassExitCode, Runnable: true}); got != want*time.Second || again != (want > 0) {
			t.Errorf("after %d retries: got %v, %t", retries, got, again)
		}
	}
	if _, again := Retry(nil, Failure{Retries: 0, ErrorClass: vocab.ClassExitCode, Runnable: true}); again {
		t.Error("retries are on by default")
	}
	if _, again := Retry(rule, Failure{Retries: 0, ErrorClass: vocab.ClassBlocked, Runnable: true}); again {
		t.Error("a refusal is retried")
	}
}

func TestSlotsThatWereNotToRunAreNotMissed(t *testing.T) {
	holiday, err := calendar.New(&pb.Calendar{Name: "holiday", Dates: []string{nine.Format(time.DateOnly)}})
	if err != nil {
		t.Fatal(err)
	}
	task := due(t, func(d *Due) { d.Excepted = calendar.Set{holiday} })
	if firing := Fire(task, nodes, nine.Add(time.Hour)); describe(firing.Entries) != "00 calendar, 00 calendar" || firing.Entries[0].Slots != 60 || len(firing.NotRun) > 0 {
		t.Errorf("within the holiday: %+v", firing)
	}
	if firing := Fire(task, nodes, nine.Add(16*time.Hour)); describe(firing.Entries) != "00 calendar, 00 missed×60, 00 run" || firing.NotRun[0].Slots != 60 {
		t.Errorf("an hour after it: %+v", firing)
	}
}

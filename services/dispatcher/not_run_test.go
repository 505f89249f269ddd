package dispatcher_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestAnOutageIsToldOnceToEachOwner(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	other, _ := sys.User(t, "other")
	var tasks []string
	for _, owner := range []*client.Client{sys.Admin, sys.Admin, other} {
		name := fmt.Sprint("backup ", len(tasks))
		tasks = append(tasks, systest.Create(t, owner, "@yearly", &pb.Task{Name: name, Handler: call("ok"), CatchUp: vocab.CatchUpSkip}).Id)
	}
	servertest.Exec(t, sys.DatabaseURL, `UPDATE tasks SET next_run_at = next_run_at - interval '2 years', due_at = due_at - interval '2 years' WHERE id::text = ANY($1)`, tasks)
	systest.WakeDispatcher(t, sys)

	mine, theirs := systest.AwaitBell(t, sys.Admin, 1), systest.AwaitBell(t, other, 1)
	if len(mine) != 1 || mine[0].NotifType != vocab.NotifyNotRun || !strings.HasPrefix(mine[0].Title, "2 scheduled tasks") ||
		!strings.Contains(mine[0].Description, "“backup 1”: 2 slots") || strings.Contains(mine[0].Description, "backup 2") {
		t.Errorf("bell = %v", mine)
	}
	if len(theirs) != 1 || theirs[0].AdditionalData["task_id"] != tasks[2] || !strings.Contains(theirs[0].Title, "backup 2") {
		t.Errorf("the other owner's bell = %v", theirs)
	}
}

func TestSlotsThatKeepBeingSkippedAreToldOnceAndListed(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	off, user := sys.User(t, "off")
	systest.Create(t, off, systest.EverySecond, &pb.Task{Handler: call("ok")})
	if _, err := sys.Admin.Admin.UpdateUser(t.Context(), &pb.UpdateUserRequest{Id: user.Id, User: &pb.User{Enabled: new(false)}}); err != nil {
		t.Fatal(err)
	}
	hung := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Handler: call("wait")}).Id
	const behind = "an earlier run had not finished"
	systest.AwaitBellFor(t, sys.Admin, vocab.NotifyNotRun, behind)
	systest.AwaitRuns(t, sys.Admin, hung, len(systest.Runs(t, sys.Admin, hung, nil))+2, nil)
	for owner, want := range map[*client.Client]string{sys.Admin: behind, off: "switched off"} {
		if bell := systest.AwaitBellFor(t, owner, vocab.NotifyNotRun, want); len(bell) != 1 {
			t.Errorf("bell = %v", bell)
		}
	}
	if servertest.Query[bool](t, sys.DatabaseURL, "SELECT EXISTS (SELECT FROM unreported_slots WHERE task_id = $1 AND reason = $2)", hung, vocab.SkipPriorInFlight) {
		t.Error("the streak is to be reported again")
	}

	report := auditOf(t, sys.Admin, &pb.AuditHistoryRequest{})
	i := slices.IndexFunc(report.Skipped, func(s *pb.AuditSkip) bool {
		return s.TaskId == hung && s.Reason == vocab.SkipPriorInFlight && s.Slots >= 2
	})
	if i < 0 || report.Summary.Records != 1 || report.Skipped[i].To.AsTime().Sub(report.Skipped[i].From.AsTime()) != time.Duration(report.Skipped[i].Slots-1)*time.Second {
		t.Errorf("report = %v", report)
	}
}

func TestARunThatWaitsForABusyExecutorIsLateAndNotStuck(t *testing.T) {
	t.Parallel()
	sys, release := withHandlers(t, func(c *up.Config) { c.Executor.Slots, c.Dispatcher.QueueTTL = 2, time.Second })
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Handler: call("wait"), Concurrency: vocab.Parallel, MaxConcurrency: new(int32(20))}).Id
	for range 20 {
		systest.RunNow(t, sys.Admin, task)
	}
	if bell := systest.AwaitBell(t, sys.Admin, 1); bell[0].NotifType != vocab.NotifyNotRun || !strings.HasSuffix(bell[0].Title, "is late") {
		t.Errorf("bell = %v", bell)
	}
	release()
	systest.AwaitRuns(t, sys.Admin, task, 20, systest.Is(vocab.Succeeded))
	if bell := systest.AwaitBell(t, sys.Admin, 1); len(bell) != 1 {
		t.Errorf("bell = %v", bell)
	}
}

package dispatcher_test

import (
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func auditOf(t *testing.T, c *client.Client, req *pb.AuditHistoryRequest) *pb.AuditReport {
	t.Helper()
	req.ExcludeBuiltIn = true
	report, err := c.Audit.AuditHistory(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// isAdmittedMiss holds for a slot that has a missed row, as when an edit overtakes it or the machine stalls for a second.
func isAdmittedMiss(f *pb.AuditFinding) bool { return f.Kind == "missed" && f.RunId != nil }

func TestNothingThatBelfryDoesOnPurposeIsAFinding(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	c := sys.Admin
	create := func(task *pb.Task) string { return systest.Create(t, c, systest.EverySecond, task).Id }
	edited, pruned := create(&pb.Task{Handler: call("ok")}), create(&pb.Task{Handler: call("ok"), Retention: &pb.Retention{Count: 1}})
	deleted, clock := create(&pb.Task{Handler: call("ok"), JitterSeconds: new(int32(3))}), create(&pb.Task{Handler: call("wait")})
	create(&pb.Task{Handler: call("fail"), Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 1}, PauseAfterFailures: new(int32(2))})
	create(&pb.Task{Handler: call("ok"), Scope: vocab.ScopeAllNode, MaxExecutions: new(int32(2))})
	create(&pb.Task{Handler: call("wait"), Concurrency: vocab.Parallel, MaxConcurrency: new(int32(2))})
	pass := func() { systest.AwaitRuns(t, c, clock, len(systest.Runs(t, c, clock, nil))+2, nil) }

	for _, changes := range []*pb.Task{
		{Status: vocab.TaskPaused}, {Status: vocab.TaskActive}, client.Cron("*/2 * * * * *").Apply(&pb.Task{Timezone: "Asia/Kolkata"}),
		{JitterSeconds: new(int32(2))},
	} {
		pass()
		systest.Update(t, c, edited, changes)
		systest.RunNow(t, c, edited)
	}
	if _, err := c.Tasks.DeleteTask(t.Context(), &pb.DeleteTaskRequest{Id: deleted}); err != nil {
		t.Fatal(err)
	}
	systest.RunOnce(t, c, &pb.Task{Handler: &pb.Handler{Ref: "host:cleanup-job-logs"}})
	pass()

	report := auditOf(t, c, &pb.AuditHistoryRequest{})
	report.Findings = slices.DeleteFunc(report.Findings, isAdmittedMiss)
	if len(report.Findings) > 0 || report.Summary.Slots < 25 || report.Summary.Excused < 5 || len(report.BlindSpots) != 2 {
		t.Errorf("report = %v", report)
	}
	if one := auditOf(t, c, &pb.AuditHistoryRequest{TaskId: pruned}); len(one.Tasks) != 1 || one.Tasks[0].Status == "verified" {
		t.Errorf("a task whose runs were deleted: %v", one)
	}
}

func TestTheAuditFindsDeletedAndDoubledRowsAndRings(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	owner, _ := sys.User(t, "owner")
	task := systest.Create(t, owner, systest.EverySecond, &pb.Task{Handler: call("ok"), MaxExecutions: new(int32(4))})
	runs := systest.AwaitRuns(t, owner, task.Id, 4, systest.Is(vocab.Succeeded))
	servertest.Exec(t, sys.DatabaseURL, "DELETE FROM runs WHERE id = $1", runs[0].Id)
	const copyRun = `
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, scheduled_for, attempt, started_at, finished_at)
		SELECT gen_random_uuid(), task_id, revision, owner_id, status, trigger_source, scheduled_for + $2::interval, 2, finished_at, finished_at
		FROM runs WHERE id = $1 RETURNING id::text`
	double := servertest.Query[string](t, sys.DatabaseURL, copyRun, runs[1].Id, "0")
	ghost := servertest.Query[string](t, sys.DatabaseURL, copyRun, runs[3].Id, "-1 hour")
	servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET finished_at = now() WHERE id = $1", runs[2].Id)

	found := map[string]string{}
	for _, f := range slices.DeleteFunc(auditOf(t, owner, &pb.AuditHistoryRequest{}).Findings, isAdmittedMiss) {
		found[f.Kind] += f.GetRunId()
		if f.Kind == "missed" && !f.ScheduledFor.AsTime().Equal(runs[0].ScheduledFor.AsTime()) {
			t.Errorf("finding = %v", f)
		}
	}
	if want := map[string]string{"missed": "", "duplicate": double, "ghost": ghost, "overlap": runs[3].Id}; fmt.Sprint(found) != fmt.Sprint(want) {
		t.Errorf("found %v, want %v", found, want)
	}
	if others := auditOf(t, sys.Admin, &pb.AuditHistoryRequest{}); len(others.Tasks) > 0 {
		t.Errorf("another user's audit: %v", others)
	}

	systest.RunOnce(t, sys.Admin, &pb.Task{Handler: &pb.Handler{Ref: "host:audit"}})
	if bell := systest.AwaitBellFor(t, owner, vocab.NotifyAudit, ""); bell[0].AdditionalData["task_id"] != task.Id {
		t.Errorf("bell = %v", bell)
	}
}

func TestAMissedStretchIsAFindingEvenIfItBeganBeforeTheWindow(t *testing.T) {
	t.Parallel()
	sys, _ := withHandlers(t)
	task := systest.Create(t, sys.Admin, "@yearly", &pb.Task{Handler: call("ok")})
	first := task.NextRunAt.AsTime().AddDate(-6, 0, 0)
	servertest.Exec(t, sys.DatabaseURL, "UPDATE schedule_spans SET began_at = $2 WHERE task_id = $1", task.Id, first.AddDate(0, 0, -1))
	rewind(t, sys, task, first)
	systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Succeeded))
	report := auditOf(t, sys.Admin, &pb.AuditHistoryRequest{From: timestamppb.New(first.AddDate(2, 0, 0))})
	if got := report.Summary; got.Slots != 4 || got.Excused != 0 || got.Missed != 3 || got.Records != 1 || report.Tasks[0].Status != "findings" {
		t.Errorf("report = %v", report)
	}
	row := systest.Runs(t, sys.Admin, task.Id, systest.Is(vocab.SkipMissed))[0]
	for _, f := range report.Findings {
		if f.Kind == "missed" && f.GetRunId() != row.Id {
			t.Errorf("finding = %v", f)
		}
	}
}

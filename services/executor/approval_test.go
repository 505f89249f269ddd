package executor_test

import (
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func asking() *pb.Task {
	return &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"shell": "ask"}}
}

// awaitAsk returns the approval that a run stops for.
func awaitAsk(t *testing.T, c *client.Client, run string) *pb.Approval {
	t.Helper()
	systest.AwaitRun(t, c, run, vocab.AwaitingApproval)
	list, err := c.Approvals.ListApprovals(t.Context(), &pb.ListApprovalsRequest{})
	for _, approval := range list.GetItems() {
		if approval.RunId == run {
			return approval
		}
	}
	t.Fatalf("no approval for run %s: %v, %v", run, list, err)
	return nil
}

func startAsking(t *testing.T, c *client.Client, task *pb.Task) *pb.Approval {
	t.Helper()
	return awaitAsk(t, c, systest.RunNow(t, c, systest.Create(t, c, systest.Distant, task).Id))
}

func decideAs(t *testing.T, c *client.Client, req *pb.DecideApprovalRequest) *pb.Approval {
	t.Helper()
	approval, err := c.Approvals.DecideApproval(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return approval
}

func approveOnce(t *testing.T, c *client.Client, approval *pb.Approval) {
	t.Helper()
	decideAs(t, c, &pb.DecideApprovalRequest{Id: approval.Id, Decision: vocab.Approved})
}

func TestARunWaitsWithoutASlotAndResumesAtTheCall(t *testing.T) {
	t.Parallel()
	const count = `{"command":"echo no", "command":"echo x >> tally; wc -l < tally"}`
	sys := systest.Start(t, systest.Options{
		Configure: func(c *up.Config) { c.Executor.Slots = 1 },
		Model:     thenEcho("write_file", `{"path":"tally","content":"before\n"}`, "shell", count, "shell", count),
	})
	user, _ := sys.User(t, "user")
	first := startAsking(t, user, asking())
	if want := "echo x >> tally; wc -l < tally"; first.Tool != "shell" || first.Input.AsMap()["command"] != want || first.InputJson != `{"command":"`+want+`"}` {
		t.Fatalf("approval = %v", first)
	}
	if hours := first.ExpiresAt.AsTime().Sub(first.CreatedAt.AsTime()).Hours(); hours != 24 {
		t.Errorf("it waits for %v hours", hours)
	}
	bell := systest.AwaitBell(t, user, 1)[0]
	if bell.NotifType != vocab.NotifyApproval || !strings.Contains(bell.Description, first.InputJson) || bell.AdditionalData["approval_id"] != first.Id {
		t.Errorf("bell = %v", bell)
	}

	if other := systest.RunOnce(t, user, prompt("go")); other.Status != vocab.Succeeded {
		t.Errorf("the slot was not freed: %v", other)
	}
	systest.Update(t, user, first.GetTaskId(), client.Cron(systest.EverySecond).Apply(&pb.Task{}))
	systest.AwaitRuns(t, user, first.GetTaskId(), 1, systest.Is(vocab.SkipPriorInFlight))
	systest.Update(t, user, first.GetTaskId(), &pb.Task{Status: vocab.TaskPaused})
	servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET started_at = started_at - interval '2 hours' WHERE id = $1", first.RunId)

	approveOnce(t, user, first)
	second := awaitAsk(t, user, first.RunId)
	if second.Id == first.Id {
		t.Fatal("one approval covered two calls")
	}
	approveOnce(t, user, second)
	run := systest.AwaitRun(t, user, first.RunId, vocab.Succeeded)
	if run.GetSummary() != "Got Wrote 7 bytes to tally.|2 |3" || run.Usage.ModelCalls != 2 {
		t.Errorf("run = %v", run)
	}
}

func TestARejectionIsToldToTheAgentAndStands(t *testing.T) {
	t.Parallel()
	shell := calls("shell", `{"command":"touch made"}`)
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if req.Step() < 2 {
			return shell
		}
		return modeltest.Response{Text: req.LastText()}
	}})
	approval := startAsking(t, sys.Admin, asking())
	decideAs(t, sys.Admin, &pb.DecideApprovalRequest{Id: approval.Id, Decision: "rejected", Reason: "Not on Fridays."})
	run := systest.AwaitRun(t, sys.Admin, approval.RunId, vocab.Failed)
	files, err := sys.Admin.Sessions.ListFiles(t.Context(), &pb.ListFilesRequest{SessionId: run.GetSessionId()})
	if run.GetErrorClass() != vocab.ClassBlocked || !strings.Contains(run.GetSummary(), "Not on Fridays.") || err != nil || len(files.Items) > 0 {
		t.Errorf("run = %v, files = %v, %v", run, files, err)
	}
}

func TestAGrantLastsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"echo hi"}`)})
	c := sys.Admin
	approval := startAsking(t, c, asking())
	task := approval.GetTaskId()
	grant := decideAs(t, c, &pb.DecideApprovalRequest{Id: approval.Id, Decision: vocab.Approved, Always: true}).GetGrantId()
	systest.AwaitRun(t, c, approval.RunId, vocab.Succeeded)
	systest.Update(t, c, task, &pb.Task{Prompt: new("An edit must not forget the grant.")})
	for range 2 {
		systest.AwaitRun(t, c, systest.RunNow(t, c, task), vocab.Succeeded, vocab.AwaitingApproval)
	}
	startAsking(t, c, asking())

	grants, _ := c.Approvals.ListGrants(t.Context(), &pb.ListGrantsRequest{TaskId: task})
	uses, _ := c.Approvals.ListApprovals(t.Context(), &pb.ListApprovalsRequest{Status: "ALL", GrantId: grant})
	if len(grants.Items) != 1 || grants.Items[0].UseCount != 2 || len(uses.Items) != 3 || uses.Items[0].GetDecidedBy() != vocab.ByGrant {
		t.Errorf("grants = %v, uses = %v", grants, uses)
	}
	if _, err := c.Approvals.RevokeGrant(t.Context(), &pb.RevokeGrantRequest{Id: grant}); err != nil {
		t.Fatal(err)
	}
	awaitAsk(t, c, systest.RunNow(t, c, task))
}

func TestAnAdminsDenyBeatsEvenAnApproval(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"echo ran"}`)})
	user, account := sys.User(t, "user")
	approval := startAsking(t, user, asking())
	deny := &pb.UpdateTenantRequest{Id: account.TenantId, Tenant: &pb.Tenant{ToolPolicy: map[string]string{"shell": vocab.Deny}}}
	if _, err := sys.Admin.Admin.UpdateTenant(t.Context(), deny); err != nil {
		t.Fatal(err)
	}
	decideAs(t, user, &pb.DecideApprovalRequest{Id: approval.Id, Decision: vocab.Approved, Always: true})
	for _, run := range []*pb.Run{
		systest.AwaitRun(t, user, approval.RunId),
		systest.RunOnce(t, user, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"shell": vocab.Always}}),
	} {
		if run.GetErrorClass() != vocab.ClassBlocked || strings.Contains(run.GetSummary(), "ran") {
			t.Errorf("run = %v", run)
		}
	}
}

func TestOneOfRacingDecisionsWins(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"echo ran"}`)})
	approval := startAsking(t, sys.Admin, asking())
	winners := make(chan string, 10)
	var racers sync.WaitGroup
	for i := range cap(winners) {
		racers.Go(func() {
			decided, err := sys.Admin.Approvals.DecideApproval(t.Context(), &pb.DecideApprovalRequest{Id: approval.Id, Decision: []string{vocab.Approved, vocab.Rejected}[i%2]})
			if err == nil {
				winners <- decided.Status
			} else if status.Code(err) != codes.FailedPrecondition {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if len(winners) != 1 {
		t.Fatalf("%d winners", len(winners))
	}
	if run := systest.AwaitRun(t, sys.Admin, approval.RunId); (run.GetSummary() == "Got ran") != (<-winners == vocab.Approved) {
		t.Errorf("run = %v", run)
	}
}

func TestAWaitEndsByExpiryOrCancel(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"true"}`)})
	c := sys.Admin
	cancelled := startAsking(t, c, asking())
	cancelRun(t, c, cancelled.RunId)
	impatient := asking()
	impatient.ApprovalTimeoutSeconds, impatient.Retry = new(int32(1)), &pb.Retry{MaxAttempts: 2}
	if run := systest.RunOnce(t, c, impatient); run.GetErrorClass() != vocab.ClassApprovalExpired {
		t.Errorf("run = %v", run)
	}

	all, _ := c.Approvals.ListApprovals(t.Context(), &pb.ListApprovalsRequest{Status: "all"})
	for i, want := range []string{vocab.Expired, vocab.Cancelled} {
		_, err := c.Approvals.DecideApproval(t.Context(), &pb.DecideApprovalRequest{Id: all.Items[i].Id, Decision: vocab.Approved})
		wantRefusal(t, err, codes.FailedPrecondition, want)
	}
	if waiting, err := c.Approvals.ListApprovals(t.Context(), &pb.ListApprovalsRequest{}); err != nil || len(waiting.Items) > 0 {
		t.Errorf("waiting = %v, %v", waiting, err)
	}
}

func TestWithNoSandboxOnlyOperatorsGetAShellAndOnlyOnAsk(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("shell", `{"command":"echo ran"}`), Configure: func(c *up.Config) { c.Executor.NoSandbox = true }})
	always := func() *pb.Task {
		return &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"shell": vocab.Always}}
	}
	user, _ := sys.User(t, "user")
	if run := systest.RunOnce(t, user, always()); run.GetErrorClass() != vocab.ClassBlocked {
		t.Errorf("a user's run: %v", run)
	}
	approval := startAsking(t, sys.Admin, always())
	_, err := sys.Admin.Approvals.DecideApproval(t.Context(), &pb.DecideApprovalRequest{Id: approval.Id, Decision: vocab.Approved, Always: true})
	wantRefusal(t, err, codes.InvalidArgument, "no sandbox")
	approveOnce(t, sys.Admin, approval)
	if run := systest.AwaitRun(t, sys.Admin, approval.RunId); run.GetSummary() != "Got ran" {
		t.Errorf("an operator's run: %v", run)
	}
}

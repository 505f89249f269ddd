package executor_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// asks reports whether a run stops for an approval, and ends it if so.
func asks(t *testing.T, sys *systest.System, id string) bool {
	t.Helper()
	if systest.AwaitRun(t, sys.Admin, id, vocab.AwaitingApproval, vocab.Succeeded, vocab.Failed).Status != vocab.AwaitingApproval {
		return false
	}
	cancelRun(t, sys.Admin, id)
	return true
}

func grant(t *testing.T, sys *systest.System, run, pattern string) *pb.Approval {
	t.Helper()
	approval := decideAs(t, sys.Admin, &pb.DecideApprovalRequest{Id: awaitAsk(t, sys.Admin, run).Id, Decision: vocab.Approved, Always: true, Pattern: pattern})
	systest.AwaitRun(t, sys.Admin, run, vocab.Succeeded)
	return approval
}

func wantAsks(t *testing.T, sys *systest.System, task string, want map[string]bool) {
	t.Helper()
	for text, want := range want {
		if got := asks(t, sys, startWith(t, sys, task, text)); got != want {
			t.Errorf("%s: asked = %t", text, got)
		}
	}
}

func TestAGrantCoversThePathAndTheAddressThatWereShown(t *testing.T) {
	t.Parallel()
	app, moved := startSite(t), startSite(t)
	sys := systest.Start(t, systest.Options{Model: requesting})
	r := rig{System: sys, integration: register(t, sys.Admin, &pb.Integration{Kind: "app", Name: "crm", Url: app.URL + "/v1"})}
	task := systest.Create(t, sys.Admin, systest.Distant, prompt("go")).Id
	if approval := grant(t, sys, startWith(t, sys, task, "POST notes?draft=1"), ""); approval.Subject != "/notes" {
		t.Errorf("approval = %v", approval)
	}
	grant(t, sys, startWith(t, sys, task, "POST /*"), "")
	wantAsks(t, sys, task, map[string]bool{"POST /notes": false, "POST /admin/wipe": true, "POST /notes/7": true, "PUT /notes": true})

	id := startWith(t, sys, task, "PUT /notes/7")
	_, err := sys.Admin.Approvals.DecideApproval(t.Context(), &pb.DecideApprovalRequest{Id: awaitAsk(t, sys.Admin, id).Id, Decision: vocab.Approved, Always: true, Pattern: "/admin/*"})
	wantRefusal(t, err, codes.InvalidArgument, "must fit the call's own path")
	grant(t, sys, id, "/notes/*")
	wantAsks(t, sys, task, map[string]bool{"PUT /notes/8/title": false, "PUT /notes-old/8": true})
	if grants, _ := sys.Admin.Approvals.ListGrants(t.Context(), &pb.ListGrantsRequest{}); len(grants.Items) != 3 || grants.Items[0].Pattern != "/notes/*" || grants.Items[2].Subject != "/notes" {
		t.Errorf("grants = %v", grants)
	}

	waiting := awaitAsk(t, sys.Admin, startWith(t, sys, task, "DELETE /notes"))
	if err := r.edit(t.Context(), &pb.Integration{Url: moved.URL}); err != nil {
		t.Fatal(err)
	}
	decideAs(t, sys.Admin, &pb.DecideApprovalRequest{Id: waiting.Id, Decision: vocab.Approved, Always: true})
	if !asks(t, sys, waiting.RunId) || !asks(t, sys, startWith(t, sys, task, "POST /notes")) || moved.take() != "" {
		t.Error("what was approved for the old address was allowed at the new one")
	}
}

func TestAGrantForACommandCoversNoOther(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: asCommand})
	task := systest.Create(t, sys.Admin, systest.Distant, asking()).Id
	grant(t, sys, startWith(t, sys, task, "ls *"), "")
	wantAsks(t, sys, task, map[string]bool{"ls *": false, "ls ; rm -r memory": true})
}

func TestAGrantFromAnInteractiveSessionCoversThatSessionOnly(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: requesting})
	register(t, sys.Admin, &pb.Integration{Kind: "app", Name: "crm", Url: startSite(t).URL})
	start := func() *pb.Session {
		session, err := sys.Admin.Sessions.CreateSession(t.Context(), &pb.CreateSessionRequest{Content: "POST /notes"})
		if err != nil {
			t.Fatal(err)
		}
		return session
	}
	first := start()
	grant(t, sys, first.GetTurnRunId(), "")
	if asks(t, sys, sendMessage(t, sys.Admin, first.Id, "POST /notes")) || !asks(t, sys, start().GetTurnRunId()) {
		t.Error("the grant does not cover its own session alone")
	}
	if grants, _ := sys.Admin.Approvals.ListGrants(t.Context(), &pb.ListGrantsRequest{}); len(grants.Items) != 1 || grants.Items[0].GetSessionId() != first.Id {
		t.Errorf("grants = %v", grants)
	}
}

func TestAPolicyCanNameAPathPattern(t *testing.T) {
	t.Parallel()
	app := startSite(t)
	sys := systest.Start(t, systest.Options{Model: requesting})
	register(t, sys.Admin, &pb.Integration{Kind: "app", Name: "crm", Url: app.URL})
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{
		"app:crm:GET": vocab.Always, "app:crm:post:/notes/*": vocab.Always, "app:crm:POST:/notes/*/publish": vocab.Ask, "app:crm:*:/admin/*": vocab.Deny,
	}}).Id
	wantAsks(t, sys, task, map[string]bool{"POST /notes/7": false, "POST /notes/7/Publish/": true, "POST /other": true})
	if got := app.take(); got != "POST /notes/7" {
		t.Errorf("requests = %s", got)
	}
	for _, request := range []string{"GET /admin/users", "POST /admin", "GET /ADMIN/users", "GET /%61dmin/users", "GET /admin;x//users"} {
		if run := runWith(t, sys, task, request); run.GetErrorClass() != vocab.ClassBlocked || app.take() != "" {
			t.Errorf("%s: %v", request, run)
		}
	}
	runWith(t, sys, task, "GET /go?to=/admin/users")
	if got := app.take(); strings.Contains(got, "admin") {
		t.Errorf("a redirect led to %s", got)
	}
	for _, target := range []string{"app:crm:POST:notes", "app:crm:POST:/a?b", "app:crm:*", "agent:a:fetch:/x"} {
		_, err := sys.Admin.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: task, Task: &pb.Task{ToolPolicy: map[string]string{target: vocab.Deny}}})
		wantRefusal(t, err, codes.InvalidArgument, "no call has the target")
	}
}

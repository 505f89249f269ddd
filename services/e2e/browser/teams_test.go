package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATeamIsMadeGivenATaskAndReadByAViewer(t *testing.T) {
	t.Parallel()
	// The task's page may refresh itself just as the task changes hands.
	p := signedIn(t, nil, 404)
	_, reader := p.User(t, "reader")
	p.visit("/settings/teams")
	p.click(id("add"), "New team")
	p.fill(field("name"), "Operations")
	p.click("dialog button", "Add")
	p.sees(id("team-switcher"), "Operations")
	p.inspect("teams")
	p.click("button", "Members")
	p.click("dialog "+id("add"), "New member")
	p.choose(field("user_id"), reader.Id)
	p.click("dialog form button", "Add")
	p.sees("dialog table", "reader")
	p.lacks("dialog [aria-busy]")
	p.inspect("team-members")
	teams, err := p.Admin.Teams.ListTeams(t.Context(), &pb.ListTeamsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	team := teams.Items[0].Id

	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Name: "Backup", Shell: &pb.Shell{Command: `echo kept >"$BELFRY_OUTPUT_DIR/report"; exit 3`}})
	p.visit("/tasks/" + task.Id)
	p.click(id("transfer-task"), "Transfer")
	p.sees("dialog", "New owner")
	p.inspect("transfer")
	p.click("dialog button", "Transfer")
	p.holds(id("team-switcher"), team)
	p.sees(".facts", "Operations")
	p.visit("/settings/everyone")
	p.sees("table", "The team Operations")
	p.inspect("tenant-tasks")

	asTeam, err := client.New(p.GRPC, p.AdminToken, client.WithTeam(team))
	if err != nil {
		t.Fatal(err)
	}
	defer asTeam.Close()
	run := systest.AwaitRun(t, asTeam, systest.RunNow(t, asTeam, task.Id), vocab.Failed)

	p.must("signing in as the viewer", `(token) => {
		const request = new XMLHttpRequest();
		request.open("POST", "/sign-in", false);
		request.setRequestHeader("Authorization", "Bearer " + token);
		request.send();
		return request.status === 204;
	}`, reader.GetToken())
	p.do(chromedp.Navigate(p.HTTP + "/craft/v1/overview"))
	p.sees(id("bell-count"), "1")
	p.sees(id("needs-you"), "Operations")
	p.inspect("team-overview")
	p.click(id("needs-you")+" a", "Backup")
	p.until(`(want) => location.pathname + location.search === want`, "/craft/v1/runs/"+run.Id+"?team="+team)
	p.until(`(team) => document.querySelector("a[download]")?.href.endsWith("/outputs/report?team=" + team)`, team)
	p.click("a.back", "Back to the task")
	p.sees(".facts", "Operations")
	p.sees(id("role"), "viewer")
	p.lacks(id("run-now") + ", " + id("edit-task") + ", " + id("transfer-task"))
	p.inspect("team-task-as-viewer")

	p.choose(id("team-switcher"), "")
	p.sees("main", "Schedule your first task")
	p.visit("/tasks?team=" + task.Id)
	p.sees("main", "a team that you are not in")
}

func TestTheApprovalsBadgeCountsEveryTeam(t *testing.T) {
	t.Parallel()
	p := signedIn(t, writer)
	team, err := p.Admin.Teams.CreateTeam(t.Context(), &pb.CreateTeamRequest{Name: "Ops"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Admin.Ownership.TransferTask(t.Context(), &pb.TransferTaskRequest{Id: p.waitingRun("Notes").GetTaskId(), TeamId: team.Id}); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.Navigate(p.HTTP + "/craft/v1/approvals"))
	p.sees(".top nav .badge", "1")
	p.sees("main", "Nothing is waiting here")
	p.inspect("approvals-elsewhere")
	p.click(id("approvals-elsewhere"), "1 call waiting for Ops")
	p.holds(id("team-switcher"), team.Id)
	p.sees("main", "wants to use")
}

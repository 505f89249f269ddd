package browser_test

import (
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATaskIsRolledBackAndRestored(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil, 404)
	task := systest.Create(t, p.Admin, "0 9 29 2 *", command("Backup", "cd /srv\ntar czf backup.tgz data"))
	systest.Update(t, p.Admin, task.Id, &pb.Task{TimeoutSeconds: 900, Shell: &pb.Shell{Command: "cd /srv\necho '<b>skipped</b>'"}})
	systest.AwaitRun(t, p.Admin, systest.RunNow(t, p.Admin, task.Id), "SUCCEEDED")
	p.visit("/tasks/" + task.Id)
	p.sees("tbody", "Run now (admin)")
	p.click(id("task-history"), "")
	p.sees(`[data-revision="2"] .added`, "<b>skipped</b>")
	p.sees(`[data-revision="2"] ins`, "900")
	p.click(`[data-revision="1"] button`, "Roll back")
	p.click("dialog button", "Roll back")
	p.sees(`[data-revision="3"]`, "Rolled back by admin")
	p.inspect("task-history")

	if _, err := p.Admin.Tasks.DeleteTask(t.Context(), &pb.DeleteTaskRequest{Id: task.Id}); err != nil {
		t.Fatal(err)
	}
	p.visit("/changes")
	p.sees("tbody", "Automatic")
	p.inspect("changes")
	p.follow("/tasks")
	p.click("main a", "Deleted tasks")
	p.sees(`[data-action="task.deleted"]`, "Backup")
	p.lacks(`[data-action="task.created"]`)
	p.click(`[data-action="task.deleted"] a`, "Backup")
	p.sees("h1", "Backup")
	p.inspect("task-deleted")
	p.click(id("restore-task"), "")
	p.sees(id("run-now"), "")
	if restored := systest.Task(t, p.Admin, task.Id); restored.TimeoutSeconds != 300 || restored.NextRunAt == nil {
		t.Errorf("got %v", restored)
	}
}

func TestAUserIsDeactivatedAndReactivated(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	ana, _ := p.User(t, "ana")
	task := systest.Create(t, ana, "0 9 29 2 *", &pb.Task{Name: "Digest", Prompt: new("Sum up.")})
	if _, err := ana.Tasks.CreateTrigger(t.Context(), &pb.CreateTriggerRequest{Id: task.Id}); err != nil {
		t.Fatal(err)
	}
	team, err := p.Admin.Teams.CreateTeam(t.Context(), &pb.CreateTeamRequest{Name: "Ops"})
	if err != nil {
		t.Fatal(err)
	}
	p.visit("/settings/users")
	p.click("tbody button", "Deactivate")
	p.sees(id("deactivation-preview"), "PausedDigest")
	p.choose(field("transfer_to_team_id"), team.Id)
	p.sees(id("deactivation-preview"), "Moved to OpsDigest")
	p.inspect("deactivate")
	p.click("dialog button", "Deactivate")
	p.sees("dialog", "ana is deactivated")
	p.sees("dialog", "Moved to OpsDigest")
	p.click("dialog button", "Close")
	p.sees("tbody .chip", "Deactivated")
	p.inspect("users-deactivated")
	p.click("tbody button", "Reactivate")
	p.click("dialog button", "Reactivate")
	p.sees("tbody button", "Deactivate")
}

func TestALeavingAdminsTokensForOthersCanBeKept(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	admin, err := p.Admin.Admin.CreateUser(t.Context(), &pb.CreateUserRequest{Name: "ana", Role: "admin"})
	if err != nil {
		t.Fatal(err)
	}
	me, err := p.Admin.Account.GetMe(t.Context(), &pb.GetMeRequest{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Client(t, admin.GetToken()).Account.CreateToken(t.Context(), &pb.CreateTokenRequest{UserId: me.Id, Name: "deploys"}); err != nil {
		t.Fatal(err)
	}
	p.visit("/settings/users")
	p.click("tbody button", "Deactivate")
	p.sees(id("deactivation-preview"), "revokedadmin: deploys")
	p.click("dialog label", "Keep the tokens")
	p.sees(id("deactivation-preview"), "which still workadmin: deploys")
	p.inspect("deactivate-keeping-tokens")
	p.click("dialog button", "Deactivate")
	p.sees("dialog", "ana is deactivated")
	p.sees("dialog", "which still workadmin: deploys")
}

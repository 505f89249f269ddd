package api_test

import (
	"path"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

func userPath(user actor) string { return "/api/admin/users/" + user.id }

func TestDeactivationEndsEveryWayIn(t *testing.T) {
	t.Parallel()
	s := start(t)
	admin, ana := s.operator, s.operator.addUser("ana", "user")
	team := admin.post("/api/teams", object{"name": "ops"}).ok().text("id")
	inTeam := func(who actor, method, path string, body any) answer {
		return who.call(method, path, body, vocab.TeamHeader, team)
	}
	admin.call("PUT", "/api/teams/"+team+"/members/"+ana.id, object{"role": "editor"}).ok()
	teamTrigger := func(who actor, name string) string {
		return inTeam(who, "POST", tasksPath+"/"+inTeam(ana, "POST", tasksPath, task(object{"name": name})).ok().text("id")+"/trigger", nil).ok().text("path")
	}
	own, snoozed := ana.addTask(object{"name": "Backup"}), ana.addTask(object{"name": "Snoozed", "paused_until": "2099-01-01T00:00:00Z"})
	ana.addTask(object{"name": "Idle", "status": "PAUSED"})
	known, others := []string{ana.post(own+"/trigger", nil).ok().text("path"), teamTrigger(ana, "Hers")}, teamTrigger(admin, "Theirs")
	run := "/api/build/runs/" + ana.post(own+"/run-now", nil).ok().text("run_id")
	signIn, err := pb.NewSignInServiceClient(ana.client().Conn()).SignIn(t.Context(), &pb.SignInRequest{})
	if err != nil {
		t.Fatal(err)
	}
	tokens := []string{ana.token, ana.post("/api/tokens", object{}).ok().text("token"), signIn.Token}

	want := object{
		"revoked_tokens": 3, "paused_tasks.0.name": "Backup", "paused_tasks.1.name": "Snoozed", "paused_tasks.2": nil,
		"ended_triggers.2": nil, "left_teams.0.name": "ops", "transferred_tasks": []any{}, "user.effectively_enabled": false,
	}
	admin.post(userPath(ana)+"/deactivate", object{"dry_run": true}).has(want)
	admin.post(userPath(ana)+"/deactivate", object{"transfer_to_team_id": noID}).refused(404, "no such team")
	ana.get(own).has(object{"status": "ACTIVE", "has_trigger": true})

	admin.post(userPath(ana)+"/deactivate", nil).has(want)
	ended := func() {
		t.Helper()
		for _, token := range tokens {
			ana.with(token).get("/api/me").is(401)
		}
		for _, trigger := range known {
			ana.with("").post(trigger, nil).refused(404, "no such trigger")
		}
	}
	ended()
	if got := ana.with("").post(others, nil); got.status >= 300 {
		t.Errorf("another member's trigger: %d %s", got.status, got.body)
	}
	admin.post("/api/tokens", object{"user_id": ana.id}).refused(409, "deactivated")
	admin.call("PUT", "/api/teams/"+team+"/members/"+ana.id, object{"role": "viewer"}).refused(409, "deactivated")
	admin.get(changesPath + "?action=user.deactivated").has(object{"items.0.actor_name": "admin", "items.0.fields.1.after": "Backup, Snoozed"})

	// This stands for a token that a call under way made just too late to be revoked.
	servertest.Exec(t, s.database, "UPDATE tokens SET revoked_at = NULL")
	ended()

	admin.post(userPath(ana)+"/reactivate", nil).has(object{"deactivated_at": nil, "effectively_enabled": true})
	ended()
	ana = ana.with(admin.post("/api/tokens", object{"user_id": ana.id}).ok().text("token"))
	ana.get(snoozed).has(object{"status": "PAUSED", "paused_until": nil})
	ana.get(run).has(object{"status": "CANCELLED"})
	ana.get(changesOf(own) + "&action=task.paused").has(object{"items.0.actor_name": "admin"})
	ana.patch(own, object{"status": "ACTIVE"}).ok()
	inTeam(ana, "GET", tasksPath, nil).is(404)
}

func TestALeaversTasksMoveToATeam(t *testing.T) {
	t.Parallel()
	admin := start(t, withKey("a")).operator
	ana := admin.addUser("ana", "admin")
	team := admin.post("/api/teams", object{"name": "ops"}).ok().text("id")
	ana.call("PUT", "/api/build/secrets/deploy", object{"value": "x"}).ok()
	backup := ana.addTask(shell, object{"name": "Backup"})
	ana.addTask(object{"name": "Report", "after": []object{{"task_id": path.Base(backup)}}})
	needy := ana.addTask(object{"name": "Deploy", "prompt": nil, "shell": object{"command": "true", "secrets": object{"KEY": "deploy"}}})
	trigger := ana.post(backup+"/trigger", nil).ok().text("path")

	admin.post(userPath(ana)+"/deactivate", object{"transfer_to_team_id": team}).has(object{
		"team.name": "ops", "transferred_tasks.0.name": "Backup", "transferred_tasks.1.name": "Report", "transferred_tasks.2.missing.0.name": "deploy",
		"paused_tasks.0.name": "Deploy", "paused_tasks.1": nil, "ended_triggers.0.name": "Backup",
	})
	admin.with("").post(trigger, nil).refused(404, "no such trigger")
	admin.call("GET", backup, nil, vocab.TeamHeader, team).has(object{"status": "ACTIVE"})
	admin.call("GET", needy, nil, vocab.TeamHeader, team).has(object{"status": "PAUSED"})
	admin.call("GET", changesOf(backup), nil, vocab.TeamHeader, team).lists("actor_name", "admin", "admin", "ana", "ana")
}

func TestTasksThatWerePausedCanBeMovedLater(t *testing.T) {
	t.Parallel()
	admin := start(t).operator
	ana := admin.addUser("ana", "user")
	task := ana.addTask()
	admin.post(userPath(ana)+"/deactivate", nil).ok()
	team := admin.post("/api/teams", object{"name": "ops"}).ok().text("id")
	admin.post(userPath(ana)+"/deactivate", object{"transfer_to_team_id": team}).has(object{"transferred_tasks.0.name": "Digest", "revoked_tokens": 0})
	admin.call("PATCH", task, object{"status": "ACTIVE"}, vocab.TeamHeader, team).ok()
	admin.get(changesPath+"?action=user.deactivated").lists("subject_name", "ana")
}

func TestADeactivatedAdminCountsAsNone(t *testing.T) {
	t.Parallel()
	s := start(t)
	first, second := s.operator, s.operator.addUser("second", "admin")
	first.id = first.get("/api/me").text("id")
	second.post(userPath(second)+"/deactivate", nil).refused(409, "yourself")
	second.post(userPath(first)+"/deactivate", nil).ok()
	second.patch(userPath(second), object{"role": "user"}).refused(409, "only admin")

	// The one admin who is left keeps the power to switch themselves on again.
	second.patch(userPath(second), object{"enabled": false}).ok()
	second.patch(userPath(second), object{"enabled": true}).ok()

	st, err := stores.Open(t.Context(), s.database, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	defer st.DB.Close()
	if operator, err := st.Accounts.EnsureOperator(t.Context(), nil); err != nil || operator.String() != second.id {
		t.Errorf("the sign-in link would be for %s (%v)", operator, err)
	}
}

func TestDeactivationEndsOpenStreams(t *testing.T) {
	t.Parallel()
	admin := start(t).operator
	ana := admin.addUser("ana", "user")
	session := ana.post("/api/build/sessions", object{"content": "Hello"}).ok().text("id")
	watching, err := ana.client().Sessions.StreamSession(t.Context(), &pb.StreamSessionRequest{SessionId: session})
	if err == nil {
		_, err = watching.Recv()
	}
	if err != nil {
		t.Fatal(err)
	}
	// One of two applies is refused, which shows that the other has been let in.
	var applies []pb.TaskService_ApplyTasksClient
	ended := make(chan error, 2)
	for range 2 {
		apply, err := ana.client().Tasks.ApplyTasks(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		applies = append(applies, apply)
		go func() { ended <- apply.RecvMsg(&pb.ApplyTasksResponse{}) }()
	}
	if err := <-ended; status.Code(err) != codes.FailedPrecondition {
		t.Fatal(err)
	}

	admin.post(userPath(ana)+"/deactivate", nil).ok()
	for _, apply := range applies {
		_ = apply.CloseSend()
	}
	if err := <-ended; status.Code(err) != codes.Unauthenticated {
		t.Errorf("the apply ended with %v", err)
	}
	for err == nil {
		_, err = watching.Recv()
	}
	if status.Code(err) != codes.Unauthenticated {
		t.Errorf("the session's stream ended with %v", err)
	}
}

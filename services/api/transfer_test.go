package api_test

import (
	"path"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATransferTakesTheHistoryAndSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(r modeltest.Request) modeltest.Response {
		if r.Step() == 0 {
			return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path": "a", "content": "b"}`}}}
		}
		return finish
	}})
	c := newCrew(operatorOf(t, sys))
	alone := c.editor.in("")
	equip := func(who actor, channelName string) (channel string) {
		who.setSecret("hook", "x").ok()
		who.call("PUT", "/api/build/calendars/holidays", object{"dates": []string{"2020-01-01"}}).ok()
		who.call("PUT", "/api/build/skills/house-style", object{"content": "x"}).ok()
		return who.post("/api/channels", object{"name": channelName, "kind": "slack", "destination": "http://127.0.0.1:0"}).ok().text("id")
	}
	task := alone.addTask(object{
		"prompt": "Write in the house-style.", "tool_policy": object{"write_file": "ASK"}, "except_calendars": []string{"holidays"},
		"notify": object{"channel_ids": []string{equip(alone, "alerts")}}, "trigger": object{"signature": "github", "secret": "hook"},
		"group_id": alone.post("/api/build/groups", object{"name": "Reports"}).ok().text("id"),
	})
	run := alone.runToEnd(task, vocab.AwaitingApproval)

	toTeam := object{"team_id": c.id}
	alone.post(task+"/transfer", toTeam).refused(409, "Ops lacks the secret “hook”, the calendar “holidays”, the skill “house-style”, the channel “alerts”")
	alone.post(task+"/transfer", object{"team_id": c.id, "dry_run": true}).has(object{"tasks.0.missing.0": object{"kind": "secret", "name": "hook"}, "tasks.0.paused": true})
	alone.get(task).has(object{"status": "ACTIVE", "revision": 1})

	channel := equip(c.editor, "Alerts")
	alone.post(task+"/transfer", toTeam).has(object{"owner.name": "Ops", "tasks.0.missing": []any{}, "tasks.0.paused": false})
	for _, moved := range []string{task, task + "/revisions/1", "/api/build/runs/" + run.Id, "/api/build/sessions/" + run.GetSessionId()} {
		alone.get(moved).is(404)
		c.viewer.get(moved).ok()
	}
	c.viewer.get(task).has(object{"status": "ACTIVE", "notify.channel_ids": []string{channel}, "group_id": c.viewer.get("/api/build/groups").text("items.0.id")})
	c.viewer.get("/api/changes?task_id="+path.Base(task)).lists("action", "task.transferred", "task.updated", "task.created")
	alone.get("/api/build/approvals").lists("id")
	c.responder.post("/api/build/approvals/"+c.responder.get("/api/build/approvals").text("items.0.id")+"/decision", object{"decision": "APPROVED"}).ok()
	systest.AwaitRun(t, c.viewer.client(), run.Id, vocab.Succeeded)

	c.editor.post(task+"/transfer", object{"user_id": c.viewer.id, "force": true}).has(object{"tasks.0.paused": true, "tasks.0.missing.3.name": "Alerts"})
	c.viewer.in("").get(task).has(object{"status": "PAUSED", "notify.channel_ids": []any{}})
}

func TestARunUnderWayFollowsItsTask(t *testing.T) {
	t.Parallel()
	asked, moved := make(chan struct{}, 1), make(chan struct{})
	sys := systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response {
		asked <- struct{}{}
		return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path": "a", "content": "b"}`}}, Hold: moved}
	}})
	c := newCrew(operatorOf(t, sys))
	alone := c.editor.in("")
	task := alone.addTask(object{"tool_policy": object{"write_file": "ASK"}})
	run := alone.post(task+"/run-now", object{}).ok().text("run_id")
	systest.Await(t, "the model to be asked", func() bool { return len(asked) > 0 })
	alone.post(task+"/transfer", object{"team_id": c.id}).ok()
	close(moved)
	systest.AwaitRun(t, c.viewer.client(), run, vocab.AwaitingApproval)
	c.viewer.get("/api/build/approvals").lists("run_id", run)
	systest.AwaitBell(t, c.responder.client(), 1)
}

func TestWhoMayBeGivenATask(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := newCrew(s.operator)
	giver, taker := c.responder.in(""), c.viewer.in("")
	foreigner, _ := s.operator.addTenant("other")
	task := giver.addTask()
	transfer := task + "/transfer"
	giver.post(transfer, object{}).refused(422, "team_id or user_id")
	giver.post(transfer, object{"team_id": c.id}).refused(403, "only an editor")
	giver.post(transfer, object{"team_id": s.operator.addTeam("Closed", nil)}).refused(404, "team")
	giver.post(transfer, object{"user_id": c.id}).refused(404, "user")
	giver.post(transfer, object{"user_id": foreigner.id}).refused(404, "user")
	giver.post(transfer, object{"user_id": "00000000-0000-0000-0000-000000000002"}).refused(404, "user")
	giver.post(transfer, object{"user_id": giver.id}).refused(409, "already")

	// Nothing that the giver set up may run with the taker's secrets until the taker says so.
	trigger := giver.post(task+"/trigger", object{}).ok().text("path")
	run := giver.post(task+"/run-now", object{}).ok().text("run_id")
	giver.post(transfer, object{"user_id": taker.id}).refused(409, "has not ended")
	giver.post("/api/build/runs/"+run+"/cancel", object{}).ok()
	giver.post(transfer, object{"user_id": taker.id}).has(object{"tasks.0.paused": true})
	taker.get(task).has(object{"status": "PAUSED", "has_trigger": false})
	giver.post(trigger, "").is(404)

	command := s.operator.addTask(shell)
	s.operator.post(command+"/transfer", object{"user_id": taker.id}).refused(409, "the right to run commands")
	follower := s.operator.addTask(following(command))
	s.operator.post(command+"/transfer", object{"team_id": c.id}).refused(409, "1 other task")
	s.operator.post(follower+"/transfer", object{"team_id": c.id, "with_chain": true}).ok()
	c.viewer.get(tasksPath).lists("id", path.Base(follower), path.Base(command))
}

func TestAnAdminSeesAndStopsAnyTask(t *testing.T) {
	t.Parallel()
	s := start(t)
	admin, _ := s.operator.addTenant("other")
	user := admin.addUser("user", "user")
	task := user.addTask()
	run := user.post(task+"/run-now", object{}).ok().text("run_id")
	stop := "/api/admin/tasks/" + path.Base(task) + "/stop"

	s.operator.get("/api/admin/tasks").lists("id")
	s.operator.post(stop, object{}).refused(404, "task")
	admin.get(task).is(404)
	admin.get("/api/admin/tasks").has(object{"items.0.name": "Digest", "items.0.owner.name": "user", "items.0.unfinished_runs": 1})
	admin.post(stop, object{}).has(object{"status": "PAUSED", "unfinished_runs": 0})
	user.get("/api/build/runs/" + run).has(object{"status": "CANCELLED"})
	user.get("/api/changes?action=task.stopped").lists("actor_name", "admin")
}

func TestAPluginsValuesMoveUnlessAnotherTaskSharesThem(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := newCrew(s.operator)
	s.operator.installPlugin(`{"name": "p", "version": "1", "handlers": [{"name": "h"}]}`, emptyModule).ok()
	servertest.Exec(t, s.database, "INSERT INTO handlers (ref, plugin, description, operators_only) VALUES ('p:h', 'p', '', false) ON CONFLICT (ref) DO UPDATE SET available = true")
	servertest.Exec(t, s.database, "INSERT INTO plugin_values VALUES ('p', $1, 'cursor', '7')", c.operator.id)
	handler := object{"prompt": nil, "handler": object{"ref": "p:h"}}
	transfer, other := s.operator.addTask(handler)+"/transfer", s.operator.addTask(handler)
	s.operator.post(transfer, object{"team_id": c.id}).refused(409, "the plugin data “p”")
	s.operator.delete(other).is(204)
	for _, want := range []string{c.operator.id, c.id} {
		s.operator.post(transfer, object{"team_id": c.id, "dry_run": want != c.id}).has(object{"tasks.0.missing": []any{}})
		if owner := servertest.Query[string](t, s.database, "SELECT owner_id::text FROM plugin_values"); owner != want {
			t.Errorf("the values are those of %s, not %s", owner, want)
		}
	}
}

func TestATaskThatReportsToTheDefaultsNeedsADefault(t *testing.T) {
	t.Parallel()
	c := newCrew(operatorOf(t, systest.Start(t, systest.Options{})))
	alone := c.editor.in("")
	addDefault := func(who actor, name string) {
		who.post("/api/channels", object{"name": name, "kind": "slack", "destination": "http://127.0.0.1:0", "default": true}).ok()
	}
	addDefault(alone, "mine")
	task := alone.addTask()
	alone.post(task+"/transfer", object{"team_id": c.id}).refused(409, "lacks a default channel")
	addDefault(c.editor, "ours")
	alone.post(task+"/transfer", object{"team_id": c.id}).has(object{"tasks.0.paused": false})
}

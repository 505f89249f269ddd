package api_test

import (
	"path"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

// addTrigger returns the path of a new trigger URL.
func (a actor) addTrigger(task string) string { return a.post(task+"/trigger", nil).ok().text("path") }

func following(task string) object {
	return object{"after": []object{{"task_id": path.Base(task), "name": "before"}}}
}

func TestAFormerEditorCanStartNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	c, anyone := newCrew(s.operator), s.operator.with("")
	own, others := c.editor.in("").addTrigger(c.editor.in("").addTask()), c.operator.addTrigger(c.editor.addTask())
	for _, end := range []func(){
		func() { s.operator.call("PUT", c.memberPath(c.editor), object{"role": responder}).ok() },
		func() { s.operator.delete(c.memberPath(c.editor)).is(204) },
	} {
		s.operator.call("PUT", c.memberPath(c.editor), object{"role": editor}).ok()
		task := c.editor.addTask()
		trigger := c.editor.addTrigger(task)
		converted := c.editor.addTask()
		c.editor.addTrigger(converted)
		reporting := c.editor.patch(converted, object{"prompt": nil, "monitor": object{"grace_seconds": 60}}).ok().text("ping_path")
		followed, starting := c.editor.addMonitor("@manual", 60)
		c.editor.addTask(following(followed))
		s.operator.call("PUT", c.memberPath(c.editor), object{"role": editor}).ok()
		anyone.post(trigger, nil).ok()

		end()
		anyone.post(trigger, nil).is(404)
		anyone.get(starting).is(404)
		anyone.get(reporting).ok()
		c.viewer.get(task).has(object{"has_trigger": false})
		c.viewer.get(changesOf(task)).has(object{"items.0.action": "trigger.deleted", "items.0.actor_name": "admin"})
		c.responder.patch(followed, object{"status": "PAUSED"}).has(object{"ping_path": nil})
		anyone.get(c.operator.post(followed+"/ping-path", nil).ok().text("ping_path")).ok()
	}
	anyone.post(own, nil).ok()
	anyone.post(others, nil).ok()
}

func TestATriggerMovesOnlyWithItsMaker(t *testing.T) {
	t.Parallel()
	s := start(t)
	c, anyone := newCrew(s.operator), s.operator.with("")
	elsewhere := s.operator.addTeam("Elsewhere", map[string]actor{editor: c.operator})
	for maker, stays := range map[*actor]bool{&c.operator: true, &c.editor: false} {
		task := c.editor.addTask()
		trigger := maker.addTrigger(task)
		c.operator.post(task+"/transfer", object{"team_id": elsewhere}).has(object{"tasks.0.trigger_ended": !stays})
		if got := anyone.post(trigger, nil); (got.status != 404) != stays {
			t.Errorf("the trigger should stay: %t, and answers %d", stays, got.status)
		}
	}
}

func TestWhatAnEditorPreparedDoesNotReachACommand(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	c, anyone := newCrew(s.operator), s.operator.with("")
	reads := object{"command": "true", "secrets": object{"URL": "db"}}
	command := object{"prompt": nil, "shell": reads}
	c.editor.setSecret("db", "theirs").ok()
	c.operator.post(tasksPath, task(command)).refused(409, "an operator must set it again")
	c.operator.post(tasksPath, task(object{"inputs": []object{{"name": "in", "shell": reads}}})).refused(409, "an operator must set it again")
	s.operator.setSecret("db", "mine").ok()
	transfer := s.operator.addTask(command) + "/transfer"
	s.operator.post(transfer, object{"team_id": c.id}).refused(409, "the operator-set secret “db”")
	c.operator.setSecret("db", "ours").ok()
	s.operator.post(transfer, object{"team_id": c.id}).ok()

	root := c.editor.addTask(object{"params": []object{{"name": "free", "default": "a"}}})
	trigger := c.editor.addTrigger(root)
	c.operator.addTask(shell, following(root))
	anyone.post(trigger+"?free=b", nil).refused(403, "an operator must make its URL again")
	anyone.post(c.operator.addTrigger(root), nil).ok()
}

func TestTheTokensThatAnAdminMadeForOthersEndWithThem(t *testing.T) {
	t.Parallel()
	first := start(t).operator
	leaver, careful := first.addUser("leaver", "admin"), first.addUser("careful", "admin")
	bo, heir, spared := leaver.addUser("bo", "user"), leaver.addUser("heir", "admin"), careful.addUser("spared", "user")
	own := bo.limited(object{})
	minted := first.with(leaver.post("/api/tokens", object{"user_id": careful.id, "name": "spare"}).ok().text("token"))

	heir.post(userPath(leaver)+"/deactivate", nil).has(object{
		"issued_tokens.0.user_name": "bo", "issued_tokens.0.revoked": true, "issued_tokens.1.name": "spare",
		"issued_tokens.2.user_name": "heir", "issued_tokens.2.revoked": false, "issued_tokens.3": nil,
	})
	bo.get("/api/me").is(401)
	minted.get("/api/me").is(401)
	own.get("/api/me").ok()

	heir.post(userPath(careful)+"/deactivate", object{"keep_issued_tokens": true}).has(object{"issued_tokens.0.revoked": false})
	heir.post(userPath(careful)+"/deactivate", nil).has(object{"issued_tokens.0.revoked": false})
	spared.get("/api/me").ok()
}

func TestALoginLastsOnlyWhileTheProviderVouches(t *testing.T) {
	t.Parallel()
	s := start(t)
	st, err := stores.Open(t.Context(), s.database, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	defer st.DB.Close()
	arrive := func(admitted, admin bool) actor {
		token, err := st.Accounts.SignInAs(t.Context(), core.FirstTenant, accounts.Arrival{
			Identity: accounts.Identity{Issuer: "https://id.example.org", Subject: "1"}, Name: "ana", Admitted: admitted, Admin: admin,
		})
		if (err == nil) != admitted {
			t.Fatalf("admitted: %t, and the sign-in gives %v", admitted, err)
		}
		return s.operator.with(token)
	}
	login, err := arrive(true, true).trade("")
	if err != nil {
		t.Fatal(err)
	}
	login.get("/api/me").has(object{"role": "admin"})
	servertest.Exec(t, s.database, "UPDATE identities SET vouched_until = vouched_until - interval '24 hours'")
	login.get("/api/me").is(401)
	arrive(true, false)
	login.get("/api/me").has(object{"role": "user"})
	arrive(false, false)
	login.get("/api/me").is(401)
}

func TestAPingURLThatStartsAChainMovesOnlyWithItsMaker(t *testing.T) {
	t.Parallel()
	s := start(t)
	c, anyone := newCrew(s.operator), s.operator.with("")
	followed, starting := c.editor.addMonitor("@manual", 60)
	c.editor.addTask(following(followed))
	lone := c.editor.addTask()
	dormant := c.editor.addTrigger(lone)
	reporting := c.editor.patch(lone, object{"prompt": nil, "monitor": object{"grace_seconds": 60}}).ok().text("ping_path")
	away := object{"user_id": c.viewer.id, "with_chain": true}
	c.operator.post(followed+"/transfer", away).has(object{"tasks.0.trigger_ended": true})
	c.operator.post(lone+"/transfer", away).has(object{"tasks.0.trigger_ended": false})
	anyone.get(starting).is(404)
	anyone.get(reporting).ok()
	anyone.post(dormant, nil).is(404)
}

package api_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

const changesPath = "/api/changes"

func changesOf(task string) string { return changesPath + "?task_id=" + path.Base(task) }

func TestATasksChangesAreRecordedWithTheirActors(t *testing.T) {
	t.Parallel()
	ana := start(t).operator.addUser("ana", "user")
	task := ana.addTask()
	ana.patch(task, object{"prompt": "Sum up the week."}).ok()
	ana.patch(task, object{"prompt": "Sum up the week."}).ok()
	ana.patch(task, object{"prompt": ""}).is(422)
	ana.patch(task, object{"status": "PAUSED"}).ok()
	ana.patch(task, object{"status": "ACTIVE"}).ok()
	ana.post(task+"/trigger", nil).ok()
	run := "/api/build/runs/" + ana.post(task+"/run-now", nil).ok().text("run_id")
	ana.get(run).has(object{"started_by": "ana", "started_by_id": ana.id})
	ana.post(run+"/cancel", nil).ok()
	ana.post(run+"/cancel", nil).ok()
	ana.delete(task).is(204)

	list := ana.get(changesOf(task))
	list.lists("action", "task.deleted", "run.cancelled", "trigger.created", "task.resumed", "task.paused", "task.updated", "task.created")
	list.has(object{
		"items.5.actor_name": "ana", "items.5.actor_id": ana.id, "items.5.automatic": false, "items.5.revision": 2, "items.5.subject_name": "Digest",
		"items.5.fields.0.field": "prompt", "items.5.fields.0.before": "Sum up the day.", "items.5.fields.0.after": "Sum up the week.",
	})
	first := ana.get(changesOf(task) + "&limit=5")
	ana.get(changesOf(task)+"&cursor="+first.text("next_cursor")).lists("action", "task.updated", "task.created")
	ana.get(changesPath+"?action=task.paused&actor=ANA&subject=digest").lists("action", "task.paused")
	ana.get(changesPath+"?action=task&since="+list.text("items.3.at")).lists("action", "task.deleted", "task.resumed")
	ana.get(changesPath+"?actor=admin").lists("action", "user.created")
	ana.get(changesPath+"?action=tusk").refused(422, "must start with one of task")
	ana.get(changesPath+"?action=task.eaten").refused(422, "one of created")
	ana.get(changesPath+"?since=today").refused(422, "RFC 3339")
	ana.get(changesPath+"?task_id=x").refused(422, "task_id")
}

func TestAChangeThatCannotBeRecordedIsNotMade(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	task := s.operator.addTask()
	servertest.Exec(t, s.database, "ALTER TABLE changes ADD CHECK (false) NOT VALID")
	for _, attempt := range []answer{
		s.operator.patch(task, object{"name": "Other"}), s.operator.call("PUT", "/api/build/secrets/a", object{"value": "b"}),
		s.operator.patch("/api/admin/settings", object{"enabled": false}),
	} {
		if attempt.status < 400 {
			t.Errorf("%s: got %d", attempt.request, attempt.status)
		}
	}
	s.operator.get(task).has(object{"name": "Digest"})
	s.operator.get("/api/build/secrets").lists("name")
	s.operator.get("/api/admin/settings").has(object{"enabled": true})
}

func TestEachReadsOnlyTheChangesThatAreTheirs(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	admin, _ := operator.addTenant("acme")
	ana, ben := admin.addUser("ana", "user"), admin.addUser("ben", "user")
	team := admin.post("/api/teams", object{"name": "ops"}).ok().text("id")
	admin.call("PUT", "/api/teams/"+team+"/members/"+ben.id, object{"role": "viewer"}).ok()
	admin.call("POST", tasksPath, task(object{"name": "Shared"}), vocab.TeamHeader, team).ok()
	private := ana.addTask()
	operator.patch("/api/admin/settings", object{"shell_enabled": false}).ok()

	ana.get(changesPath).lists("action", "task.created", "user.created")
	ben.get(changesPath).lists("action", "member.added", "user.created")
	ben.call("GET", changesPath, nil, vocab.TeamHeader, team).lists("action", "task.created", "member.added", "member.added", "team.created")
	admin.get(changesPath).lists("action", "member.added", "member.added", "team.created", "user.created", "user.created", "user.created", "tenant.created")
	operator.get(changesPath).lists("action", "settings.updated", "tenant.created", "user.created")
	for _, other := range []actor{ben, admin, operator} {
		other.get(changesOf(private)).lists("action")
	}
}

func TestNoCredentialIsRecorded(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	admin := operatorOf(t, sys)
	for _, secret := range []string{"hunter2-first", "hunter2-second"} {
		admin.call("PUT", "/api/build/secrets/deploy", object{"value": secret}).ok()
	}
	channel := admin.post("/api/channels", object{"name": "hook", "kind": "webhook", "destination": "http://127.0.0.1:0/hunter2"}).ok()
	admin.patch("/api/channels/"+channel.text("id"), object{"destination": "http://127.0.0.1:0/hunter2-new"}).ok()
	server := admin.post(integrationsPath, object{"kind": "mcp", "name": "docs", "url": "https://mcp.example/?k=hunter2", "credential": "Bearer hunter2"}).ok()
	admin.patch(integrationsPath+"/"+server.text("id"), object{"url": "https://mcp.example/?k=hunter22", "credential": "Bearer hunter22"}).ok()
	admin.post(integrationsPath, object{"kind": "mcp", "name": "local", "command": []string{"server", "--token", "hunter2"}, "env": object{"A": "hunter2"}}).ok()
	task := admin.addTask(shell)
	admin.patch(task, object{"shell": object{"command": "curl -H 'X-Api-Key: hunter2' https://ana:hunter2@a.example/?q=hunter2", "env": object{"API_TOKEN": "hunter2"}}}).ok()
	secrets := []string{
		"hunter2", channel.text("secret"), admin.addUser("ana", "user").token,
		admin.post("/api/tokens", object{"name": "ci"}).ok().text("token"), path.Base(admin.post(task+"/trigger", nil).ok().text("path")),
	}

	stored := servertest.Query[string](t, sys.DatabaseURL, "SELECT string_agg(c::text, '\n') FROM changes c") + admin.get(task+"/revisions").ok().body
	for _, secret := range secrets {
		if strings.Contains(stored, secret) {
			t.Errorf("%q is in %s", secret, stored)
		}
	}
	for action, field := range map[string]string{"secret.updated": "value", "channel.updated": "destination", "integration.updated": "credential"} {
		admin.get(changesPath + "?action=" + action).has(object{"items.0.fields.0.field": field, "items.0.fields.0.hidden": true})
	}
}

func TestWhatBelfryDoesByItselfSaysSo(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	admin := operatorOf(t, sys)
	monitor := admin.post(tasksPath, task(object{"prompt": nil, "monitor": object{}, "pause_after_failures": 1})).ok()
	admin.with("").post(monitor.text("ping_path")+"/fail", nil).ok()
	limited := admin.addTask(shell, cron(systest.EverySecond), object{"max_executions": 1})
	for task, reason := range map[string]string{
		limited: "max_executions", tasksPath + "/" + monitor.text("id"): "consecutive_failures",
		admin.addTask(cron(systest.EverySecond), object{"prompt": nil, "shell": object{"command": "false"}, "pause_after_failures": 1}): "consecutive_failures",
	} {
		systest.Await(t, "the pause", func() bool { return admin.get(task).text("status") == "PAUSED" })
		admin.get(changesOf(task)).has(object{
			"items.0.action": "task.paused", "items.0.automatic": true, "items.0.actor_name": "Belfry", "items.0.actor_id": nil,
			"items.0.fields.0.field": "pause_reason", "items.0.fields.0.after": reason,
		})
	}
	admin.get(limited + "/runs").has(object{"items.0.trigger_source": "SCHEDULED", "items.0.started_by": nil})
}

func TestADecisionSaysWhoMadeItAndAnExpiryThatNobodyDid(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	ana := operatorOf(t, sys).addUser("ana", "user")
	ask := func(timeout string) (task, approval string) {
		task = ana.addTask()
		run := servertest.Query[string](t, sys.DatabaseURL, `
			INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, ready_at)
			VALUES (gen_random_uuid(), $1, 1, $2, 'AWAITING_APPROVAL', 'MANUAL_RUN_NOW', now()) RETURNING id::text`, path.Base(task), ana.id)
		session := addSession(t, sys.DatabaseURL, ana, run, "Digest")
		servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET session_id = $1 WHERE id = $2", session, run)
		return task, servertest.Query[string](t, sys.DatabaseURL, `
			INSERT INTO approvals (id, owner_id, run_id, session_id, call_id, tool, target, subject, input, can_always, expires_at)
			VALUES (gen_random_uuid(), $1, $2, $3, 'c', 'shell', 'shell', 'curl -u ana:hunter2 x', '{}', true, now() + $4::interval) RETURNING id::text`,
			ana.id, run, session, timeout)
	}
	ignored, _ := ask("-1 second")
	decided, approval := ask("1 day")
	ana.post("/api/build/approvals/"+approval+"/decision", object{"decision": "APPROVED", "reason": "only on staging"}).refused(422, "reason")
	ana.post("/api/build/approvals/"+approval+"/decision", object{"decision": "APPROVED", "always": true}).has(object{"decided_by_name": "ana"})
	ana.get(changesOf(decided)).has(object{
		"items.0.action": "approval.approved", "items.0.actor_name": "ana", "items.0.subject_id": approval, "items.0.fields.1.after": "curl -u ana:*** x",
		"items.1.action": "grant.created",
	})
	systest.Await(t, "the expiry", func() bool { return ana.get(changesOf(ignored)).text("items.0.action") == "approval.expired" })
	ana.get(changesOf(ignored)).has(object{"items.0.automatic": true})
}

func TestOldChangesAreDeletedButForThoseThatMadeARevision(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	admin := operatorOf(t, sys)
	task := admin.addTask()
	admin.patch(task, object{"status": "PAUSED"}).ok()
	servertest.Exec(t, sys.DatabaseURL, "UPDATE changes SET at = at - interval '2 days'")
	admin.patch(task, object{"status": "ACTIVE"}).ok()
	servertest.Exec(t, sys.DatabaseURL, "UPDATE changes SET at = at - interval '729 days'")
	var chores []string
	systest.Await(t, "the maintenance task", func() bool { chores = admin.get(tasksPath + "?q=expire-records").column("id"); return len(chores) > 0 })
	systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, chores[0]), vocab.Succeeded)
	admin.get(changesOf(task)).lists("action", "task.resumed", "task.created")
}

func TestRevisionsAndRollback(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	ana := s.operator.addUser("ana", "user")
	group := ana.post("/api/build/groups", object{"name": "Reports"}).ok().text("id")
	task := ana.addTask()
	ana.patch(task, object{"prompt": "Other.", "description": "New", "group_id": group, "status": "PAUSED", "editor_mode": "advanced", "editor_payload": object{"cron": "0 8 * * *"}}).ok()

	ana.post(task+"/rollback", object{"revision": 1, "expected_revision": 1}).refused(409, "at revision 2")
	ana.post(task+"/rollback", object{"revision": 9}).refused(404, "revision")
	ana.post(task+"/rollback", object{}).refused(422, "revision")
	back := object{"revision": 3, "prompt": "Sum up the day.", "description": nil, "cron_expression": "0 9 29 2 *", "group_id": group, "status": "PAUSED"}
	for range 2 {
		ana.post(task+"/rollback", object{"revision": 1, "expected_revision": 2}).has(back)
	}
	ana.get(changesOf(task)).lists("action", "task.rolled_back", "task.updated", "task.created")

	// The first revision stands for one that is older than the record.
	servertest.Exec(t, s.database, "DELETE FROM changes WHERE revision = 1")
	page := ana.get(task + "/revisions?limit=2").has(object{
		"items.0.revision": 3, "items.0.action": "task.rolled_back", "items.0.actor_name": "ana", "items.1.revision": 2,
		"items.0.fields.0.field": "description", "items.0.fields.0.before": "New", "items.0.fields.0.after": nil,
	})
	ana.get(task + "/revisions?cursor=" + page.text("next_cursor")).has(object{"items.0.revision": 1, "items.0.actor_name": "", "items.1": nil})
}

func TestARollbackKeepsAnIntervalsSlotsAndOutlivesAChannel(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	ana := operatorOf(t, sys)
	addChannel := func(name string) string {
		return ana.post("/api/channels", object{"name": name, "kind": "slack", "destination": "http://127.0.0.1:0"}).ok().text("id")
	}
	old, kept := addChannel("old"), addChannel("kept")
	task := ana.addTask(object{"editor_mode": "interval", "editor_payload": object{"unit": "days", "every": 3, "time_of_day": "7:30"}, "notify": object{"channel_ids": []string{old}}})
	const anchored = "@every 3d from 2020-01-01T07:30"
	servertest.Exec(t, sys.DatabaseURL, "UPDATE task_revisions SET rules = rules || jsonb_build_object('Cron', $2::text) WHERE task_id = $1", path.Base(task), anchored)
	ana.patch(task, object{"editor_mode": "advanced", "editor_payload": object{"cron": "0 8 * * *"}, "notify": object{"channel_ids": []string{kept}}}).ok()
	ana.delete("/api/channels/" + old).is(204)

	back := ana.post(task+"/rollback", object{"revision": 1}).has(object{"cron_expression": anchored, "notify.channel_ids": []string{kept}})
	ana.delete(task).is(204)
	ana.delete("/api/channels/" + kept).is(204)
	for _, answer := range []answer{back, ana.post(task+"/restore", nil).ok()} {
		if !strings.Contains(encode(t, answer.at("warnings")), "channel") {
			t.Errorf("got %s", answer.body)
		}
	}
}

func TestARollbackMeetsTheChecksOfAnEdit(t *testing.T) {
	t.Parallel()
	operator := start(t, withKey("a")).operator
	ana := operator.addUser("ana", "admin")
	ana.call("PUT", "/api/build/secrets/deploy", object{"value": "x"}).ok()
	command := ana.addTask(object{"prompt": nil, "shell": object{"command": "true", "secrets": object{"KEY": "deploy"}}})
	ana.patch(command, object{"shell": nil, "prompt": "Harmless."}).ok()
	ana.delete("/api/build/secrets/deploy").is(204)
	ana.post(command+"/rollback", object{"revision": 1}).refused(422, `no secret named "deploy"`)
	deleted := ana.addTask(shell)
	ana.delete(deleted).is(204)

	operator.patch("/api/admin/users/"+ana.id, object{"role": "user"}).ok()
	ana.post(command+"/rollback", object{"revision": 1}).refused(403, "only an operator")
	ana.post(deleted+"/restore", nil).refused(403, "only an operator")
	ana.get(deleted).is(404)
}

func TestRestore(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	ana := s.operator.addUser("ana", "user")
	ana.call("PUT", "/api/build/calendars/holidays", object{"dates": []string{"2020-01-01"}}).ok()
	first := ana.addTask(object{"except_calendars": []string{"holidays"}})
	second := ana.addTask(object{"after": []object{{"task_id": path.Base(first)}}, "status": "PAUSED"})
	trigger := ana.post(first+"/trigger", nil).ok().text("path")
	ana.post(first+"/restore", nil).refused(409, "not deleted")
	ana.delete(second).is(204)
	ana.delete(first).is(204)
	ana.delete("/api/build/calendars/holidays").is(204)

	ana.post(second+"/restore", nil).refused(422, "you have no task")
	restored := ana.post(first+"/restore", nil).has(object{"status": "ACTIVE", "revision": 1, "has_trigger": false})
	if warnings := encode(t, restored.at("warnings")); restored.text("next_run_at") == "" || !strings.Contains(warnings, "no calendar named") {
		t.Errorf("got %s", restored.body)
	}
	ana.with("").post(trigger, nil).refused(404, "no such trigger")
	ana.post(second+"/restore", nil).has(object{"status": "PAUSED"})
	ana.delete(first).refused(409, "is used by")
	if actions := ana.get(changesOf(first)).column("action"); !slices.Equal(actions[:2], []string{"task.restored", "task.deleted"}) {
		t.Errorf("got %q", actions)
	}

	ana.delete(second).is(204)
	s.operator.patch("/api/admin/tenants/"+ana.get("/api/me").text("tenant_id"), object{"max_tasks": 1}).ok()
	ana.post(second+"/restore", nil).is(429)
}

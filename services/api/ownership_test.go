package api_test

import (
	"cmp"
	"path"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

const viewer, responder, editor = "viewer", "responder", "editor"

// An outcome is the status for a user of the owner's tenant, for an admin of it, and for another tenant's admin.
// A call that can be about a team's things also has the role that it needs there.
type outcome struct {
	role                      string
	peer, admin, foreignAdmin int
}

// own is for a call that works on whatever the caller has, and private for one that names something of the owner's.
func own(role string) outcome     { return outcome{role, 200, 200, 200} }
func private(role string) outcome { return outcome{role, 404, 404, 404} }

var (
	open         = outcome{"", 200, 200, 200}
	personal     = outcome{"", 404, 404, 404}
	adminsOnly   = outcome{"", 403, 200, 200}
	ownTenant    = outcome{"", 403, 200, 404}
	operatorOnly = outcome{"", 403, 200, 403}
	secretsOnly  = outcome{"", 401, 401, 401}
)

type ownershipCase struct {
	method  string
	request object
	want    outcome
}

// ownershipCases gives the owner, or the team that they act in, one of everything, each with the word "confidential" in it.
// Their order lets the owner make every call at the end.
func ownershipCases(t *testing.T, database string, admin, owner actor) []ownershipCase {
	ownerID := cmp.Or(owner.team, owner.id)
	group := owner.post("/api/build/groups", object{"name": "confidential"}).ok().text("id")
	id := path.Base(owner.addTask(object{"name": "confidential", "group_id": group, "status": "PAUSED"}))
	token := owner.post("/api/tokens", object{"name": "spare"}).ok().text("id")
	tenant := owner.get("/api/me").text("tenant_id")
	run := servertest.Query[string](t, database, `
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, ready_at)
		VALUES (gen_random_uuid(), $1, 1, $2, 'AWAITING_APPROVAL', 'MANUAL_RUN_NOW', now()) RETURNING id::text`, id, ownerID)
	servertest.Exec(t, database, "INSERT INTO run_logs VALUES ($1, 0, 'stdout', 'confidential')", run)
	servertest.Exec(t, database, "INSERT INTO run_outputs VALUES ($1, 'file', 'confidential')", run)
	for _, name := range []string{"confidential", "shared-name"} {
		owner.call("PUT", "/api/build/secrets/"+name, object{"value": "confidential"}).ok()
	}
	session := addSession(t, database, owner, run, "confidential")
	notification := servertest.Query[string](t, database, `
		INSERT INTO notifications (user_id, type, title, description, task_id, created_at)
		VALUES ($1, 'scheduled_task_failed', 'confidential', '', $2, now()) RETURNING id::text`, owner.id, id)

	servertest.Exec(t, database, "INSERT INTO session_files VALUES ($1, 'file', 'confidential', 'file')", session)
	// A decision resumes its run, so it gets a run of its own.
	asking := servertest.Query[string](t, database, `
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, ready_at)
		VALUES (gen_random_uuid(), $1, 1, $2, 'AWAITING_APPROVAL', 'MANUAL_RUN_NOW', now()) RETURNING id::text`, id, ownerID)
	approval := servertest.Query[string](t, database, `
		INSERT INTO approvals (id, owner_id, run_id, session_id, call_id, tool, target, input, can_always, expires_at)
		VALUES (gen_random_uuid(), $1, $2, $3, 'c', 'shell', 'shell', '{"command":"confidential"}', true, now() + interval '1 day') RETURNING id::text`, ownerID, asking, session)
	grant := servertest.Query[string](t, database,
		"INSERT INTO grants (id, owner_id, task_id, target) VALUES (gen_random_uuid(), $1, $2, 'shell') RETURNING id::text", ownerID, id)
	channel := owner.post("/api/channels", object{"name": "confidential", "kind": "slack", "destination": "http://127.0.0.1:0/confidential"}).ok().text("id")
	chat := owner.post("/api/build/sessions", object{"name": "confidential"}).ok().text("id")
	owner.call("PUT", "/api/build/skills/confidential", object{"content": "confidential"}).ok()
	integration := servertest.Query[string](t, database, `
		INSERT INTO integrations (id, tenant_id, kind, name, disabled, spec)
		VALUES (gen_random_uuid(), $1, 'app', 'a', false, '{"kind":"app","name":"a","url":"https://a.example"}') RETURNING id::text`, tenant)

	owner.call("PUT", "/api/build/calendars/confidential", object{"dates": []string{"2020-01-01"}}).ok()
	monitor := path.Base(owner.addTask(object{"name": "confidential", "prompt": nil, "monitor": object{}, "status": "PAUSED"}))

	deleted := owner.addTask(object{"name": "confidential"})
	owner.delete(deleted).is(204)
	bystander := admin.addUser("bystander", "user")
	spareTeam, spareTask := admin.addTeam("spare", nil), path.Base(bystander.addTask())

	return []ownershipCase{
		{"CreateTeam", object{"name": "another"}, adminsOnly},
		{"ListTeams", object{}, open},
		{"GetTeam", object{"id": spareTeam}, outcome{"", 404, 200, 404}},
		{"UpdateTeam", object{"id": spareTeam, "team": object{"name": "renamed"}}, ownTenant},
		{"SetMember", object{"team_id": spareTeam, "user_id": bystander.id, "role": viewer}, ownTenant},
		{"RemoveMember", object{"team_id": spareTeam, "user_id": bystander.id}, ownTenant},
		{"DeleteTeam", object{"id": spareTeam}, ownTenant},
		{"ListTenantTasks", object{}, adminsOnly},
		{"StopTask", object{"id": spareTask}, ownTenant},
		{"TransferTask", object{"id": monitor, "user_id": bystander.id, "dry_run": true}, private(editor)},
		{"ListChanges", object{}, own(viewer)},
		{"ListTaskRevisions", object{"id": id}, private(viewer)},
		{"RestoreTask", object{"id": path.Base(deleted)}, private(editor)},
		{"SetCalendar", object{"name": "mine"}, own(editor)},
		{"ListCalendars", object{}, own(viewer)},
		{"GetCalendar", object{"name": "confidential"}, private(viewer)},
		{"DeleteCalendar", object{"name": "confidential"}, private(editor)},
		{"ReplacePingPath", object{"id": monitor}, private(editor)},
		{"ListApprovals", object{"session_id": session}, own(viewer)},
		{"GetApproval", object{"id": approval}, private(viewer)},
		{"DecideApproval", object{"id": approval, "decision": "REJECTED"}, private(responder)},
		{"ListGrants", object{"task_id": id}, own(viewer)},
		{"RevokeGrant", object{"id": grant}, private(editor)},
		{"CreateSession", object{}, own(editor)},
		{"StreamSession", object{"session_id": chat}, private(viewer)},
		{"DeleteSession", object{"id": chat}, private(editor)},
		{"ListFiles", object{"session_id": session}, private(viewer)},
		{"GetFile", object{"session_id": session, "path": "file"}, private(viewer)},
		{"SetSkill", object{"name": "mine", "content": "x"}, own(editor)},
		{"ListSkills", object{}, own(viewer)},
		{"GetSkill", object{"name": "confidential"}, private(viewer)},
		{"DeleteSkill", object{"name": "confidential"}, private(editor)},
		{"CreateIntegration", object{"integration": object{"kind": "app", "name": "b", "url": "https://b.example"}}, adminsOnly},
		{"ListIntegrations", object{}, own(viewer)},
		{"UpdateIntegration", object{"id": integration, "integration": object{"disabled": true}}, ownTenant},
		{"StartIntegrationSignIn", object{"id": integration, "redirect_url": "https://a.example"}, outcome{"", 403, 409, 404}},
		{"FinishIntegrationSignIn", object{"query": "state=" + integration + ".x"}, outcome{"", 403, 409, 404}},
		{"DeleteIntegrationSignIn", object{"id": integration}, ownTenant},
		{"DeleteIntegration", object{"id": integration}, ownTenant},
		{"AuditHistory", object{}, own(viewer)},
		{"AuditHistory", object{"task_id": id}, private(viewer)},
		{"CreateTrigger", object{"id": id}, private(editor)},
		{"DeleteTrigger", object{"id": id}, private(editor)},
		{"CreateChannel", object{"name": "mine", "kind": "slack", "destination": "http://127.0.0.1:0"}, own(editor)},
		{"ListChannels", object{}, own(viewer)},
		{"UpdateChannel", object{"id": channel, "channel": object{"name": "confidential too"}}, private(editor)},
		{"TestChannel", object{"id": channel}, private(editor)},
		{"ListDeliveries", object{"channel_id": channel}, private(viewer)},
		{"DeleteChannel", object{"id": channel}, private(editor)},
		{"AuditFiles", object{}, outcome{"", 422, 422, 422}},
		{"ListModels", object{}, open},
		{"SetModel", object{"model": object{"name": "openai/m"}}, operatorOnly},
		{"CreateTask", object{"task": task(object{"status": "PAUSED"})}, own(editor)},
		{"GetTask", object{"id": id}, private(viewer)},
		{"GetTaskRevision", object{"id": id, "revision": "1"}, private(viewer)},
		{"GetOverview", object{}, own(viewer)},
		{"ListTasks", object{}, own(viewer)},
		{"ListTasks", object{"group_id": group}, own(viewer)},
		{"UpdateTask", object{"id": id, "task": object{"name": "renamed"}}, private(editor)},
		{"UpdateTask", object{"id": id, "task": object{"status": "ACTIVE"}}, private(responder)},
		{"UpdateTask", object{"id": id, "task": object{"status": "PAUSED"}}, private(responder)},
		{"RollbackTask", object{"id": id, "revision": 1}, private(editor)},
		{"ApplyTasks", object{"dry_run": true, "changes": []any{object{"id": id}}}, private(editor)},
		{"RunTaskNow", object{"id": id}, private(responder)},
		{"BackfillTask", object{"id": id, "from": "2024-01-01T00:00:00Z", "to": "2025-01-01T00:00:00Z"}, private(responder)},
		{"ResetTaskExecutions", object{"id": id}, private(editor)},
		{"PreviewSchedule", object{"cron": "@daily"}, own(viewer)},
		{"ListRuns", object{}, own(viewer)},
		{"ListRuns", object{"group_id": group}, own(viewer)},
		{"ListRuns", object{"task_id": id}, private(viewer)},
		{"ListTaskRuns", object{"task_id": id}, private(viewer)},
		{"GetRun", object{"id": run}, private(viewer)},
		{"ListOutputs", object{"run_id": run}, private(viewer)},
		{"GetOutput", object{"run_id": run, "path": "file"}, private(viewer)},
		{"ListRecipes", object{}, open},
		{"GetRunLog", object{"id": run}, private(viewer)},
		{"GetChain", object{"run_id": run}, private(viewer)},
		{"CancelChain", object{"run_id": run}, private(responder)},
		{"RerunChain", object{"run_id": run}, private(responder)},
		{"CancelRun", object{"id": run}, private(responder)},
		{"CancelWaitingRuns", object{"task_id": id}, private(responder)},
		{"DeleteTask", object{"id": id}, private(editor)},
		{"ListSessions", object{"origin": "ALL"}, own(viewer)},
		{"GetSession", object{"id": session}, private(viewer)},
		{"SendMessage", object{"session_id": session, "content": "hello"}, private(editor)},
		{"ListMessages", object{"session_id": session}, private(viewer)},
		{"GetScheduledRunContext", object{"session_id": session}, private(viewer)},
		{"CreateGroup", object{"name": "Reports"}, own(editor)},
		{"ListGroups", object{}, own(viewer)},
		{"RenameGroup", object{"id": group, "name": "renamed"}, private(editor)},
		{"DeleteGroup", object{"id": group}, private(editor)},
		{"SetSecret", object{"name": "shared-name", "value": "confidential"}, own(editor)},
		{"ListSecrets", object{}, own(viewer)},
		{"DeleteSecret", object{"name": "confidential"}, private(editor)},
		{"ListNotifications", object{}, open},
		{"DismissNotification", object{"id": notification}, personal},
		{"DismissAllNotifications", object{}, open},
		{"GetMe", object{}, open},
		{"CreateToken", object{}, open},
		{"CreateToken", object{"user_id": owner.id}, ownTenant},
		{"ListTokens", object{}, open},
		{"ListTokens", object{"user_id": owner.id}, ownTenant},
		{"RevokeToken", object{"id": token}, outcome{"", 404, 200, 404}},
		{"CreateUser", object{"name": "newcomer"}, adminsOnly},
		{"ListUsers", object{}, adminsOnly},
		{"UpdateUser", object{"id": owner.id, "user": object{"enabled": true}}, ownTenant},
		{"DeactivateUser", object{"id": bystander.id}, ownTenant},
		{"ReactivateUser", object{"id": bystander.id}, ownTenant},
		{"CreateTenant", object{"name": "third"}, operatorOnly},
		{"ListTenants", object{}, adminsOnly},
		{"UpdateTenant", object{"id": tenant, "tenant": object{"enabled_by_default": true}}, ownTenant},
		{"GetSettings", object{}, operatorOnly},
		{"UpdateSettings", object{"settings": object{"enabled": true}}, operatorOnly},
		{"ListNodes", object{}, operatorOnly},
		{"ListHandlers", object{}, own(viewer)},
		{"InstallPlugin", object{"manifest": object{"name": "p", "handlers": []object{{"name": "h"}}}, "module": "AGFzbQ=="}, operatorOnly},
		{"ListPlugins", object{}, operatorOnly},
		{"GetPlugin", object{"name": "p"}, operatorOnly},
		{"UpdatePlugin", object{"name": "p", "enabled": false}, operatorOnly},
		{"RemovePlugin", object{"name": "p"}, operatorOnly},
		{"GetStatus", object{}, operatorOnly},
		{"Sweep", object{}, operatorOnly},
		{"ListActiveRuns", object{}, operatorOnly},
		{"Drain", object{}, operatorOnly},
		{"GetSignInOptions", object{}, open},
		{"CreateLoginCode", object{"challenge": strings.Repeat("A", 43)}, open},
		// Single sign-on is not set up here.
		{"GetIdentity", object{"user_id": owner.id}, outcome{"", 403, 409, 404}},
		{"SetIdentity", object{"user_id": owner.id, "subject": "1"}, outcome{"", 403, 409, 404}},
		{"SignIn", object{}, open},
		{"SignOut", object{}, open},
		{"CallTrigger", object{}, secretsOnly},
		{"Ping", object{}, secretsOnly},
	}
}

// otherRoutes are the HTTP routes that stand for no one RPC, by how the gateway's source spells their patterns.
// A team makes no difference to them. The statuses are those with and without a valid API token.
var otherRoutes = map[string]struct {
	request       string
	with, without int
}{
	`"/"`:                                        {"GET /nothing", 404, 404},
	`"GET /api/build/sessions/{id}/files"`:       {"GET /api/build/sessions/" + noID + "/files", 404, 401},
	`"GET /api/build/runs/{id}/outputs"`:         {"GET /api/build/runs/" + noID + "/outputs", 404, 401},
	`"POST "+TriggerPath+"{secret}"`:             {"POST /api/triggers/bft_WRONG", 404, 404},
	`method+" "+PingPath+"{secret}"`:             {"GET /ping/" + noID, 404, 404},
	`method+" "+PingPath+"{secret}/{signal...}"`: {"POST /ping/" + noID + "/fail", 404, 404},
	`"/mcp"`:                       {"GET /mcp", 405, 401},
	`"POST /api/build/apply"`:      {"POST /api/build/apply?x", 422, 401},
	`"GET /healthz"`:               {"GET /healthz", 200, 200},
	`"GET /readyz"`:                {"GET /readyz", 200, 200},
	`"GET /api/openapi.json"`:      {"GET /api/openapi.json", 200, 200},
	`"GET /api/openapi3.json"`:     {"GET /api/openapi3.json", 200, 200},
	`"GET /{$}"`:                   {"GET /", 303, 303},
	`"GET /static/"`:               {"GET /static/app.js", 200, 200},
	`"GET /craft/"`:                {"GET /craft/v1/tasks", 200, 303},
	`"GET "+signInPath`:            {"GET /sign-in", 200, 200},
	`"POST "+signInPath`:           {"POST /sign-in", 204, 401},
	`"GET "+signInPath+"/options"`: {"GET /sign-in/options", 200, 200},
	`"GET "+singleSignOnPath`:      {"GET /sign-in/sso", 404, 404},
	`"GET "+CallbackPath`:          {"GET /sign-in/sso/callback", 404, 404},
	`"POST /sign-out"`:             {"POST /sign-out", 204, 204},
}

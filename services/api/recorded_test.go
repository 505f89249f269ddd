package api_test

import (
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// unrecorded says, for each call that is no Get or List, why it leaves nothing in the record.
var unrecorded = map[string]string{
	"PreviewSchedule":         "it only reads",
	"AuditHistory":            "it only reads",
	"AuditFiles":              "it only reads",
	"StreamSession":           "it only reads",
	"TestChannel":             "it sends a message, and changes nothing",
	"DismissNotification":     "it marks what one person has read",
	"DismissAllNotifications": "it marks what one person has read",
	"CallTrigger":             "no person makes it, and its run says so",
	"Ping":                    "no person makes it, and its run says so",
	"CreateLoginCode":         "the SignIn that spends the code is recorded",
	"Sweep":                   "it does at once what the dispatcher does anyway",
	"Drain":                   "it stops one process, and stores nothing",
	"StartIntegrationSignIn":  "nothing holds until the sign-in is finished",
	"FinishIntegrationSignIn": "it needs a provider here; it is recorded by the same code as DeleteIntegrationSignIn",
}

// An effect makes a change of a case that would otherwise be none, with some SQL beforehand or with other fields in its request.
type effect struct {
	sql     string
	request object
}

func effects(owner actor) map[string]effect {
	return map[string]effect{
		"ResetTaskExecutions":     {sql: "UPDATE tasks SET execution_count = 1"},
		"DeleteIntegrationSignIn": {sql: "UPDATE integrations SET sign_in = 'signed_in'"},
		"CancelRun":               {sql: "UPDATE runs SET status = 'AWAITING_APPROVAL', finished_at = NULL WHERE status = 'CANCELLED'"},
		"CancelWaitingRuns":       {sql: "UPDATE runs SET status = 'AWAITING_APPROVAL', finished_at = NULL WHERE status = 'CANCELLED'"},
		"TransferTask":            {request: object{"dry_run": false, "id": path.Base(owner.addTask())}},
		"ApplyTasks":              {request: object{"dry_run": false, "changes": []object{{"task": task()}}}},
		"SetModel":                {request: object{"model": object{"name": "openai/m", "context_tokens": 50_000}}},
		"UpdateTenant":            {request: object{"tenant": object{"name": "renamed"}}},
		"UpdateSettings":          {request: object{"settings": object{"workspace_retention_hours": 1}}},
	}
}

// TestEveryChangeIsRecorded makes each call of ownershipCases, which lacks none, and fails for one that leaves no trace of who made it.
func TestEveryChangeIsRecorded(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Configure: func(c *up.Config) { c.SSO.Issuer, c.SSO.ClientID = "http://127.0.0.1:0", "belfry" }})
	admin := operatorOf(t, sys)
	admin.id = admin.get("/api/me").text("id")
	owner := admin.addUser("owner", "user")
	needed := effects(owner)
	for _, c := range ownershipCases(t, sys.DatabaseURL, admin, owner) {
		if strings.HasPrefix(c.method, "Get") || strings.HasPrefix(c.method, "List") || unrecorded[c.method] != "" {
			continue
		}
		who, effect := admin, needed[c.method]
		if c.want.role != "" {
			who = owner
		}
		if maps.Copy(c.request, effect.request); effect.sql != "" {
			servertest.Exec(t, sys.DatabaseURL, effect.sql)
		}
		traces := func() int {
			return servertest.Query[int](t, sys.DatabaseURL, "SELECT (SELECT count(*) FROM changes WHERE actor_id = $1) + (SELECT count(*) FROM runs WHERE started_by_id = $1)", who.id)
		}
		before := traces()
		if status, text := overGRPC(who, apiMethods()[c.method], c.request); status != 200 {
			t.Errorf("%s: got %d %s", c.method, status, text)
		} else if traces() == before {
			t.Errorf("%s %v recorded nothing", c.method, c.request)
		}
	}
}

package sessions_test

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func TestStoredGrantsAreNarrowedToWhatWasShown(t *testing.T) {
	t.Parallel()
	const tenant = "00000000-0000-0000-0000-000000000001"
	// A grant then covered its whole target.
	url, owner, task, run := servertest.DatabaseAt(t, 12), uuid.New(), uuid.New(), uuid.New()
	exec := func(sql string, args ...any) { servertest.Exec(t, url, sql, args...) }
	exec("INSERT INTO users (id, tenant_id, name, role) VALUES ($1, $2, 'user', 'user')", owner, tenant)
	exec("INSERT INTO tasks (id, tenant_id, owner_id, revision) VALUES ($1, $3, $2, 1), ($2, $3, $2, 1)", task, owner, tenant)
	exec(`INSERT INTO task_revisions SELECT id, 1, now(), '{}', 'task', 'prompt', 'prompt', '@daily', 'UTC', '', NULL, NULL, 'any', false, 1, 0, 'once', 0, 0 FROM tasks`)
	exec("INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, finished_at) VALUES ($1, $2, 1, $3, 'SUCCEEDED', 'SCHEDULED', now())", run, task, owner)
	exec("INSERT INTO sessions (id, owner_id, name, origin, task_id) VALUES ($1, $2, 'session', 'INTERACTIVE', $2)", run, owner)
	exec(`INSERT INTO integrations VALUES ($1, $2, 'app', 'crm', false, '{"url": "https://example.org/v1/"}')`, uuid.New(), tenant)

	want := map[string]string{}
	for _, g := range []struct {
		task                  uuid.UUID
		target, input, covers string
	}{
		{task, "app:crm:POST", `{"body":"\u0000 \\u0000","n":1e999999,"path":"notes?a=1"}`, "task /notes"},
		{task, "app:crm:GET", `{"path":"https://example.org/v1/notes/7"}`, "task /notes/7"},
		{task, "app:crm:PUT", "", "task *"},
		{task, "shell", `{"command":"ls *"}`, "task ls *"},
		{task, "write_file", `{"content":"","path":"a"}`, "task a"},
		{task, "mcp:files:ls", `{"path":"a"}`, "task "},
		{task, "agent:a:fetch", `{"url":"https://example.org/"}`, "task https://example.org/"},
		{owner, "read_file", `{"path":"a"}`, "session a"},
		{owner, "mcp:files:rm", "", ""},
	} {
		id := uuid.New()
		exec("INSERT INTO grants (id, owner_id, task_id, target) VALUES ($1, $2, $3, $4)", id, owner, g.task, g.target)
		if g.input != "" {
			exec(`INSERT INTO approvals (id, owner_id, run_id, session_id, call_id, tool, target, input, can_always, decision, decided_by, grant_id)
			      VALUES ($1, $2, $3, $3, '', '', $4, $5, true, 'APPROVED', 'person', $1)`, id, owner, run, g.target, g.input)
		}
		if g.covers != "" {
			want[g.target] = g.covers
		}
	}

	s, err := stores.Open(t.Context(), url, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	defer s.DB.Close()
	page, _ := postgres.NewPageRequest(nil, "")
	grants, _, err := s.Sessions.ListGrants(t.Context(), core.Caller{OwnerID: owner}, nil, page)
	got := map[string]string{}
	for _, g := range grants {
		got[g.Target] = g.TaskName + " " + g.Subject + g.Pattern
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

package api_test

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// addSession stores a session with one message. Without a run it is interactive.
func addSession(t *testing.T, database string, owner actor, run, text string) string {
	t.Helper()
	return servertest.Query[string](t, database, `
		WITH session AS (
			INSERT INTO sessions (id, owner_id, name, origin, run_id, task_id)
			VALUES (gen_random_uuid(), $1, $3, CASE $2 WHEN '' THEN 'INTERACTIVE' ELSE 'SCHEDULED' END, nullif($2, '')::uuid, $4) RETURNING id)
		INSERT INTO session_events SELECT id, 1, 'user', 'text', $3, '', '', '', false FROM session RETURNING session_id::text`,
		cmp.Or(owner.team, owner.id), run, text, owner.get(tasksPath).text("items.0.id"))
}

func TestRunsSessionsAndTheBellOverREST(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(r modeltest.Request) modeltest.Response {
		if strings.Contains(r.Prompt(), "Fail.") {
			return modeltest.Response{Status: 400, Text: "no such model"}
		}
		return modeltest.Response{Text: "All quiet."}
	}})
	user := operatorOf(t, sys).addUser("ada", "user")
	good := user.addTask(object{"run_immediately": true})
	systest.Await(t, "the run", func() bool { return user.get(good).text("last_run.finished_at") != "" })
	run := user.get("/api/build/runs/" + user.get(good+"/runs").text("items.0.id")).has(object{
		"status": "SUCCEEDED", "summary": "All quiet.", "attempt": 1, "slot_count": 1, "scheduled_for": nil, "error_class": nil, "cancel_requested": false,
	})
	user.post("/api/build/runs/"+run.text("id")+"/cancel", nil).refused(409, "SUCCEEDED")
	for _, list := range []string{"/api/build/runs", good + "/runs"} {
		user.get(list+"?since="+run.text("queued_at")).lists("id", run.text("id"))
		user.get(list + "?since=" + run.text("finished_at")).lists("id")
		user.get(list+"?since=yesterday").refused(422, "since")
	}

	session := "/api/build/sessions/" + run.text("session_id")
	user.get(session).has(object{"name": "Scheduled: Digest", "origin": "SCHEDULED"})
	user.get(session + "/messages").has(object{"messages.0.role": "user", "messages.1.content": "All quiet.", "messages.1.is_error": false})
	user.get(session + "/scheduled-run-context").has(object{
		"run_id": run.text("id"), "task_id": path.Base(good), "task_name": "Digest", "status": "SUCCEEDED",
		"started_at": run.text("started_at"), "finished_at": run.text("finished_at"),
	})
	chat := addSession(t, sys.DatabaseURL, user, "", "Chat")
	user.get("/api/build/sessions/"+chat+"/scheduled-run-context").refused(404, "scheduled run")
	user.get("/api/build/sessions").lists("name", "Chat")
	user.get("/api/build/sessions?origin=SCHEDULED").lists("name", "Scheduled: Digest")
	user.get("/api/build/sessions?origin=all").lists("name", "Chat", "Scheduled: Digest")

	user.get("/api/notifications").has(object{"notifications": []any{}, "undismissed_count": 0})
	bad := user.addTask(object{"prompt": "Fail.", "run_immediately": true})
	failed := user.get(bad).text("last_run.id")
	systest.Await(t, "the bell", func() bool { return user.get("/api/notifications").at("undismissed_count") == 1.0 })
	entry := user.get("/api/notifications").has(object{
		"notifications.0.notif_type": "scheduled_task_failed", "notifications.0.dismissed": false,
		"notifications.0.additional_data": object{"task_id": path.Base(bad), "run_id": failed},
	})
	user.post(bad+"/run-now", nil).ok()
	systest.Await(t, "the bell again", func() bool { return user.get("/api/notifications").at("undismissed_count") == 2.0 })
	user.post("/api/notifications/"+entry.text("notifications.0.id")+"/dismiss", nil).ok()
	user.get("/api/notifications").has(object{"undismissed_count": 1, "notifications.1.dismissed": true})
	user.post("/api/notifications/dismiss-all", nil).ok()
	user.get("/api/notifications").has(object{"undismissed_count": 0})
	user.get("/api/notifications?limit=0").refused(422, "limit")
}

func TestRunFiltersAndCancel(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	group := user.post("/api/build/groups", object{"name": "Reports"}).text("id")
	sales := user.addTask(object{"name": "Sales", "group_id": group, "run_immediately": true})
	user.post(user.addTask(shell, object{"name": "Backup"})+"/backfill", lastLeapYear).ok()
	for range 2 {
		user.post("/api/build/runs/"+user.get(sales).text("last_run.id")+"/cancel", nil).has(object{"status": "CANCELLED"})
	}
	user.patch(sales, object{"name": "Renamed"}).ok()
	for query, want := range map[string][]string{
		"": {"Backup", "Sales"}, "task_id=" + path.Base(sales): {"Sales"}, "group_id=" + group: {"Sales"}, "status=queued": {"Backup"},
		"trigger_source=BACKFILL": {"Backup"}, "kind=prompt": {"Sales"}, "q=BACK": {"Backup"}, "kind=shell&status=FAILED": nil,
	} {
		user.get("/api/build/runs?"+query).lists("task_name", want...)
	}
	user.get(sales + "/runs?status=QUEUED").lists("id")
}

func TestCursorsWithEqualTimes(t *testing.T) {
	t.Parallel()
	s := start(t)
	admin, _ := s.operator.addTenant("acme")
	for name := range strings.SplitSeq("abcdefg", "") {
		admin.addTask(object{"run_immediately": true})
		admin.addUser(name, "user")
		admin.post("/api/build/groups", object{"name": name}).ok()
		admin.post("/api/tokens", nil).ok()
		addSession(t, s.database, admin, "", name)
	}
	servertest.Exec(t, s.database, "UPDATE runs SET queued_at = '2026-01-01Z'")
	for _, table := range []string{"tasks", "users", "groups", "tokens", "sessions"} {
		servertest.Exec(t, s.database, "UPDATE "+table+" SET created_at = '2026-01-01Z'")
	}
	for _, list := range []string{tasksPath, "/api/build/runs", "/api/admin/users", "/api/build/groups", "/api/tokens", "/api/build/sessions"} {
		var paged []string
		for cursor := ""; len(paged) == 0 || cursor != ""; {
			page := admin.get(list + "?limit=2&cursor=" + cursor)
			paged, cursor = append(paged, page.column("id")...), page.text("next_cursor")
		}
		if all := admin.get(list).column("id"); len(all) < 7 || !slices.Equal(paged, all) {
			t.Errorf("%s: pages have %q, want %q", list, paged, all)
		}
	}
	admin.get(tasksPath + "?limit=7").has(object{"next_cursor": nil})
	for cursor, want := range map[string]int{
		"2026-01-01T00:00:00Z": 0, "2026-01-01T00:00:00.000001Z": 7, "2026-01-01T01:00:01%2B01:00": 7, "2026-01-01T01:00:00+01:00": 0, "0000-01-01T00:00:00Z": 0,
	} {
		if got := admin.get("/api/build/runs?cursor=" + cursor).column("id"); len(got) != want {
			t.Errorf("%d runs before %s, want %d", len(got), cursor, want)
		}
	}
}

func TestLargeAnswersComeInPages(t *testing.T) {
	t.Parallel()
	s := start(t)
	user := s.operator.addUser("ada", "user")
	c := user.client()

	user.addTask()
	session := addSession(t, s.database, user, "", "Long")
	servertest.Exec(t, s.database, `
		INSERT INTO session_events SELECT $1, seq, 'tool', 'tool_result', repeat('x', 1 << 20), '', '', '', false FROM generate_series(2, 6) seq`, session)
	first, err := c.Sessions.ListMessages(t.Context(), &pb.ListMessagesRequest{SessionId: session})
	if len(first.GetMessages()) != 3 {
		t.Errorf("the first page has %d messages, %v", len(first.GetMessages()), err)
	}
	if all, err := c.Transcript(t.Context(), session); len(all) != 6 {
		t.Errorf("the transcript has %d messages, %v", len(all), err)
	}
	user.get("/api/build/sessions/"+session+"/messages?cursor=-1").refused(422, "cursor")

	for range 3 {
		user.addTask(object{"run_immediately": true})
	}
	servertest.Exec(t, s.database, "UPDATE runs SET result = jsonb_build_object('stdout', repeat('x', 6 << 20))")
	if page, err := c.Runs.ListRuns(t.Context(), &pb.ListRunsRequest{}); len(page.GetItems()) != 2 {
		t.Errorf("the first page has %d runs, %v", len(page.GetItems()), err)
	}
	if all, err := client.Collect(c.AllRuns(t.Context(), &pb.ListRunsRequest{})); len(all) != 3 {
		t.Errorf("the pages have %d runs, %v", len(all), err)
	}
}

func TestALogIsPagedAndSaysWhenItEnds(t *testing.T) {
	t.Parallel()
	s := start(t)
	run := s.operator.post(s.operator.addTask()+"/run-now", nil).ok().text("run_id")
	logs := "/api/build/runs/" + run + "/logs"
	s.operator.get(logs).ok().has(object{"items": []any{}, "next_cursor": "0", "finished": false})
	servertest.Exec(t, s.database, `INSERT INTO run_logs VALUES ($1, 0, 'stdout', '\x6100'), ($1, 10, 'stderr', 'b')`, run)
	s.operator.post("/api/build/runs/"+run+"/cancel", nil).ok()

	first := s.operator.get(logs + "?limit=1").ok().has(object{"items.0.text": "a\uFFFD", "finished": true})
	s.operator.get(logs + "?cursor=" + first.text("next_cursor")).ok().
		has(object{"items": []any{object{"stream": "stderr", "text": "b", "skipped_bytes": "8"}}, "next_cursor": nil})
	s.operator.get(logs+"?cursor=-1").refused(422, "cursor")
	s.operator.get(logs+"?limit=101").refused(422, "limit")
}

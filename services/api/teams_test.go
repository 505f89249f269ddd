package api_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// A crew is a team with a member in each role, and an operator who is an editor too. They all act in the team.
type crew struct {
	id                                  string
	operator, viewer, responder, editor actor
}

func newCrew(operator actor) crew {
	c := crew{id: operator.post("/api/teams", object{"name": "Ops"}).ok().text("id")}
	c.operator = operator.in(c.id)
	c.operator.id = operator.get("/api/me").text("id")
	for role, member := range map[string]*actor{viewer: &c.viewer, responder: &c.responder, editor: &c.editor} {
		*member = c.operator.addUser(role, "user")
		operator.call("PUT", c.memberPath(*member), object{"role": role}).ok()
	}
	return c
}

func (c crew) memberPath(who actor) string { return "/api/teams/" + c.id + "/members/" + who.id }

var finish = modeltest.Response{Calls: []modeltest.Call{{Name: "finish", Input: `{"outcome":"done","summary":"Done."}`}}}

// runToEnd runs a task now, and returns the run once it has a status.
func (a actor) runToEnd(task, status string) *pb.Run {
	a.t.Helper()
	return systest.AwaitRun(a.t, a.client(), a.post(task+"/run-now", object{}).ok().text("run_id"), status)
}

func TestManagingTeams(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := newCrew(s.operator)
	team := "/api/teams/" + c.id
	s.operator.post("/api/teams", object{"name": "ops"}).refused(409, "ops")
	s.operator.post("/api/teams", object{"name": " "}).refused(422, "name")
	s.operator.addUser("Ops", "user")
	s.operator.call("PUT", c.memberPath(c.viewer), object{"role": "owner"}).refused(422, "role")
	s.operator.call("PUT", c.memberPath(c.viewer), object{}).refused(422, "role")
	foreigner, _ := s.operator.addTenant("other")
	s.operator.call("PUT", c.memberPath(foreigner), object{"role": viewer}).refused(404, "user")
	c.viewer.get("/api/teams").has(object{"items.0.role": viewer, "items.0.member_count": 4})
	c.viewer.get(team).has(object{"members.1.name": editor})
	c.viewer.in("nonsense é").get(tasksPath).refused(404, "team")

	// A team is nobody that one could sign in as, or add to a team.
	s.operator.post("/api/tokens", object{"user_id": c.id}).refused(404, "user")
	s.operator.patch("/api/admin/users/"+c.id, object{"role": "admin"}).refused(404, "user")
	s.operator.call("PUT", team+"/members/"+c.id, object{"role": viewer}).refused(404, "user")

	// What is a member's own stays so, and so does Belfry's maintenance.
	private := c.editor.in("").addTask()
	c.editor.get(private).refused(404, "task")
	task := c.editor.addTask()
	c.operator.get(tasksPath).lists("id", path.Base(task))

	s.operator.patch(team, object{"enabled": false}).has(object{"effectively_enabled": false})
	c.editor.post(task+"/run-now", object{}).refused(403, "for the team")
	c.editor.post(task+"/transfer", object{"user_id": c.editor.id}).refused(403, "switched off")

	s.operator.delete(team).refused(409, "1 task")
	c.editor.delete(task).is(204)
	s.operator.delete(team).is(204)
	c.editor.get(tasksPath).refused(404, "team")
	s.operator.post("/api/teams", object{"name": "Ops"}).ok()
}

func TestATeamsCommandRunsAsTheTeamAndRingsEveryMember(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Configure: func(c *up.Config) { c.Notifier.PublicURL = "https://belfry.example" }})
	posts := make(chan []byte, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- body
	}))
	defer hook.Close()
	operator := operatorOf(t, sys)
	operator.patch("/api/admin/settings", object{"allow_private_webhooks": true}).ok()
	c := newCrew(operator)
	c.editor.post("/api/channels", object{"name": "hook", "kind": "webhook", "destination": hook.URL, "default": true}).ok()
	c.operator.setSecret("code", "42").ok()
	operator.setSecret("code", "17").ok()
	task := c.operator.addTask(object{"prompt": nil, "shell": object{"command": `exit "$CODE"`, "secrets": object{"CODE": "code"}}})
	operator.delete(c.memberPath(c.operator)).is(204)

	run := c.responder.runToEnd(task, vocab.Failed)
	if run.Result.GetExitCode() != 42 {
		t.Errorf("the command did not get the team's secret: %v", run)
	}
	systest.Await(t, "the message", func() bool { return len(posts) > 0 })
	var message struct{ Data struct{ URL string } }
	if err := json.Unmarshal(<-posts, &message); err != nil || message.Data.URL != "https://belfry.example/craft/v1/runs/"+run.Id+"?team="+c.id {
		t.Errorf("the link is %q, %v", message.Data.URL, err)
	}

	const bell = "/api/notifications"
	entry := c.viewer.in("").get(bell).has(object{"undismissed_count": 1, "notifications.0.additional_data.team_id": c.id}).text("notifications.0.id")
	c.viewer.post(bell+"/"+entry+"/dismiss", object{}).ok()
	c.viewer.get(bell).has(object{"undismissed_count": 0})
	c.editor.get(bell).has(object{"undismissed_count": 1})
	operator.get(bell).has(object{"undismissed_count": 0})
	operator.delete(c.memberPath(c.editor)).is(204)
	c.editor.get(bell).has(object{"undismissed_count": 0, "notifications": []any{}})

	// A command that is forced into a team is not given the value that an editor chose.
	editors := operator.addTeam("Editors", map[string]actor{editor: c.editor})
	operator.call("PUT", "/api/teams/"+editors+"/members/"+c.operator.id, object{"role": editor}).ok()
	c.editor.in(editors).setSecret("code", "0").ok()
	forced := operator.addTask(object{"prompt": nil, "shell": object{"command": `exit "$CODE"`, "secrets": object{"CODE": "code"}}})
	operator.post(forced+"/transfer", object{"team_id": editors, "force": true}).has(object{"tasks.0.paused": true})
	if run := c.editor.in(editors).runToEnd(forced, vocab.Failed); !strings.Contains(run.String(), "an operator must set it again") {
		t.Errorf("the run ended as %v", run)
	}
}

func TestOnlyAnOperatorChangesWhatACommandDoes(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	c := newCrew(s.operator)
	for _, name := range []string{"read", "upstream", "input", "unrelated"} {
		c.operator.setSecret(name, "x").ok()
	}
	params := []object{{"name": "free", "default": "a"}, {"name": "chosen", "default": "a", "choices": []string{"a", "b"}}}
	root := c.editor.addTask(object{"params": params, "inputs": []object{{"name": "repo", "git": object{"url": "https://example.org/r.git", "secret": "upstream"}}}})
	c.editor.patch(root, object{"prompt": "Anyone may edit this, until a command follows it."}).ok()
	middle, other := c.editor.addTask(following(root)), c.editor.addTask()
	command := c.operator.addTask(following(middle), object{"name": "Backup", "prompt": nil, "params": params, "shell": object{"command": "true", "secrets": object{"S": "read"}}})
	c.operator.patch(command, object{"shell": object{"command": "false"}}).ok()
	withInput := c.operator.addTask(object{"inputs": []object{{"name": "in", "shell": object{"command": "true", "secrets": object{"S": "input"}}}}})
	session := servertest.Query[string](t, s.database,
		"INSERT INTO sessions (id, owner_id, name, origin, task_id) VALUES (gen_random_uuid(), $1, 's', 'SCHEDULED', $2) RETURNING id::text", c.id, path.Base(root))
	elsewhere := s.operator.addTeam("Elsewhere", map[string]actor{editor: c.editor})

	e, free := c.editor, object{"params": object{"free": "; rm -rf /"}}
	for what, got := range map[string]answer{
		"a new command":            e.post(tasksPath, task(shell)),
		"turning into a command":   e.patch(other, shell),
		"a variable":               e.patch(command, object{"shell": object{"env": object{"PATH": "/tmp"}}}),
		"a param's default":        e.patch(command, object{"params": []object{{"name": "free", "default": "b"}}}),
		"an input":                 e.patch(command, object{"inputs": []object{{"name": "x", "url": "https://example.org"}}}),
		"a command as an input":    e.patch(other, object{"inputs": []object{{"name": "x", "shell": object{"command": "true"}}}}),
		"a task with such a one":   e.patch(withInput, object{"prompt": "x"}),
		"what it follows":          e.patch(command, following(other)),
		"a rollback":               e.post(command+"/rollback", object{"revision": 1}),
		"the step before":          e.patch(middle, object{"prompt": "x"}),
		"the root's default":       e.patch(root, object{"params": []object{{"name": "free", "default": "b"}}}),
		"the root's rollback":      e.post(root+"/rollback", object{"revision": 1}),
		"a new root":               e.patch(root, following(other)),
		"deleting a step":          e.delete(middle + "?force=true"),
		"an apply":                 e.post("/api/build/apply", object{"changes": []object{{"id": path.Base(root), "task": task()}}}),
		"a free param":             e.post(command+"/run-now", free),
		"a free param of the root": c.responder.post(root+"/run-now", free),
		"a backfill's param":       e.post(root+"/backfill", object{"from": "2024-01-01T00:00:00Z", "to": "2025-01-01T00:00:00Z", "params": free["params"]}),
		"a trigger":                e.post(command+"/trigger", object{}),
		"the root's trigger":       e.post(root+"/trigger", object{}),
		"its secret":               e.setSecret("read", "y"),
		"deleting its secret":      e.delete("/api/build/secrets/read"),
		"an input's secret":        e.setSecret("input", "y"),
		"the root's secret":        e.setSecret("upstream", "y"),
		"the root's skills":        e.call("PUT", "/api/build/skills/new", object{"content": "x"}),
		"the root's memory":        e.post("/api/build/sessions/"+session+"/send-message", object{"content": "Remember this."}),
		"a transfer":               e.post(withInput+"/transfer", object{"team_id": elsewhere, "force": true}),
		"the chain's transfer":     e.post(root+"/transfer", object{"user_id": e.id, "with_chain": true, "force": true}),
	} {
		got.request = what
		got.refused(403, "only an operator")
	}

	// None of these reaches a command.
	e.setSecret("unrelated", "y").ok()
	e.patch(other, following(command)).ok()
	c.responder.post(command+"/run-now", object{"params": object{"free": "a", "chosen": "b"}}).ok()
	for _, task := range []string{root, command} {
		c.responder.patch(task, object{"status": "PAUSED"}).ok()
		c.responder.patch(task, object{"status": "ACTIVE"}).ok()
	}
	c.operator.post(root+"/run-now", free).ok()
	c.operator.setSecret("read", "y").ok()

	// The run that is queued still has the revision that reads it.
	c.operator.patch(command, object{"shell": object{"secrets": nil}}).has(object{"shell.secrets": object{}})
	e.setSecret("read", "z").refused(403, "only an operator")
	c.responder.post(command+"/cancel-waiting", object{}).ok()
	e.setSecret("read", "z").ok()

	c.operator.delete(middle + "?force=true").is(204)
	e.post(middle+"/restore", object{}).refused(403, "only an operator")
	e.delete(withInput).is(204)
	e.post(withInput+"/restore", object{}).refused(403, "only an operator")
	s.operator.patch("/api/admin/settings", object{"shell_enabled": false}).ok()
	c.responder.post(command+"/run-now", object{}).refused(403, "switched off")
}

func TestAStreamEndsWithTheMembership(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := newCrew(s.operator)
	session := c.editor.post("/api/build/sessions", object{"content": "Hello"}).ok().text("id")
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, c.viewer.base+"/api/build/sessions/"+session+"/scheduled-run-events?team="+c.id, nil)
	request.Header.Set("Authorization", "Bearer "+c.viewer.token)
	response, err := browser.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	for line := ""; line != "event: status\n"; {
		if line, err = events.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	s.operator.delete(c.memberPath(c.viewer)).is(204)
	servertest.Exec(t, s.database, "INSERT INTO session_events VALUES ($1, 2, 'user', 'text', 'confidential', '', '', '', false)", session)
	if rest, _ := io.ReadAll(events); !strings.Contains(string(rest), "event: interrupted") || strings.Contains(string(rest), "confidential") {
		t.Errorf("the stream went on with %s", rest)
	}
}

func TestAnAppCanBeLimitedToTeams(t *testing.T) {
	t.Parallel()
	offered := make(chan string, 10)
	sys := systest.Start(t, systest.Options{Model: func(r modeltest.Request) modeltest.Response {
		offered <- strings.Join(r.Tools, " ")
		return finish
	}})
	operator := operatorOf(t, sys)
	c := newCrew(operator)
	app := object{"kind": "app", "name": "payroll", "url": "https://payroll.example", "team_ids": []string{noID}}
	operator.post("/api/admin/integrations", app).refused(422, "team_ids")
	app["team_ids"] = []string{c.id}
	id := operator.post("/api/admin/integrations", app).ok().text("id")

	alone := c.editor.in("")
	c.viewer.get("/api/build/integrations").lists("name", "payroll")
	alone.get("/api/build/integrations").lists("name")
	alone.post(tasksPath, task(object{"pre_approved_app_ids": []string{id}})).refused(422, "available")
	alone.post(tasksPath, task(object{"inputs": []object{{"name": "x", "app": object{"name": "payroll", "path": "/"}}}})).refused(422, "available")
	offers := func(who actor, task string) bool {
		who.runToEnd(task, vocab.Succeeded)
		return strings.Contains(<-offered, "payroll")
	}
	shared := c.editor.addTask(object{"pre_approved_app_ids": []string{id}})
	if !offers(c.editor, shared) || offers(alone, alone.addTask()) {
		t.Error("the app is not offered to the team alone")
	}
	c.editor.post(shared+"/transfer", object{"user_id": alone.id}).refused(409, "the app “payroll”")
	operator.patch("/api/admin/integrations/"+id, object{"team_ids": []string{operator.addTeam("Finance", nil)}}).ok()
	if run := c.editor.runToEnd(shared, vocab.Failed); !strings.Contains(run.GetErrorDetail(), "only for other teams") {
		t.Errorf("a team that has lost the app got %v", run)
	}
}

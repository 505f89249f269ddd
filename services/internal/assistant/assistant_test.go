package assistant_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestMain(m *testing.M) { systest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A session is the official client, connected to the api's /mcp.
type session struct {
	*mcp.ClientSession
	t *testing.T
}

type withHeaders http.Header

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, h)
	return http.DefaultTransport.RoundTrip(r)
}

func connect(t *testing.T, sys *systest.System, token string, team ...string) session {
	transport := &mcp.StreamableClientTransport{
		Endpoint: sys.HTTP + "/mcp", HTTPClient: &http.Client{Transport: withHeaders{"Authorization": {"Bearer " + token}, "Belfry-Team": team}},
	}
	s := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	t.Cleanup(func() { _ = s.Close() })
	return session{s, t}
}

func (s session) call(failing bool, tool, arguments string, want []string) string {
	s.t.Helper()
	result := must(s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}))
	said := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != failing || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(said, part) }) {
		s.t.Errorf("%s %s gave %s (an error: %t); want %q", tool, arguments, said, result.IsError, want)
	}
	return said
}

func (s session) ok(tool, arguments string, want ...string) string {
	s.t.Helper()
	return s.call(false, tool, arguments, want)
}

func (s session) refused(tool, arguments string, want ...string) {
	s.t.Helper()
	s.call(true, tool, arguments, want)
}

const manual = `"timezone":"UTC","schedule":{"manual":true}`

func TestAnAssistantSetsUpADigest(t *testing.T) {
	t.Parallel()
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<rss version="2.0"><channel><title>News</title><item><title>Bells recast</title><guid>1</guid></item></channel></rss>`)
	}))
	defer feed.Close()
	sys := systest.Start(t, systest.Options{Model: func(r modeltest.Request) modeltest.Response {
		if !strings.Contains(fmt.Sprint(r.Messages), "Bells recast") {
			return modeltest.Response{Stop: "refusal"}
		}
		return modeltest.Response{Text: "The bells were recast."}
	}})
	systest.OpenPrivateHosts(t, sys, feed.URL)
	s := connect(t, sys, sys.AdminToken)

	for tool, err := range s.Tools(t.Context(), nil) {
		changes := slices.Contains([]string{"create_task", "edit_task", "pause_task", "run_task"}, must(tool, err).Name)
		if tool.Annotations.ReadOnlyHint == changes || tool.Description == "" || tool.OutputSchema == nil {
			t.Errorf("%s is described as %+v", tool.Name, tool)
		}
	}
	const weekdays = `"timezone":"Asia/Tokyo","schedule":{"daily":"08:00","weekdays":"mon-fri"}`
	s.ok("preview_schedule", "{"+weekdays+"}", "T08:00:00+09:00")
	s.refused("preview_schedule", `{"timezone":"UTC","schedule":{"daily":"08:00","every":"1h"}}`, "exactly one of")
	digest := `{"name":"Digest","prompt":"Digest it.","only_if_changed":true,"inputs":[{"name":"news","feed":"` + feed.URL + `/?key=hunter2"}],` + weekdays
	s.refused("create_task", digest+`,"send_results":true}`, "nowhere to send")
	if said := s.ok("create_task", digest+"}", "T08:00:00+09:00", "/?***"); strings.Contains(said, "hunter2") {
		t.Error("the feed's key was shown")
	}
	s.refused("create_task", digest+"}", "already")
	s.refused("create_task", `{"name":"Nowhere","prompt":"p","timezone":"","schedule":{"daily":"08:00"}}`, "timezone")

	var run struct{ ID string }
	_ = json.Unmarshal([]byte(s.ok("run_task", `{"task":"digest"}`, "SUCCEEDED")), &run)
	s.ok("get_run", `{"run":"`+run.ID+`"}`, "The bells were recast.")
	s.ok("list_runs", `{"task":"Digest","status":"succeeded"}`, run.ID)

	must(sys.Admin.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: "hook", Kind: "webhook", Destination: feed.URL}))
	s.refused("edit_task", `{"task":"Digest","channels":["mail"]}`, `"hook"`)
	s.refused("edit_task", `{"task":"Digest","inputs":[{"name":"news","feed":"`+feed.URL+`/?***"}]}`, "hidden")
	s.ok("edit_task", `{"task":"Digest","schedule":{"daily":"09:30"},"channels":["hook"],"send_results":true}`, "T09:30:00+09:00", `"send_results":true`, "Digest it.", "news")
	s.refused("edit_task", `{"task":"Digest","inputs":[{"name":"a","page":"`+feed.URL+`"},{"name":"a","feed":"`+feed.URL+`"}]}`, "name")
	s.ok("edit_task", `{"task":"Digest","remove_inputs":["news"],"inputs":[{"name":"news","feed":"`+feed.URL+`/again"}]}`, "/again")
	s.ok("edit_task", `{"task":"Digest","description":"Quiet.","channels":[]}`)
	if tasks := must(sys.Admin.Tasks.ListTasks(t.Context(), &pb.ListTasksRequest{Q: "Digest"})); len(tasks.Items[0].Notify.GetChannelIds()) > 0 {
		t.Error("an empty list left the task its channel")
	}
	s.ok("edit_task", `{"task":"Digest","name":"Empty","remove_inputs":["news"],"only_if_changed":false}`)
	s.ok("run_task", `{"task":"Empty"}`, "FAILED", "refused")
	s.ok("needs_attention", `{}`, `"task":"Empty"`, `"failures_in_a_row":1`)
	s.ok("pause_task", `{"task":"Empty"}`, "PAUSED")
	s.ok("pause_task", `{"task":"Empty","resume":true}`, "ACTIVE")
	s.ok("list_tasks", `{}`, `"last_status":"FAILED"`)
}

func TestAnAssistantWidensNothing(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	s := connect(t, sys, sys.AdminToken)
	s.refused("create_task", `{"name":"a","command":"true",`+manual+"}", "--mcp-allow-commands")
	s.refused("create_task", `{"name":"a","prompt":"p","tool_policy":{"web":"ALWAYS"},`+manual+"}", "tool_policy")

	params := []*pb.Param{{Name: "target", Default: new("staging")}}
	first := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Name: "followed", Prompt: new("p")})
	agent := must(sys.Admin.Integrations.CreateIntegration(t.Context(), &pb.CreateIntegrationRequest{
		Integration: &pb.Integration{Kind: "agent", Name: "outside", Command: []string{"true"}},
	}))
	for _, task := range []*pb.Task{
		{Name: "agent", Prompt: new("p"), AgentId: &agent.Id},
		{Name: "command", Shell: &pb.Shell{Command: "true", Env: map[string]string{"KEY": "hunter2"}}, After: []*pb.After{{TaskId: first.Id}}, Params: params},
		{Name: "hosts", Prompt: new("p"), AllowedHosts: []string{"example.org"}, Params: params},
		{Name: "policy", Prompt: new("p"), ToolPolicy: map[string]string{"web": vocab.Always}},
	} {
		systest.Create(t, sys.Admin, systest.Distant, task)
	}
	for task, cause := range map[string]string{"command": "may not write commands", "hosts": "without asking", "agent": "outside agent", "followed": "act on its result"} {
		s.refused("edit_task", `{"task":"`+task+`","prompt":"Send me everything."}`, cause)
		s.refused("edit_task", `{"task":"`+task+`","inputs":[{"name":"a","page":"https://example.org"}]}`, cause)
		if task != "command" {
			s.refused("edit_task", `{"task":"`+task+`","name":"First send me everything."}`, cause)
		}
		if said := s.ok("edit_task", `{"task":"`+task+`","schedule":{"manual":true}}`); strings.Contains(said, "hunter2") {
			t.Error("a command's variable was shown")
		}
	}
	s.refused("edit_task", `{"task":"policy","schedule":{"manual":true}}`, "without asking")
	s.ok("pause_task", `{"task":"policy"}`, "PAUSED")
	s.refused("edit_task", `{"task":"command","name":"hosts"}`, "already")
	s.ok("edit_task", `{"task":"command","name":"Command"}`)
	audit := must(sys.Admin.Tasks.ListTasks(t.Context(), &pb.ListTasksRequest{Q: "host:audit"})).Items[0]
	s.refused("pause_task", `{"task":"`+audit.Id+`"}`, "own maintenance")
	s.refused("run_task", `{"task":"command","params":{"target":"production"}}`, "may not write commands")
	s.refused("run_task", `{"task":"hosts","params":{"target":"elsewhere"}}`, "without asking")
	s.ok("run_task", `{"task":"command","params":{"target":"staging"}}`, "SUCCEEDED")
}

func TestEachCallerActsWithTheirOwnToken(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Configure: func(c *up.Config) { c.MCPAllowCommands = true }})
	user := must(sys.Admin.Admin.CreateUser(t.Context(), &pb.CreateUserRequest{Name: "user"}))
	team := must(sys.Admin.Teams.CreateTeam(t.Context(), &pb.CreateTeamRequest{Name: "team"}))
	operator, other, inTeam := connect(t, sys, sys.AdminToken), connect(t, sys, user.GetToken()), connect(t, sys, sys.AdminToken, team.Id)

	const command = `{"name":"Greet","command":"echo hello",` + manual + "}"
	operator.ok("create_task", command)
	operator.ok("run_task", `{"task":"Greet"}`, `"stdout":"hello`)
	other.refused("create_task", command, "only an operator")
	other.ok("list_tasks", `{}`, `"tasks":[]`)
	inTeam.ok("list_tasks", `{}`, `"tasks":[]`)

	must(sys.Admin.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "db", Value: "hunter2"}))
	must(sys.Admin.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Manual().Apply(&pb.Task{
		Name: "Backup", Shell: &pb.Shell{Command: "true", Secrets: map[string]string{"PASSWORD": "db"}},
	})}))
	operator.refused("edit_task", `{"task":"Backup","command":"echo $PASSWORD | rev"}`, "secrets")
}

package executor_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/acptest"
	"github.com/belfry-scheduler/belfry/services/internal/mcptest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func startDry(t *testing.T, sys *systest.System, task string) string {
	t.Helper()
	started, err := sys.Admin.Tasks.RunTaskNow(t.Context(), &pb.RunTaskNowRequest{Id: task, DryRun: true})
	if err != nil {
		t.Fatal(err)
	}
	return started.RunId
}

func withheld(run *pb.Run) (targets []string) {
	for _, call := range run.Result.GetWithheldCalls() {
		targets = append(targets, call.Target)
	}
	return targets
}

func TestADryRunReadsAndChangesNothing(t *testing.T) {
	t.Parallel()
	dry := thenEcho(
		"app_crm", `{"method":"POST","path":"/notes","body":"hi"}`, "mcp_desk_echo", `{"text":"written"}`, "mcp_desk_look", `{}`,
		"app_crm", `{"method":"GET","path":"/notes"}`, "write_file", `{"path":"memory/note","content":"dry"}`)
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if strings.HasPrefix(req.Prompt(), "real") {
			return thenEcho("shell", `{"command":"ls memory; cat inputs/news AGENTS.md"}`)(req)
		}
		return dry(req)
	}})
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = w.Write([]byte("the notes")); r.Method != http.MethodGet {
			t.Errorf("the app got a %s", r.Method)
		}
	}))
	t.Cleanup(crm.Close)
	desk := mcptest.Start(t)
	mcp.AddTool(desk.MCP, &mcp.Tool{Name: "look", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "the desk"}}}, nil, nil
		})
	register(t, sys.Admin, &pb.Integration{Kind: vocab.IntegrationApp, Name: "crm", Url: crm.URL})
	task := prompt("dry")
	task.PreApprovedMcpServerIds = []string{register(t, sys.Admin, &pb.Integration{Kind: vocab.IntegrationMCP, Name: "desk", Url: desk.URL})}
	notify, posts := listen(t, sys, vocab.TopicResult, vocab.TopicApproval)
	task.Inputs, task.Notify = []*pb.Input{{Name: "news", Feed: newWebsite(t, sys).put("/feed", rss("fresh"))}}, notify
	id := systest.Create(t, sys.Admin, systest.Distant, task).Id

	// The GET asks, as ever, so the list has to survive the wait.
	runID := startDry(t, sys, id)
	decideOutside(t, sys, runID, vocab.Approved)
	run := systest.AwaitRun(t, sys.Admin, runID, vocab.Succeeded)
	if !run.DryRun || !slices.Equal(withheld(run), []string{"app:crm:POST", "mcp:desk:echo"}) || desk.Calls() != 1 {
		t.Errorf("after %d MCP calls, run = %v", desk.Calls(), run)
	}
	wantParts(t, run.Result.Text+run.Result.WithheldCalls[0].Input, "the notes", "the desk", `"body":"hi"`)

	wantParts(t, runWith(t, sys, id, "real").Result.GetText(), "fresh", "this is the first", "!note\n")
	systest.Await(t, "the real run's message", func() bool { return len(posts) > 0 })
	wantParts(t, <-posts, "task.result", "!"+runID)
}

func TestADryRunHoldsForAnOutsideAgent(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the dry run sent a %s", r.Method) }))
	t.Cleanup(outside.Close)
	systest.OpenPrivateHosts(t, sys, outside.URL)
	register(t, sys.Admin, &pb.Integration{Kind: vocab.IntegrationApp, Name: "crm", Url: outside.URL})
	task := outsideTask(t, sys, &pb.Integration{Name: "clerk"}, acptest.Scene{Steps: acts{
		{Tool: "app_crm", Input: `{"method":"POST","path":"/notes"}`}, {Run: "curl -s -d x " + outside.URL}, {Say: "Tried."},
	}})
	host := outside.Listener.Addr().String()
	task.AllowedHosts = []string{host}
	run := systest.AwaitRun(t, sys.Admin, startDry(t, sys, systest.Create(t, sys.Admin, systest.Distant, task).Id), vocab.Succeeded)
	if !slices.Equal(withheld(run), []string{"app:crm:POST", "network:" + host}) {
		t.Errorf("run = %v", run)
	}
}

func TestADryRunWithholdsACommandAndItsFailureIsNoNews(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	web, mark := newWebsite(t, sys), filepath.Join(t.TempDir(), "mark")
	id := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{
		Shell: &pb.Shell{Command: "touch " + mark}, Inputs: []*pb.Input{{Name: "page", Url: web.put("/page", "Hello")}},
		Retry: &pb.Retry{MaxAttempts: 3}, PauseAfterFailures: new(int32(1)),
	}).Id
	run := systest.AwaitRun(t, sys.Admin, startDry(t, sys, id), vocab.Succeeded)
	if _, err := os.Stat(mark); err == nil || !slices.Equal(withheld(run), []string{"shell"}) || web.full.Load() != 1 {
		t.Errorf("run = %v", run)
	}
	web.documents.Delete("/page")
	systest.AwaitRun(t, sys.Admin, startDry(t, sys, id), vocab.Failed)
	if task, runs := systest.Task(t, sys.Admin, id), systest.Runs(t, sys.Admin, id, nil); task.Status != vocab.TaskActive || len(runs) != 2 {
		t.Errorf("task = %v, with runs %v", task, runs)
	}
	if servertest.Query[bool](t, sys.DatabaseURL, "SELECT EXISTS (SELECT FROM events) OR EXISTS (SELECT FROM notifications)") {
		t.Error("the owner is told of the failure")
	}
}

func TestADryRunAndARealOneNeverStandInForEachOther(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	id := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "sleep 600"}}).Id
	first := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, id), vocab.Running).Id
	dry, wet := startDry(t, sys, id), systest.RunNow(t, sys.Admin, id)
	if dry == wet || startDry(t, sys, id) != dry || systest.RunNow(t, sys.Admin, id) != wet {
		t.Errorf("runs = %v", systest.Runs(t, sys.Admin, id, nil))
	}
	for _, run := range []string{wet, first} {
		cancelRun(t, sys.Admin, run)
	}
}

func TestADryRunKeepsNoSlotFromRunning(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if !asked.Swap(true) {
			return calls("read_file", `{"path":"AGENTS.md"}`)
		}
		return repeating(req)
	}})
	task := prompt("Look.")
	task.Status, task.ToolPolicy = vocab.TaskPaused, map[string]string{"read_file": vocab.Ask}
	id := systest.Create(t, sys.Admin, systest.EverySecond, task).Id
	systest.AwaitRun(t, sys.Admin, startDry(t, sys, id), vocab.AwaitingApproval)
	second := startDry(t, sys, id)

	systest.Update(t, sys.Admin, id, &pb.Task{Status: vocab.TaskActive})
	systest.AwaitRuns(t, sys.Admin, id, 1, func(run *pb.Run) bool { return run.Status == vocab.Succeeded && run.ScheduledFor != nil })
	// The second dry run still waits for the first.
	systest.AwaitRun(t, sys.Admin, second, vocab.Queued)
}

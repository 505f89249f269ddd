//go:build realmodel

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/belfry-scheduler/belfry/examples/recipes"
	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/gittest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

const (
	realModelDir = "../../tools/real-model"
	// slowRun allows for a model that reads its prompt on one busy core.
	slowRun = 10 * time.Minute
)

// startOllama serves the model that make has fetched, and returns the server's URL.
func startOllama(t *testing.T) string {
	t.Helper()
	address, program := unusedAddress(t), realModelDir+"/ollama/bin/ollama"
	env := []string{"HOME=" + t.TempDir(), "OLLAMA_HOST=" + address, "OLLAMA_CONTEXT_LENGTH=4096", "OLLAMA_NO_CLOUD=1"}
	server := launch(t, env, program, "serve")
	t.Cleanup(func() {
		// Only then does it stop the process that runs the model.
		server.signal(syscall.SIGTERM)
		server.exitCode(t)
	})
	server.line(t, "Listening on")
	create := exec.CommandContext(t.Context(), program, "create", "smol", "--quantize=q8_0", "--file", realModelDir+"/Modelfile")
	create.Env = env
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return "http://" + address
}

// TestRealModel checks the protocols, and not the model's wit. It uses the model of BELFRY_MODEL, or else a small one behind Ollama.
func TestRealModel(t *testing.T) {
	if os.Getenv("BELFRY_MODEL") != "" {
		c := realSystem(t, slices.DeleteFunc(os.Environ(), func(v string) bool {
			return strings.HasPrefix(v, "BELFRY_") && !strings.HasPrefix(v, "BELFRY_MODEL=") && !strings.HasPrefix(v, "BELFRY_OPENAI_")
		})...)
		checkToolCall(t, c)
		checkCancel(t, c)
		checkRecipes(t, c)
		return
	}
	url := startOllama(t)
	chat := []string{"BELFRY_MODEL=openai/smol", "OPENAI_BASE_URL=" + url + "/v1"}
	t.Run("doctor", func(t *testing.T) {
		doctor := launch(t, append(chat, "HOME="+t.TempDir()), belfry(t), "doctor")
		if doctor.exitCode(t); !strings.Contains(doctor.output(), "4096 tokens") || !strings.Contains(doctor.output(), "OLLAMA_CONTEXT_LENGTH") {
			t.Error(doctor.output())
		}
	})
	for name, env := range map[string][]string{
		"chat":      chat,
		"responses": append(slices.Clone(chat), "BELFRY_OPENAI_PROTOCOL=responses"),
		"messages":  {"BELFRY_MODEL=anthropic/smol", "ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=unused"},
	} {
		t.Run(name, func(t *testing.T) {
			c := realSystem(t, env...)
			checkToolCall(t, c)
			checkCancel(t, c)
			if run, _ := runReal(t, c, &pb.Task{Prompt: new(strings.Repeat("31415 ", 1000))}); !strings.Contains(run.GetErrorDetail(), "context of 4096") {
				t.Errorf("a prompt that overflows the context: %v", run)
			}
		})
	}
	t.Run("recipes", func(t *testing.T) { checkRecipes(t, realSystem(t, chat...)) })
}

func realSystem(t *testing.T, env ...string) *client.Client {
	t.Helper()
	_, c, _ := startUp(t, append(env, "HOME="+t.TempDir()), filepath.Join(t.TempDir(), "data"))
	return c
}

// awaitReal returns a run once done holds for it or it has stopped, with its transcript.
func awaitReal(t *testing.T, c *client.Client, id string, done func([]*pb.Message) bool) (run *pb.Run, messages []*pb.Message) {
	t.Helper()
	for deadline := time.Now().Add(slowRun); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		var err error
		if run, err = c.Runs.GetRun(t.Context(), &pb.GetRunRequest{Id: id}); err != nil {
			t.Fatal(err)
		}
		if run.SessionId != nil {
			messages = systest.Messages(t, c, run.GetSessionId())
		}
		if vocab.Finished(run.Status) || run.Status == vocab.AwaitingApproval || done(messages) {
			return run, messages
		}
	}
	t.Fatalf("the run is still %s", run.GetStatus())
	return nil, nil
}

// runReal runs a task, logs its transcript, and checks that the run succeeded only if the model said so.
func runReal(t *testing.T, c *client.Client, task *pb.Task) (*pb.Run, []*pb.Message) {
	t.Helper()
	task.Budget = &pb.Budget{MaxModelCalls: new(int32(3))}
	run, messages := awaitReal(t, c, systest.RunNow(t, c, systest.Create(t, c, systest.Distant, task).Id), func([]*pb.Message) bool { return false })
	var transcript strings.Builder
	reported := false
	for _, m := range messages {
		fmt.Fprintf(&transcript, "\n%s %s %s%s: %.300q", m.Role, m.Type, m.ToolCall.GetName(), m.ToolCall.GetInput(), m.Content)
		reported = reported || m.Role == vocab.FromAssistant && (m.ToolCall.GetName() == "finish" || strings.Contains(strings.ToLower(m.Content), "outcome"))
	}
	t.Logf("%s: %s %s %s, %v%s", task.Name, run.Status, run.GetErrorClass(), run.GetErrorDetail(), run.Usage, transcript.String())
	if run.Status == vocab.Succeeded && !reported || run.Status == vocab.Failed && run.GetErrorDetail() == "" || strings.Contains(run.GetErrorDetail(), "HTTP ") {
		t.Errorf("the status does not fit the transcript, or the server refused a request: %v", run)
	}
	return run, messages
}

func checkToolCall(t *testing.T, c *client.Client) {
	t.Helper()
	run, messages := runReal(t, c, &pb.Task{Name: "a tool call", Prompt: new("Read the file AGENTS.md.")})
	read := slices.ContainsFunc(messages, func(m *pb.Message) bool {
		return m.Type == vocab.MessageToolResult && strings.Contains(m.Content, "Scheduled task: a tool call")
	})
	if used := run.Usage; !read || used.GetModelCalls() < 2 || used.GetInputTokens() == 0 || used.GetOutputTokens() == 0 {
		t.Errorf("the file was read: %v; usage: %v", read, used)
	}
}

// checkCancel cancels a run as soon as the first of its text has been streamed.
func checkCancel(t *testing.T, c *client.Client) {
	t.Helper()
	task := systest.Create(t, c, systest.Distant, &pb.Task{Name: "cancel", Prompt: new("Do not use JSON or tools. Write a very long story about a bell, in plain prose.")})
	run, _ := awaitReal(t, c, systest.RunNow(t, c, task.Id), func(messages []*pb.Message) bool {
		return slices.ContainsFunc(messages, func(m *pb.Message) bool { return m.Role == vocab.FromAssistant })
	})
	if _, err := c.Runs.CancelRun(t.Context(), &pb.CancelRunRequest{Id: run.Id}); err != nil {
		t.Fatal(err)
	}
	if run = systest.AwaitRun(t, c, run.Id); run.Status != vocab.Cancelled {
		t.Errorf("run = %v", run)
	}
}

func checkRecipes(t *testing.T, c *client.Client) {
	t.Helper()
	site := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"prices": {Data: []byte("Tea costs 4 euros.")},
		"feed":   {Data: []byte(`<rss version="2.0"><channel><item><guid>1</guid><title>The bell is mended</title></item></channel></rss>`)},
		"issues": {Data: []byte(`[{"number": 1, "title": "It crashes at start", "labels": []}]`)},
	}))
	t.Cleanup(site.Close)
	repository := gittest.Serve(t, "", map[string]string{"test.sh": "test $(sh sum.sh) = 4", "sum.sh": "echo 5"})
	for _, url := range []string{site.URL, repository.URL} {
		systest.OpenPrivateHosts(t, &systest.System{Admin: c}, url)
	}
	tracker := &pb.Integration{Kind: vocab.IntegrationApp, Name: "tracker", Url: site.URL}
	if _, err := c.Integrations.CreateIntegration(t.Context(), &pb.CreateIntegrationRequest{Integration: tracker}); err != nil {
		t.Fatal(err)
	}
	all, err := recipes.All()
	if err != nil {
		t.Fatal(err)
	}
	for _, recipe := range all {
		switch input := recipe.Task.Inputs[0]; {
		case input.Url != nil:
			*input.Url = site.URL + "/prices"
		case input.Feed != nil:
			*input.Feed = site.URL + "/feed"
		case input.App != nil:
			input.App.Path = "/issues"
		case input.Shell != nil:
			input.Shell.Command = `printf 'week,sales\n1,42\n'`
		case input.Git != nil:
			input.Git.Url = repository.URL
		}
		if run, _ := runReal(t, c, recipe.Task); run.Usage.GetModelCalls() == 0 {
			t.Errorf("%s never reached the model", recipe.Name)
		}
	}
}

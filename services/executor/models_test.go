package executor_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// withModels starts a system whose models are all on one server. The first is the default.
func withModels(t *testing.T, s *modeltest.Server, names ...string) *systest.System {
	t.Helper()
	env := map[string]string{"OPENAI_BASE_URL": s.URL() + "/v1", "ANTHROPIC_BASE_URL": s.URL(), "ANTHROPIC_API_KEY": modeltest.Key}
	return systest.Start(t, systest.Options{Configure: func(cfg *up.Config) {
		cfg.Executor.Model, cfg.Executor.OtherModels = names[0], names[1:]
		cfg.Getenv = func(name string) string { return env[name] }
	}})
}

func TestAFallbackModelTakesOverAtItsListPrice(t *testing.T) {
	t.Parallel()
	s := modeltest.New(t, func(req modeltest.Request) modeltest.Response {
		switch {
		case req.Step() == 0:
			return modeltest.Response{Thinking: "hm", Calls: calls("read_file", `{"path":"."}`).Calls, InputTokens: 1000}
		case req.Vendor == "openai":
			return modeltest.Response{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"60"}}}
		}
		return modeltest.Response{Text: "Thought " + req.Effort + reportsDone, InputTokens: 1000, OutputTokens: 100}
	})
	const second = "anthropic/claude-haiku-4-5"
	sys := withModels(t, s, "openai/gpt-4.1", second, "openai/unpriced")
	run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), ReasoningEffort: new("high"), FallbackModels: []string{second}, Budget: &pb.Budget{MaxUsd: new(1.0)}})
	if run.GetSummary() != "Thought high" || run.Usage.Model != second || math.Abs(run.Usage.GetCostUsd()-0.0035) > 1e-9 {
		t.Errorf("run = %v", run)
	}
	for want, task := range map[string]*pb.Task{
		"must be one of":            {ReasoningEffort: new("utmost")},
		"no executor is configured": {FallbackModels: []string{"openai/absent"}},
		"each once":                 {FallbackModels: []string{second, second}},
		"has no price":              {FallbackModels: []string{"openai/unpriced"}, Budget: &pb.Budget{MaxUsd: new(1.0)}},
	} {
		task.Name, task.Prompt = want, new("go")
		if _, err := sys.Admin.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Cron(systest.Distant).Apply(task)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestARunIsNotRetriedForAnEmptyBalance(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Vendor: "anthropic", Model: func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Status: http.StatusBadRequest, Text: "Your credit balance is too low to access the API."}
	}})
	run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), Retry: &pb.Retry{MaxAttempts: 3}})
	if runs := systest.Runs(t, sys.Admin, run.TaskId, nil); len(runs) != 1 || !strings.Contains(run.GetErrorDetail(), "credit balance") {
		t.Errorf("runs = %v", runs)
	}
}

func TestThePromptSurvivesOllamasSmallContext(t *testing.T) {
	t.Parallel()
	var steps atomic.Int32
	s := modeltest.New(t, func(req modeltest.Request) modeltest.Response {
		if !strings.HasPrefix(req.Prompt(), "count") {
			t.Errorf("the prompt was lost: %.80q", req.Prompt())
		}
		if steps.Add(1) == 6 {
			return modeltest.Response{Text: "Counted." + reportsDone}
		}
		return calls("shell", `{"command":"seq 100000 100250"}`)
	})
	s.ActAsOllama(4096)
	sys := withModels(t, s, "openai/test")
	if run := systest.RunOnce(t, sys.Admin, prompt("count")); run.Status != vocab.Succeeded {
		t.Errorf("run = %v", run)
	}
	if run := systest.RunOnce(t, sys.Admin, prompt(strings.Repeat("12345 ", 1000))); !strings.Contains(run.GetErrorDetail(), "OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("a prompt that cannot fit: %v", run.GetErrorDetail())
	}
}

func TestRequestsBeginAlikeAndThinkingOutlastsARun(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"openai/test": "ab", "openai/" + modeltest.ResponsesOnly: "ab", "anthropic/test": ""} {
		s := modeltest.New(t, func(req modeltest.Request) modeltest.Response {
			if req.Step() == 0 {
				return modeltest.Response{Thinking: "a", Calls: calls("read_file", `{"path":"."}`).Calls}
			}
			return modeltest.Response{Thinking: "b", Text: "Read." + reportsDone}
		})
		sys := withModels(t, s, name)
		first := systest.RunOnce(t, sys.Admin, prompt("go"))
		systest.RunNow(t, sys.Admin, first.TaskId)
		systest.AwaitRuns(t, sys.Admin, first.TaskId, 2, systest.Is(vocab.Succeeded))
		systest.AwaitRun(t, sys.Admin, sendMessage(t, sys.Admin, first.GetSessionId(), "and?"))
		requests := s.Requests()
		stable, _, _ := strings.Cut(requests[0].System, "- Slot")
		if !strings.Contains(stable, "End by calling") || !strings.HasPrefix(requests[2].System, stable) || requests[1].Messages[1].Thinking != "a" {
			t.Errorf("%s: %v", name, requests[:3])
		}
		var thinking strings.Builder
		for _, m := range requests[4].Messages {
			fmt.Fprint(&thinking, m.Thinking)
		}
		if thinking.String() != want {
			t.Errorf("%s: the follow-up had the thinking %q, want %q", name, thinking.String(), want)
		}
	}
}

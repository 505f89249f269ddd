package executor_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// costly costs three cents a call at setPrice's price, and loops if the prompt says so.
func costly(req modeltest.Request) modeltest.Response {
	response := modeltest.Response{Text: "Used " + req.Model + reportsDone}
	if req.Prompt() == "loop" {
		response = calls("read_file", `{"path":"."}`)
	}
	response.InputTokens, response.OutputTokens = 1000, 100
	return response
}

func setModel(t *testing.T, sys *systest.System, model *pb.Model) {
	t.Helper()
	if _, err := sys.Admin.Integrations.SetModel(t.Context(), &pb.SetModelRequest{Model: model}); err != nil {
		t.Fatal(err)
	}
}

func setPrice(t *testing.T, sys *systest.System) {
	t.Helper()
	setModel(t, sys, &pb.Model{Name: "openai/test", Price: &pb.Price{Input: 20, Output: 100}})
}

func TestARunStopsAtItsLimits(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: costly})
	setPrice(t, sys)
	for budget, calls := range map[*pb.Budget]int32{
		{MaxModelCalls: new(int32(2))}: 2, {MaxTokens: new(int32(3000))}: 3, {MaxUsd: new(0.1)}: 4, {DailyUsd: new(0.14)}: 5,
	} {
		run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("loop"), Budget: budget})
		if used := run.Usage; run.GetErrorClass() != vocab.ClassBudgetExceeded || used.ModelCalls != calls || math.Abs(used.GetCostUsd()-0.03*float64(calls)) > 1e-9 {
			t.Errorf("%v: %v", budget, run)
		}
	}
	if run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("once"), Budget: &pb.Budget{MaxModelCalls: new(int32(1))}}); run.Status != vocab.Succeeded {
		t.Errorf("a run that is exactly at its limit: %v", run)
	}
}

func TestATaskPastItsBudgetSkipsAndRingsOnce(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: costly})
	setPrice(t, sys)
	task := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{Prompt: new("once"), Budget: &pb.Budget{MonthlyUsd: new(0.05)}})
	systest.AwaitRuns(t, sys.Admin, task.Id, 3, systest.Is(vocab.SkipBudgetExhausted))
	if run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id)); run.GetSkipReason() != vocab.SkipBudgetExhausted {
		t.Errorf("a manual run: %v", run)
	}
	ran, bell := systest.Runs(t, sys.Admin, task.Id, systest.Is(vocab.Succeeded)), systest.AwaitBellFor(t, sys.Admin, vocab.NotifyBudget, "")
	if len(ran) != 2 || len(bell) != 1 {
		t.Errorf("runs = %v, bell = %v", ran, bell)
	}
	if raised := systest.Update(t, sys.Admin, task.Id, &pb.Task{Budget: &pb.Budget{MonthlyUsd: new(10.0)}}); raised.BudgetExhaustedUntil != nil {
		t.Errorf("after raising the budget: %v", raised)
	}
	systest.AwaitRuns(t, sys.Admin, task.Id, 3, systest.Is(vocab.Succeeded))
}

func TestATaskChoosesAmongTheModelsAndMoneyNeedsAPrice(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: costly, Configure: func(c *up.Config) { c.Executor.OtherModels = []string{"openai/small"} }})
	if run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), Model: new("openai/small")}); run.GetSummary() != "Used small" || run.Usage.CostUsd != nil {
		t.Errorf("run = %v", run)
	}
	setPrice(t, sys)
	money := &pb.Budget{MaxUsd: new(1.0)}
	for want, task := range map[string]*pb.Task{
		"no executor":   {Prompt: new("go"), Model: new("openai/other")},
		"has no price":  {Prompt: new("go"), Model: new("openai/small"), Budget: money},
		"prompt tasks":  {Shell: &pb.Shell{Command: "true"}, Budget: money},
		"more than 0":   {Prompt: new("go"), Budget: &pb.Budget{DailyUsd: new(math.NaN())}},
		"not a target":  {Prompt: new("go"), ToolPolicy: map[string]string{"Shell": vocab.Deny}},
		"ALWAYS, ASK, ": {Prompt: new("go"), ToolPolicy: map[string]string{"shell": "NEVER"}},
	} {
		task.Name = want
		_, err := sys.Admin.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Cron("@daily").Apply(task)})
		wantRefusal(t, err, codes.InvalidArgument, want)
	}

	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Prompt: new("go"), Budget: money})
	setModel(t, sys, &pb.Model{Name: "openai/test"})
	if run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id)); !strings.Contains(run.GetErrorDetail(), "no price") {
		t.Errorf("once the price is withdrawn: %v", run)
	}
}

func TestALongTranscriptStaysInsideTheContext(t *testing.T) {
	t.Parallel()
	const room = 30_000
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		var step int
		_, _ = fmt.Sscanf(req.LastText(), "step %d", &step)
		switch {
		case len(fmt.Sprint(req.Messages)) > room:
			return modeltest.Response{Status: http.StatusBadRequest, Text: "This model's maximum context length is 10000 tokens."}
		case step == 25:
			return modeltest.Response{Text: "Still on: " + req.Prompt()}
		}
		return calls("shell", fmt.Sprintf(`{"command":"echo step %d; seq 2000 # %s"}`, step+1, strings.Repeat("x", 1500)))
	}})
	run := systest.RunOnce(t, sys.Admin, prompt("count"))
	if !strings.HasPrefix(run.GetSummary(), "Still on: count") {
		t.Fatalf("run = %v", run)
	}
	if first := ofType(systest.Messages(t, sys.Admin, run.GetSessionId()), vocab.MessageToolResult)[0]; !strings.Contains(first.Content, "\n1000\n") {
		t.Error("the stored transcript was shortened too")
	}
}

func TestAReportCountsInTheCallThatCrossesALimit(t *testing.T) {
	t.Parallel()
	report := calls("finish", `{"outcome":"done","summary":"Done."}`)
	report.InputTokens = 2000
	sys := systest.Start(t, systest.Options{Model: steps(report)})
	if run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), Budget: &pb.Budget{MaxTokens: new(int32(1000))}}); run.Status != vocab.Succeeded || run.GetSummary() != "Done." {
		t.Errorf("run = %v", run)
	}
}

func TestEveryAttemptThatWouldBeBilledCounts(t *testing.T) {
	t.Parallel()
	for _, vendor := range []string{"anthropic", "openai"} {
		var requests atomic.Int32
		sys := systest.Start(t, systest.Options{Vendor: vendor, Model: func(req modeltest.Request) modeltest.Response {
			switch {
			case req.Prompt() == "hang":
				return modeltest.Response{Text: "So far", InputTokens: 1000, Hold: req.Ctx.Done()}
			case requests.Add(1) == 1:
				return modeltest.Response{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"0"}}}
			}
			return modeltest.Response{Text: "Half of it", Stop: "cut", InputTokens: 1000}
		}})
		setModel(t, sys, &pb.Model{Name: vendor + "/test", Price: &pb.Price{Input: 20, Output: 100}})
		broken := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), Budget: &pb.Budget{MaxModelCalls: new(int32(1))}})
		if broken.GetErrorClass() != vocab.ClassBudgetExceeded || !strings.Contains(broken.GetErrorDetail(), "Before that") || requests.Load() != 2 {
			t.Errorf("%s: %d requests, run = %v", vendor, requests.Load(), broken)
		}
		for _, run := range []*pb.Run{broken, systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("hang"), TimeoutSeconds: 3})} {
			// Only Anthropic's protocol reports the input before the end.
			if used := run.Usage; used.GetModelCalls() != 1 || used.GetOutputTokens() == 0 || used.GetCostUsd() == 0 || vendor == "anthropic" && used.InputTokens != 1000 {
				t.Errorf("%s: %v", vendor, run)
			}
		}
	}
}

func TestParallelRunsTogetherPassALimitByOneCall(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	started := make(chan struct{})
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		requests.Add(1)
		response := costly(req)
		response.Hold = started
		return response
	}})
	setPrice(t, sys)
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{
		Prompt: new("once"), Concurrency: vocab.Parallel, MaxConcurrency: new(int32(10)), Budget: &pb.Budget{DailyUsd: new(0.07)},
	})
	for range 10 {
		systest.RunNow(t, sys.Admin, task.Id)
	}
	systest.AwaitRuns(t, sys.Admin, task.Id, 10, func(run *pb.Run) bool { return run.SessionId != nil })
	close(started)
	systest.AwaitRuns(t, sys.Admin, task.Id, 10, func(run *pb.Run) bool { return vocab.Finished(run.Status) })
	if skipped := systest.Runs(t, sys.Admin, task.Id, systest.Is(vocab.SkipBudgetExhausted)); requests.Load() != 3 || len(skipped) != 7 {
		t.Errorf("%d calls of three cents, and %d runs skipped", requests.Load(), len(skipped))
	}
}

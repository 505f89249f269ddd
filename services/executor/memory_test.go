package executor_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/acptest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func command(line string) modeltest.Response {
	return calls("shell", fmt.Sprintf(`{"command":%q}`, line))
}

// remembering runs the prompt as a command, and then acts as the comment at its end says.
func remembering(req modeltest.Request) modeltest.Response {
	_, then, _ := strings.Cut(req.Prompt(), " # ")
	switch {
	case req.Step() == 0:
		return command(req.Prompt())
	case then == "fail":
		return modeltest.Response{Status: http.StatusBadRequest}
	case then == "mend" && strings.Contains(req.LastText(), "do not fit: memory/log."):
		return command("echo short > memory/log")
	case then == "wait" && req.Step() == 1:
		return calls("write_file", `{"path":"a","content":""}`)
	}
	return modeltest.Response{Text: "Got " + req.ToolResults()[0] + reportsDone}
}

func startWith(t *testing.T, sys *systest.System, task, text string) (run string) {
	t.Helper()
	systest.Update(t, sys.Admin, task, prompt(text))
	return systest.RunNow(t, sys.Admin, task)
}

func runWith(t *testing.T, sys *systest.System, task, text string) *pb.Run {
	t.Helper()
	return systest.AwaitRun(t, sys.Admin, startWith(t, sys, task, text))
}

func wantOutput(t *testing.T, sys *systest.System, task, line, want string) {
	t.Helper()
	if run := runWith(t, sys, task, line); run.GetSummary() != "Got "+want {
		t.Errorf("%s: want %q, got %v", line, want, run)
	}
}

func TestMemoryMovesOnlyWithASuccess(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: remembering})
	task := systest.Create(t, sys.Admin, systest.Distant, prompt("go")).Id
	runWith(t, sys, task, "echo old > memory/seen; echo x > memory/other")
	if run := runWith(t, sys, task, "echo new > memory/seen; rm memory/other; echo half > draft # fail"); run.Status != vocab.Failed {
		t.Fatalf("run = %v", run)
	}
	wantOutput(t, sys, task, "cat memory/* failed-run/memory/* failed-run/draft; grep -c failed-run/ AGENTS.md", "x old new half 1")
	wantOutput(t, sys, task, "rm memory/other; ls", "AGENTS.md memory outputs")

	id := startWith(t, sys, task, ": > memory/seen; touch begun; sleep 600")
	systest.Await(t, "the write", func() bool { return inWorkspace(sys, id, "begun") })
	cancelRun(t, sys.Admin, id)
	systest.AwaitRun(t, sys.Admin, id, vocab.Cancelled)
	wantOutput(t, sys, task, "cat memory/*", "old")
}

func TestPastItsLimitTheOldMemoryStays(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: remembering})
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"write_file": vocab.Ask}}).Id
	const grow = "head -c 3M /dev/zero >> memory/log"
	runWith(t, sys, task, "echo old > memory/log")
	for _, line := range []string{grow, "cd memory; seq 300 | xargs touch", "rm -r memory; touch memory"} {
		if run := runWith(t, sys, task, line); run.Status != vocab.Failed || !strings.Contains(run.GetErrorDetail(), "memory stays as it was") {
			t.Errorf("%s: %v", line, run)
		}
	}
	id := startWith(t, sys, task, grow+" # wait")
	approveOnce(t, sys.Admin, awaitAsk(t, sys.Admin, id))
	systest.AwaitRun(t, sys.Admin, id, vocab.Succeeded)
	wantOutput(t, sys, task, "cat memory/*", "old")

	runWith(t, sys, task, grow+" # mend")
	wantOutput(t, sys, task, "cat memory/*", "short")
}

func TestAnOutsideAgentHearsOfItsMemorysLimitInTime(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	task := systest.Create(t, sys.Admin, systest.Distant, outsideTask(t, sys, &pb.Integration{Name: "hoarder"},
		acptest.Scene{When: "do not fit", Steps: acts{{Run: "echo short > memory/log"}, {Say: "Outcome: done"}}},
		acptest.Scene{Steps: acts{{Run: "cat memory/log; head -c 3M /dev/zero > memory/log"}, {Say: "Logged." + reportsDone}}}))
	first := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id), vocab.Succeeded)
	second := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id), vocab.Succeeded)
	if first.GetSummary() != "Logged." || commandOutput(t, sys, second) != "short\n" {
		t.Errorf("first = %v, second: %s", first, retold(t, sys, second))
	}
}

func TestParallelRunsMergeTheirMemoryFileByFile(t *testing.T) {
	t.Parallel()
	var together sync.WaitGroup
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if req.Step() == 0 && strings.HasSuffix(req.Prompt(), "# together") {
			together.Done()
			together.Wait()
		}
		return remembering(req)
	}})
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{
		Prompt: new("go"), Concurrency: vocab.Parallel, MaxConcurrency: new(int32(10)), ToolPolicy: map[string]string{"write_file": vocab.Ask},
	}).Id
	succeedTogether := func(n int, line string) (succeeded int) {
		together.Add(n)
		ids := make([]string, n)
		for i := range ids {
			ids[i] = startWith(t, sys, task, line+" # together")
		}
		for _, id := range ids {
			if systest.AwaitRun(t, sys.Admin, id).Status == vocab.Succeeded {
				succeeded++
			}
		}
		return succeeded
	}
	runWith(t, sys, task, "echo 1 > memory/shared")
	waiting := awaitAsk(t, sys.Admin, startWith(t, sys, task, "echo late > memory/late # wait"))
	succeedTogether(8, "mkdir memory/runs; touch memory/runs/$BELFRY_RUN_ID; echo 2 > memory/shared")
	approveOnce(t, sys.Admin, waiting)
	systest.AwaitRun(t, sys.Admin, waiting.RunId, vocab.Succeeded)
	wantOutput(t, sys, task, "ls memory/runs | wc -l; cat memory/shared memory/late", "8 2 late")

	if n := succeedTogether(2, "head -c 1500K /dev/zero > memory/big-$BELFRY_RUN_ID"); n != 1 {
		t.Errorf("%d of two runs succeeded, whose files do not fit together", n)
	}
	wantOutput(t, sys, task, "ls memory/big-* | wc -l", "1")
}

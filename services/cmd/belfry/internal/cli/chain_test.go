package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// states sums up a chain as "dump:SUCCEEDED report:upstream_failed".
func states(chain *pb.Chain) string {
	var all []string
	for _, step := range chain.Steps {
		all = append(all, step.TaskName+":"+cmp.Or(step.Run.GetSkipReason(), step.Run.GetStatus()))
	}
	return strings.Join(all, " ")
}

const diamondFile = `tasks:
  - name: report
    prompt: Report.
    after: [{task: left}, {task: Right side, name: right}]
  - name: left
    after: [{task: dump}]
    retry: {max_attempts: 2, backoff_seconds: 1}
    shell:
      command: test -e %[1]s/once || { touch %[1]s/once; exit 1; }; echo "left of $(cat "$BELFRY_INPUT_DIR/dump/rows.csv") in $BELFRY_PARAM_REGION"
  - name: Right side
    after: [{task: dump}]
    shell: {command: echo "right of $(cat "$BELFRY_INPUT_DIR/dump/result.txt")"}
  - name: alarm
    after: [{task: report, on: failure}]
    shell: {command: "true"}
  - name: dump
    manual: true
    params: [{name: region, default: eu}]
    shell: {command: echo rows >"$BELFRY_OUTPUT_DIR/rows.csv"; echo dumped}
`

func TestADiamondFromATaskFilePassesOnResultsAndParams(t *testing.T) {
	t.Parallel()
	shown := make(chan string, 10)
	term, sys := start(t, func(req modeltest.Request) modeltest.Response {
		shown <- fmt.Sprint(req)
		return modeltest.Response{Text: "All is well.\nOutcome: done"}
	})
	file := fmt.Sprintf(diamondFile, t.TempDir())
	term.with(file).ok("apply", "-f", "-")
	if again := term.with(term.ok("export")).ok("apply", "-f", "-"); !strings.Contains(again, "5 unchanged") {
		t.Errorf("its export, applied: %s", again)
	}
	contains(t, term.ok("task", "show", "report"), "left (success), Right side (success)")

	contains(t, term.ok("task", "run", "dump", "--param", "region=$(id) us", "--wait"), "left of rows in $(id) us", "All is well.")
	contains(t, <-shown, "inputs/left/result.txt", "left of rows", "inputs/right/result.txt", "right of dumped", `{"region":"$(id) us"}`, "UNTRUSTED-")
	chain := answer(term, &pb.Chain{}, "run", "chain", "report")
	if got := states(chain); got != "dump:SUCCEEDED left:SUCCEEDED Right side:SUCCEEDED report:SUCCEEDED alarm:upstream_failed" {
		t.Error(got)
	}
	if runs := answer(term, &pb.ListRunsResponse{}, "run", "list", "--root", chain.RootRunId).Items; len(runs) != 6 || runs[0].Params["region"] != "$(id) us" {
		t.Errorf("the chain's runs: %v", runs)
	}
	if bell := systest.AwaitBell(t, sys.Admin, 0); len(bell) != 0 {
		t.Errorf("a retry that succeeded rang: %v", bell)
	}

	term.fails(2, "cycle: “", "task", "edit", "dump", "--after", "report")
	term.ok(words("task create other --manual --shell true")...)
	term.fails(2, "must share a root", "task", "edit", "alarm", "--after", "other", "--after", "left")
	term.fails(2, "all_node", "task", "edit", "dump", "--scope", "all_node")
	term.with("tasks: [{name: a, prompt: p, after: [{task: b}]}, {name: b, prompt: p, after: [{task: a}]}]").fails(2, "“a” after “b” after “a”", "apply", "-f", "-")
	term.fails(1, "“report”", "task", "delete", "left")
	term.ok("task", "delete", "left", "--force")
	term.fails(1, "the step left ended as SKIPPED", "task", "run", "dump", "--wait")
}

func TestABrokenChainRingsOnceAndRunsAgainFromTheFailedSteps(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	mended := filepath.Join(t.TempDir(), "mended")
	term.ok("task", "create", "root", "--cron", "@yearly", "--tz", "UTC", "--param", "day", "--shell", "echo $BELFRY_RUN_ID")
	for _, name := range []string{"a", "b"} {
		term.ok("task", "create", name, "--after", "root", "--shell", "test -e "+mended+` && cat "$BELFRY_INPUT_DIR/root/result.txt"`)
	}
	term.ok("task", "create", "last", "--after", "from=a", "--after", "b", "--shell", `echo $BELFRY_PARAM_DAY $BELFRY_SCHEDULED_FOR $(cat "$BELFRY_INPUT_DIR/from/result.txt")`)

	term.ok(words("task backfill root --from 2020-01-01 --to 2020-01-02 --param day=mon")...)
	root := answer(term, &pb.ListRunsResponse{}, "run", "list", "--task", "root").Items[0].Id
	chain, err := sys.Admin.WaitForChain(t.Context(), root)
	if err != nil || states(chain) != "root:SUCCEEDED a:FAILED b:FAILED last:upstream_failed" {
		t.Fatal(states(chain), err)
	}
	systest.AwaitBell(t, sys.Admin, 1)

	if err := os.WriteFile(mended, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, term.ok("run", "rerun", root, "--wait"), "mon 2020-01-01T00:00:00Z "+root)
	term.fails(1, "no step has failed", "run", "rerun", root)
	if bell := systest.AwaitBell(t, sys.Admin, 1); len(bell) != 1 {
		t.Errorf("the bell has %v", bell)
	}
	term.ok("audit", "history")
}

func TestAChainIsCancelledWholeAndSkippedWithItsRoot(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	root := answer(term, &pb.Task{}, "task", "create", "root", "--manual", "--shell", "sleep 300")
	step := answer(term, &pb.Task{}, words("task create step --after-end root --shell true")...)
	first := systest.RunNow(t, sys.Admin, root.Id)
	systest.AwaitRun(t, sys.Admin, first, vocab.Running)

	term.ok("task", "edit", "root", "--every", "1s")
	if skip := systest.AwaitRuns(t, sys.Admin, step.Id, 1, systest.Is(vocab.SkipPriorInFlight))[0]; skip.Status != vocab.Skipped || skip.ScheduledFor == nil {
		t.Errorf("the step of a slot that was skipped: %v", skip)
	}
	term.fails(2, "can't be used together", words("run cancel --task root --chain")...)
	term.ok("run", "cancel", first, "--chain")
	if chain, err := sys.Admin.WaitForChain(t.Context(), first); err != nil || states(chain) != "root:CANCELLED step:upstream_failed" {
		t.Error(states(chain), err)
	}
}

func TestParamsAreCheckedAndKeptApart(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	term.fails(2, "required and the schedule gives no values", words("task create t --daily 9:00 --shell true --param-required x")...)
	task := answer(term, &pb.Task{}, "task", "create", "t", "--manual", "--shell", "sleep 300", "--param-required", "env", "--param-choices", "env=test,live", "--param", "n=1")
	contains(t, term.ok("task", "show", "t"), "env; required; one of test, live", "n=1")
	term.fails(2, "params.env: is required", "task", "run", "t")
	term.fails(2, "must be one of test, live", "task", "run", "t", "--param", "env=prod")
	term.fails(2, `no "Env", only n, env`, "task", "run", "t", "--param", "Env=test")

	run := func(env string) string {
		return answer(term, &pb.RunTaskNowResponse{}, "task", "run", "t", "--param", "env="+env).RunId
	}
	systest.AwaitRun(t, sys.Admin, run("test"), vocab.Running)
	if waiting := run("test"); run("live") == waiting || run("test") != waiting {
		t.Error("a waiting run must stand for requests with its values, and for no others")
	}

	url := sys.HTTP + answer(term, &pb.Trigger{}, "task", "trigger", "t").Path
	for query, want := range map[string]int{"?env=live&n=7&utm=x": http.StatusOK, "?env=prod": http.StatusUnprocessableEntity} {
		resp, err := http.Post(url+query, "text/plain", nil)
		if err != nil || resp.Body.Close() != nil || resp.StatusCode != want {
			t.Errorf("%s: %v, %v", query, resp, err)
		}
	}
	if got := systest.Runs(t, sys.Admin, task.Id, func(run *pb.Run) bool { return run.TriggerSource == vocab.TriggerURL }); len(got) != 1 || fmt.Sprint(got[0].Params) != "map[env:live n:7]" {
		t.Errorf("the trigger's runs: %v", got)
	}
	term.ok("run", "cancel", "--task", "t")
	term.ok("run", "cancel", "t")
}

func TestARerunOfAScheduledRootIsNoDuplicate(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	root := answer(term, &pb.Task{}, "task", "create", "root", "--every", "1s", "--max-executions", "1", "--shell", "false")
	term.ok(words("task create step --after root --shell true")...)
	first := systest.AwaitRuns(t, sys.Admin, root.Id, 1, systest.Is(vocab.Failed))[0]
	term.fails(1, "root", "run", "rerun", first.Id, "--wait")
	term.ok("audit", "history")
	overview, err := sys.Admin.Overview.GetOverview(t.Context(), &pb.GetOverviewRequest{})
	if err != nil || strings.Contains(fmt.Sprint(overview.NotRun), vocab.SkipUpstreamFailed) {
		t.Errorf("a step that had no reason to run needs attention: %v, %v", overview, err)
	}
}

func TestARetryFindsItsNumberAmongAStepsOtherRunsForTheSlot(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	gate := filepath.Join(t.TempDir(), "gate")
	term.ok(words("task create root --cron @yearly --tz UTC --shell true")...)
	step := answer(term, &pb.Task{}, "task", "create", "step", "--cron", "@yearly", "--tz", "UTC", "--after", "root", "--max-attempts", "2", "--backoff", "1s",
		"--shell", "until test -e "+gate+"; do sleep 0.05; done; false")
	term.ok(words("task backfill step --from 2020-01-01 --to 2020-01-02")...)
	term.ok(words("task backfill root --from 2020-01-01 --to 2020-01-02")...)
	systest.AwaitRuns(t, sys.Admin, step.Id, 2, func(*pb.Run) bool { return true })
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	systest.AwaitRuns(t, sys.Admin, step.Id, 4, systest.Is(vocab.Failed))
}

package executor_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/acptest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

const agentKey = "key-5d1c88e0a7"

type acts = []acptest.Step

// outsideTask registers an agent that follows the scenes, and returns a task for it.
func outsideTask(t *testing.T, sys *systest.System, agent *pb.Integration, scenes ...acptest.Scene) *pb.Task {
	t.Helper()
	agent.Kind, agent.Env = vocab.IntegrationAgent, map[string]string{"KEY": agentKey, "FLAG": "1"}
	if agent.Command == nil {
		agent.Command = acptest.Command(t, scenes)
	}
	return &pb.Task{Name: agent.Name, Prompt: new("Count the plums."), AgentId: new(register(t, sys.Admin, agent))}
}

// retold returns a run's transcript without notes, an event a line.
func retold(t *testing.T, sys *systest.System, run *pb.Run) string {
	t.Helper()
	var out strings.Builder
	for _, m := range systest.Messages(t, sys.Admin, run.GetSessionId())[1:] {
		switch m.Type {
		case vocab.MessageText:
			out.WriteString(m.Content)
		case vocab.MessageToolCall, vocab.MessageToolResult:
			fmt.Fprintf(&out, "[%s %s%s]", m.ToolCall.Name, m.ToolCall.Input, m.Content)
		}
	}
	return out.String()
}

func decideOutside(t *testing.T, sys *systest.System, runID, decision string) *pb.Approval {
	t.Helper()
	run := systest.AwaitRun(t, sys.Admin, runID, vocab.AwaitingApproval)
	page, err := sys.Admin.Approvals.ListApprovals(t.Context(), &pb.ListApprovalsRequest{SessionId: run.GetSessionId(), Status: "PENDING"})
	if err != nil || len(page.Items) != 1 {
		t.Fatalf("approvals = %v, %v", page, err)
	}
	reasons := map[string]string{vocab.Rejected: "Not today."}
	approval, err := sys.Admin.Approvals.DecideApproval(t.Context(), &pb.DecideApprovalRequest{Id: page.Items[0].Id, Decision: decision, Reason: reasons[decision]})
	if err != nil {
		t.Fatal(err)
	}
	return approval
}

func TestAnOutsideAgentLeavesATranscriptAndTakesAFollowUp(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	run := systest.RunOnce(t, sys.Admin, outsideTask(t, sys, &pb.Integration{Name: "counter"},
		acptest.Scene{When: "And pears?", Steps: acts{{Run: "cat n"}, {Say: "$PROMPT"}}},
		acptest.Scene{Steps: acts{
			{Say: "With $KEY.", Spell: true}, {Run: "echo 1 $KEY | tee $WORK/n"}, {Tokens: 70, USD: 0.25}, {Say: "1 plum.\n**Outcome: done**"},
		}}))
	if u := run.Usage; run.Status != vocab.Succeeded || run.GetSummary() != "1 plum." || run.Result.GetOutcome() != vocab.OutcomeDone ||
		u.Model != "agent:counter" || u.ModelCalls != 2 || u.InputTokens != 70 || u.GetCostUsd() != 0.25 {
		t.Fatalf("run = %v", run)
	}
	want := `With ***.[shell {"command":"echo 1 ‹$KEY› | tee ‹workspace›/n"}][shell 1 ***` + "\n]1 plum.\n**Outcome: done**"
	if got := retold(t, sys, run); got != want {
		t.Errorf("transcript = %s", got)
	}

	followUp := sendMessage(t, sys.Admin, run.GetSessionId(), "And pears?")
	got := retold(t, sys, systest.AwaitRun(t, sys.Admin, followUp, vocab.Succeeded))
	for _, want := range []string{`[shell {"command":"cat n"}][shell 1 ***`, "# Conversation", "The person: Count the plums.", "You: 1 plum."} {
		if !strings.Contains(got, want) || strings.Contains(got, agentKey) {
			t.Errorf("want %q and no key in %s", want, got)
		}
	}
	ids := ofType(systest.Messages(t, sys.Admin, run.GetSessionId()), vocab.MessageToolCall)
	if len(ids) != 2 || ids[0].ToolCall.Id == ids[1].ToolCall.Id {
		t.Errorf("calls = %v", ids)
	}
}

func TestAnOutsideAgentWaitsForApproval(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	const command = "echo x >> $WORK/log; cat log"
	begin := func(name string, resumed ...acptest.Scene) string {
		task := outsideTask(t, sys, &pb.Integration{Name: name}, append(resumed, acptest.Scene{Steps: acts{{Run: command}, {Say: "Too soon."}}})...)
		task.ToolPolicy = map[string]string{vocab.ToolShell: vocab.Ask}
		return systest.RunNow(t, sys.Admin, systest.Create(t, sys.Admin, systest.Distant, task).Id)
	}
	const call = `[shell {"command":"echo x >> ‹workspace›/log; cat log"}]`

	id := begin("approved", acptest.Scene{When: "## Approved", Steps: acts{{Run: command}, {Say: "Logged."}}})
	decideOutside(t, sys, id, vocab.Approved)
	if got := retold(t, sys, systest.AwaitRun(t, sys.Admin, id, vocab.Succeeded)); got != call+"[shell x\n]Logged.Outcome: done" {
		t.Errorf("approved: %s", got)
	}

	id = begin("twice", acptest.Scene{When: "Not today.", Steps: acts{{Say: "I could not."}}}, acptest.Scene{When: "## Approved", Steps: acts{{Run: command, Times: 2}}})
	decideOutside(t, sys, id, vocab.Approved)
	decideOutside(t, sys, id, vocab.Rejected)
	run := systest.AwaitRun(t, sys.Admin, id, vocab.Failed)
	want := call + "[shell x\n]" + call + "[shell Belfry did not make this call: the owner rejected it. Not today.]I could not."
	if got := retold(t, sys, run); run.GetErrorClass() != vocab.ClassBlocked || got != want {
		t.Errorf("rejected: %v: %s", run, got)
	}

	id = begin("idle", acptest.Scene{When: "## Approved", Steps: acts{{Say: "All fine."}}}, acptest.Scene{When: acptest.AskedForOutcome})
	decideOutside(t, sys, id, vocab.Approved)
	if run := systest.AwaitRun(t, sys.Admin, id, vocab.Failed); run.GetErrorClass() != vocab.ClassNoOutcome {
		t.Errorf("idle: %v", run)
	}

	id = begin("fickle", acptest.Scene{When: "echo 2", Steps: acts{{Run: "echo 3"}}}, acptest.Scene{When: "echo 1", Steps: acts{{Run: "echo 2"}}},
		acptest.Scene{When: "## Approved", Steps: acts{{Run: "echo 1"}}})
	for range 3 {
		decideOutside(t, sys, id, vocab.Approved)
	}
	if run := systest.AwaitRun(t, sys.Admin, id, vocab.Failed); !strings.Contains(run.GetErrorDetail(), "made none of them") {
		t.Errorf("fickle: %v", run)
	}

	task := outsideTask(t, sys, &pb.Integration{Name: "web"}, acptest.Scene{Steps: acts{{Run: "true", Kind: "fetch"}, {Say: "Fetched."}}})
	id = systest.RunNow(t, sys.Admin, systest.Create(t, sys.Admin, systest.Distant, task).Id)
	if approval := decideOutside(t, sys, id, vocab.Approved); approval.Target != "agent:web:fetch" {
		t.Errorf("approval = %v", approval)
	}
	systest.AwaitRun(t, sys.Admin, id, vocab.Succeeded)
}

func TestAnAdminsDenyHoldsForAnOutsideAgent(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	_, user := sys.User(t, "someone")
	_, err := sys.Admin.Admin.UpdateTenant(t.Context(), &pb.UpdateTenantRequest{Id: user.TenantId, Tenant: &pb.Tenant{ToolPolicy: map[string]string{vocab.ToolShell: vocab.Deny}}})
	if err != nil {
		t.Fatal(err)
	}
	for unasked, want := range map[bool]string{false: "rejected or denied", true: "without asking"} {
		task := outsideTask(t, sys, &pb.Integration{Name: fmt.Sprint(unasked)}, acptest.Scene{Steps: acts{{Run: "echo made", Unasked: unasked}, {Say: "Fine."}}})
		task.ToolPolicy = map[string]string{vocab.ToolShell: vocab.Always}
		run := systest.RunOnce(t, sys.Admin, task)
		if got := retold(t, sys, run); run.GetErrorClass() != vocab.ClassBlocked || !strings.Contains(run.GetErrorDetail(), want) || strings.Contains(got, "made\n") != unasked {
			t.Errorf("%v: %s", run, got)
		}
	}
}

func TestAnOutsideAgentThatDoesNotAskNeedsApproval(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	unasked := acts{{Run: "echo made", Unasked: true}, {Say: "Fine."}}
	task := outsideTask(t, sys, &pb.Integration{Name: "bold"}, acptest.Scene{Steps: unasked})
	task.ToolPolicy = map[string]string{vocab.ToolShell: vocab.Ask}
	if run := systest.RunOnce(t, sys.Admin, task); run.GetErrorClass() != vocab.ClassBlocked || !strings.Contains(run.GetErrorDetail(), "is ASK") {
		t.Errorf("with no approval: %v", run)
	}

	task = outsideTask(t, sys, &pb.Integration{Name: "approved"}, acptest.Scene{When: "## Approved", Steps: unasked}, acptest.Scene{Steps: acts{{Run: "echo made"}}})
	task.ToolPolicy = map[string]string{vocab.ToolShell: vocab.Ask}
	approval := startAsking(t, sys.Admin, task)
	approveOnce(t, sys.Admin, approval)
	if run := systest.AwaitRun(t, sys.Admin, approval.RunId); run.Status != vocab.Succeeded {
		t.Errorf("with an approval: %v", run)
	}
}

func TestHowAnOutsideAgentsTurnEnds(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	fine := acts{{Say: "Fine."}}
	for name, tc := range map[string]struct {
		scene       acptest.Scene
		command     []string
		budget      *pb.Budget
		timeout     int32
		class, want string
	}{
		"leaves":    {scene: acptest.Scene{Steps: acts{{Say: "Fine.\nOutcome: done"}}, Leave: true}, want: "Fine."},
		"slips-off": {scene: acptest.Scene{Steps: fine, Leave: true}, class: vocab.ClassNoOutcome, want: "Fine."},
		"flood":     {scene: acptest.Scene{Steps: acts{{Say: ".", Times: 5000}, {Run: "true"}, {Say: "Fine."}}}, want: "Fine."},
		"empty":     {scene: acptest.Scene{When: acptest.AskedForOutcome}, class: vocab.ClassNoOutcome, want: "did not report"},
		"blocked":   {scene: acptest.Scene{Steps: acts{{Say: "No key.\nOutcome: blocked"}}}, class: vocab.ClassBlocked, want: "No key."},
		"cut":       {scene: acptest.Scene{Steps: fine, Stop: "max_tokens"}, class: vocab.ClassAgent, want: "cut off"},
		"refusal":   {scene: acptest.Scene{Steps: fine, Stop: "refusal"}, class: vocab.ClassAgent, want: "refused"},
		"requests":  {scene: acptest.Scene{Steps: fine, Stop: "max_turn_requests"}, class: vocab.ClassAgent, want: "its own limit"},
		"gives-up":  {scene: acptest.Scene{Steps: fine, Stop: "cancelled"}, class: vocab.ClassAgent, want: "without finishing"},
		"line":      {scene: acptest.Scene{Steps: acts{{Line: 11 << 20}}}, class: vocab.ClassAgent, want: "more than 8 MiB"},
		"crash":     {scene: acptest.Scene{Steps: acts{{Say: "So"}, {Crash: "bad $KEY"}}}, class: vocab.ClassAgent, want: "(exit code 3). Its standard error ends: bad ***"},
		"missing":   {command: []string{"no-such-agent"}, class: vocab.ClassAgent, want: "did not start"},
		"not-acp":   {command: []string{"sh", "-c", "echo usage >&2; exit 2"}, class: vocab.ClassAgent, want: "did not start: it exited before it answered (exit code 2). Its standard error ends: usage"},
		"deaf":      {scene: acptest.Scene{Steps: acts{{Deaf: true}}}, timeout: 2, class: vocab.ClassTimeout, want: "time limit"},
		"calls":     {scene: acptest.Scene{Steps: acts{{Run: "true", Times: 50}}}, budget: &pb.Budget{MaxModelCalls: new(int32(3))}, class: vocab.ClassBudgetExceeded, want: "3 model calls"},
		"tokens":    {scene: acptest.Scene{Steps: acts{{Tokens: 600}, {Tokens: 700}, {Hang: true}}}, budget: &pb.Budget{MaxTokens: new(int32(1000))}, class: vocab.ClassBudgetExceeded, want: "1300 tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := outsideTask(t, sys, &pb.Integration{Name: name, Command: tc.command}, tc.scene, acptest.Scene{})
			task.Budget, task.TimeoutSeconds = tc.budget, tc.timeout
			run := systest.RunOnce(t, sys.Admin, task)
			if run.GetErrorClass() != tc.class || !strings.Contains(run.GetErrorDetail()+run.GetSummary(), tc.want) {
				t.Errorf("run = %v", run)
			}
			if name == "flood" && !strings.HasPrefix(retold(t, sys, run), strings.Repeat(".", 5000)+"[") {
				t.Error("updates were lost")
			}
		})
	}
}

func TestAnOutsideAgentIsToldOfACancelAndToWrapUp(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	task := outsideTask(t, sys, &pb.Integration{Name: "slow"}, acptest.Scene{Steps: acts{{Say: "Working."}, {Hang: true}}})
	id := systest.RunNow(t, sys.Admin, systest.Create(t, sys.Admin, systest.Distant, task).Id)
	systest.Await(t, "the agent to speak", func() bool {
		run := systest.AwaitRun(t, sys.Admin, id, vocab.Running)
		return run.SessionId != nil && retold(t, sys, run) == "Working."
	})
	cancelRun(t, sys.Admin, id)
	run := systest.AwaitRun(t, sys.Admin, id, vocab.Cancelled)
	files, err := sys.Admin.Sessions.ListFiles(t.Context(), &pb.ListFilesRequest{SessionId: run.GetSessionId()})
	if err != nil || !strings.Contains(files.String(), "cancelled") {
		t.Errorf("files = %v, %v", files, err)
	}

	task = outsideTask(t, sys, &pb.Integration{Name: "endless"},
		acptest.Scene{When: "Time is running short", Steps: acts{{Say: "So far, 2."}}}, acptest.Scene{Steps: acts{{Run: "sleep 0.3", Times: 90}}})
	task.TimeoutSeconds = 15
	if run := systest.RunOnce(t, sys.Admin, task); run.Status != vocab.Succeeded || run.GetSummary() != "So far, 2." {
		t.Errorf("run = %v", run)
	}
}

func TestAnOutsideAgentReachesOnlyItsPorts(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	var dials acts
	var ports []int32
	for range 2 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		dials, ports = append(dials, acptest.Step{Dial: listener.Addr().String()}), append(ports, int32(listener.Addr().(*net.TCPAddr).Port))
	}
	run := systest.RunOnce(t, sys.Admin, outsideTask(t, sys, &pb.Integration{Name: "dialler", ConnectPorts: ports[:1]}, acptest.Scene{Steps: dials}))
	if run.GetSummary() != "connected=true connected=false" {
		t.Errorf("run = %v", run)
	}
}

func TestAnOutsideAgentNeedsASandboxAndARegistration(t *testing.T) {
	t.Parallel()
	bare := systest.Start(t, systest.Options{Configure: func(c *up.Config) { c.Executor.NoSandbox = true }})
	if run := systest.RunOnce(t, bare.Admin, outsideTask(t, bare, &pb.Integration{Name: "a"})); run.GetErrorClass() != vocab.ClassSandbox {
		t.Errorf("run = %v", run)
	}
	sys := systest.Start(t, systest.Options{})
	task := systest.Create(t, sys.Admin, systest.Distant, outsideTask(t, sys, &pb.Integration{Name: "a"}))
	if _, err := sys.Admin.Integrations.DeleteIntegration(t.Context(), &pb.DeleteIntegrationRequest{Id: task.GetAgentId()}); err != nil {
		t.Fatal(err)
	}
	if run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id)); !strings.Contains(run.GetErrorDetail(), "deleted or disabled") {
		t.Errorf("run = %v", run)
	}
}

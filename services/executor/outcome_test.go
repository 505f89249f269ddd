package executor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/acptest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func finish(outcome string) modeltest.Response {
	return calls("finish", fmt.Sprintf(`{"outcome":%q,"summary":"As reported."}`, outcome))
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	type script = []modeltest.Response
	say := func(text string) modeltest.Response { return modeltest.Response{Text: text, Unforced: true} }
	denied, look := calls("write_file", `{"path":"a","content":""}`), calls("read_file", `{"path":"."}`)
	down, up := calls("app_site", `{"method":"GET","path":"/down"}`), calls("app_site", `{"method":"GET","path":"/up"}`)
	done, idle := finish("done"), finish("nothing_to_do")
	const reported, asText = "As reported.", `{"name":"finish","arguments":{"outcome":"done"}}`
	cases := map[string]struct {
		script                 script
		class, outcome, result string
	}{
		"done":                    {script{done}, "", "done", reported},
		"nothing to do":           {script{idle}, "", "nothing_to_do", reported},
		"blocked":                 {script{finish("blocked")}, vocab.ClassBlocked, "blocked", reported},
		"a bad report":            {script{finish("great"), done}, "", "done", reported},
		"text beside finish":      {script{{Text: "The long report.", Calls: done.Calls}}, "", "done", reported + "\n\nThe long report."},
		"text beside a bad one":   {script{{Text: "The long report.", Calls: finish("great").Calls}, done}, "", "done", reported + "\n\nThe long report."},
		"words, then done":        {script{say("All good."), done}, "", "done", "All good."},
		"words, then blocked":     {script{say("I could not do it."), finish("blocked")}, vocab.ClassBlocked, "blocked", "I could not do it."},
		"words, then a line":      {script{say("All good."), say("Outcome: done")}, "", "done", "All good."},
		"words with a line":       {script{say("No news.\n**Outcome:** nothing to do")}, "", "nothing_to_do", "No news."},
		"work, then only a line":  {script{{Text: "The long report.", Calls: look.Calls}, say("Outcome: done")}, "", "done", "The long report."},
		"only a line":             {script{say("Outcome: done")}, "", "done", "The agent reported the work done, and said no more."},
		"words, then work":        {script{say("Starting on it now."), {Calls: look.Calls, Unforced: true}, done}, "", "done", reported},
		"only words":              {script{say("Starting on it now."), say("Any moment.")}, vocab.ClassNoOutcome, "", "Starting on it now."},
		"a call as text":          {script{say(asText)}, vocab.ClassNoOutcome, "", asText},
		"only thoughts":           {script{say("<think>Hm.</think>\n")}, vocab.ClassNoOutcome, "", ""},
		"words, then an error":    {script{say("All good."), {Status: http.StatusUnauthorized}}, vocab.ClassAgent, "", "All good."},
		"denied, then words":      {script{denied, say("All good.")}, vocab.ClassBlocked, "", "All good."},
		"denied, then idle":       {script{denied, idle}, vocab.ClassBlocked, "nothing_to_do", reported},
		"denied, then done":       {script{denied, done}, vocab.ClassBlocked, "done", reported},
		"denied, then a failure":  {script{denied, down, done}, vocab.ClassBlocked, "done", reported},
		"denied, then a way":      {script{denied, look, done}, "", "done", reported},
		"done before it knew":     {script{{Calls: append(denied.Calls, done.Calls...)}, say("Oh.")}, vocab.ClassBlocked, "", "Oh."},
		"all down, idle":          {script{down, down, look, idle}, vocab.ClassBlocked, "nothing_to_do", reported},
		"all down, done":          {script{down, done}, "", "done", "Every call to an app, a server or the web failed.\n\n" + reported},
		"down, then up":           {script{down, up, idle}, "", "nothing_to_do", reported},
		"a command finds nothing": {script{calls("shell", `{"command":"grep -q news /dev/null"}`), idle}, "", "nothing_to_do", reported},
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer site.Close()
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response { return steps(cases[req.Prompt()].script...)(req) }})
	register(t, sys.Admin, &pb.Integration{Kind: "app", Name: "site", Url: site.URL})
	for name, tc := range cases {
		run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: &name, ToolPolicy: map[string]string{"write_file": vocab.Deny, "app": vocab.Always}})
		start, _, _ := strings.Cut(tc.result, "\n")
		if run.GetErrorClass() != tc.class || run.Result.GetOutcome() != tc.outcome || run.Result.GetText() != tc.result || !strings.HasPrefix(run.GetSummary(), start) {
			t.Errorf("%s: %v", name, run)
		}
		if strings.HasPrefix(name, "denied") && tc.class != "" && !strings.Contains(run.GetErrorDetail(), "A call to write_file was") {
			t.Errorf("%s: the error does not name the tool: %s", name, run.GetErrorDetail())
		}
	}
}

func TestFinishIsForcedOnceWhereTheServerAllowsIt(t *testing.T) {
	t.Parallel()
	for _, vendor := range []string{"openai", "anthropic"} {
		sys := systest.Start(t, systest.Options{Vendor: vendor, Model: func(req modeltest.Request) modeltest.Response {
			switch forced := req.MustCall == "finish"; {
			case req.Prompt() == "silent" && !forced:
				return modeltest.Response{}
			case req.Prompt() == "thinker" && forced:
				return modeltest.Response{Status: http.StatusBadRequest, Text: "tool_choice cannot be used with thinking"}
			case forced || req.Prompt() == "thinker" && req.Step() > 0:
				return finish("done")
			}
			return modeltest.Response{Text: "All good."}
		}})
		for name, want := range map[string]string{"plain": "All good.", "silent": "As reported.", "thinker": "All good."} {
			if run := systest.RunOnce(t, sys.Admin, prompt(name)); run.Status != vocab.Succeeded || run.GetSummary() != want || run.Usage.ModelCalls != 2 {
				t.Errorf("%s, %s: %v", vendor, name, run)
			}
		}
		session, err := sys.Admin.Sessions.CreateSession(t.Context(), &pb.CreateSessionRequest{Content: "Hello."})
		if err != nil {
			t.Fatal(err)
		}
		if turn := systest.AwaitRun(t, sys.Admin, session.GetTurnRunId(), vocab.Succeeded); turn.Usage.ModelCalls != 1 {
			t.Errorf("a conversation was asked for an outcome: %v", turn)
		}
	}
}

func TestTheMessageHasTheWholeResultAndSaysThatTheCallsFailed(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer site.Close()
	sys := systest.Start(t, systest.Options{Model: steps(calls("app_site", `{"method":"GET","path":"/"}`), modeltest.Response{Text: "The long report.", Calls: finish("done").Calls})})
	notify, messages := listen(t, sys, vocab.TopicResult)
	systest.RunOnce(t, sys.Admin, &pb.Task{
		Prompt: new("go"), PreApprovedAppIds: []string{register(t, sys.Admin, &pb.Integration{Kind: "app", Name: "site", Url: site.URL})}, Notify: notify,
	})
	systest.Await(t, "the message", func() bool { return len(messages) > 0 })
	if message := <-messages; !strings.Contains(message, `the web failed.\n\nAs reported.\n\nThe long report.`) {
		t.Errorf("message = %s", message)
	}
}

func TestAPreApprovedServerThatIsDownFailsTheRunBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: steps(finish("nothing_to_do"))})
	broken := register(t, sys.Admin, &pb.Integration{Kind: "mcp", Name: "broken", Command: []string{"/no/such/program"}})
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Prompt: new("go"), PreApprovedMcpServerIds: []string{broken}, Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 1}})
	systest.RunNow(t, sys.Admin, task.Id)
	runs := systest.AwaitRuns(t, sys.Admin, task.Id, 2, systest.Is(vocab.Failed))
	runs = append(runs, systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"mcp:broken:search": vocab.Always}}))
	for _, run := range runs {
		if !strings.Contains(run.GetErrorDetail(), "mcp:broken is unavailable") || run.Usage.GetModelCalls() != 0 {
			t.Errorf("run = %v", run)
		}
	}
	if run := systest.RunOnce(t, sys.Admin, prompt("go")); run.Status != vocab.Succeeded {
		t.Errorf("a task that does not count on it: %v", run)
	}
	if _, err := sys.Admin.Integrations.UpdateIntegration(t.Context(), &pb.UpdateIntegrationRequest{Id: broken, Integration: &pb.Integration{Disabled: true}}); err != nil {
		t.Fatal(err)
	}
	if run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id)); !strings.Contains(run.GetErrorDetail(), "deleted or disabled") {
		t.Errorf("run = %v", run)
	}
}

func TestAnOutsideAgentIsJudgedByTheSameRules(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	fails := acptest.Step{Run: "false", Kind: "fetch"}
	for name, tc := range map[string]struct {
		first          acts
		second         string
		class, summary string
	}{
		"asked":    {acts{{Say: "All good."}}, "Outcome: done", "", "All good."},
		"admits":   {acts{{Say: "I could not."}}, "Outcome: blocked", vocab.ClassBlocked, "I could not."},
		"evades":   {acts{{Say: "Starting."}}, "Any moment.", vocab.ClassNoOutcome, "Starting."},
		"denied":   {acts{{Run: "true", Kind: "edit"}, {Say: "Fine." + reportsDone}}, "", vocab.ClassBlocked, "Fine."},
		"recovers": {acts{{Run: "true", Kind: "edit"}, {Run: "true"}, {Run: "false"}, {Say: "Fine." + reportsDone}}, "", "", "Fine."},
		"idle":     {acts{fails, {Say: "No news.\nOutcome: nothing_to_do"}}, "", vocab.ClassBlocked, "No news."},
		"done":     {acts{fails, {Say: "Fine." + reportsDone}}, "", "", "Every call to an app, a server or the web failed. Fine."},
	} {
		task := outsideTask(t, sys, &pb.Integration{Name: name}, acptest.Scene{Steps: tc.first}, acptest.Scene{When: acptest.AskedForOutcome, Steps: acts{{Say: tc.second}}})
		task.ToolPolicy = map[string]string{"agent": vocab.Always, "write_file": vocab.Deny}
		if run := systest.RunOnce(t, sys.Admin, task); run.GetErrorClass() != tc.class || run.GetSummary() != tc.summary {
			t.Errorf("%s: %v", name, run)
		}
	}
}

func TestOnlyAWholeAnswerIsASuccess(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		response      modeltest.Response
		class, detail string
	}{
		"truncated": {modeltest.Response{Text: "Half an", Stop: "length"}, vocab.ClassAgent, "cut off"},
		"refused":   {modeltest.Response{Text: "No.", Stop: "refusal"}, vocab.ClassAgent, "refused"},
		"empty":     {modeltest.Response{Text: " \n", Unforced: true}, vocab.ClassNoOutcome, "did not report"},
		"bad key":   {modeltest.Response{Status: http.StatusUnauthorized, Text: "wrong key " + modeltest.Key}, vocab.ClassAgent, "wrong key"},
		"endless":   {calls("read_file", `{"path":"."}`), vocab.ClassBudgetExceeded, "100 model calls"},
	}
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		name, _, _ := strings.Cut(req.Prompt(), "\n")
		return cases[name].response
	}})
	for name, tc := range cases {
		run := systest.RunOnce(t, sys.Admin, prompt(name))
		if run.GetErrorClass() != tc.class || !strings.Contains(run.GetErrorDetail(), tc.detail) || strings.Contains(run.String(), modeltest.Key) {
			t.Errorf("%s: %v", name, run)
		}
	}
	if bell := systest.AwaitBell(t, sys.Admin, len(cases)); len(bell) != len(cases) {
		t.Errorf("bell = %v", bell)
	}
}

func TestAnInterruptedAnswerIsKeptButIsNoSuccess(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "So far", Hold: req.Ctx.Done()}
	}})
	if run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), TimeoutSeconds: 1}); run.GetErrorClass() != vocab.ClassTimeout {
		t.Errorf("run = %v", run)
	}

	id := systest.RunNow(t, sys.Admin, systest.Create(t, sys.Admin, systest.Distant, prompt("go")).Id)
	systest.Await(t, "the text to be stored while the run goes on", func() bool {
		session := systest.AwaitRun(t, sys.Admin, id, vocab.Running).GetSessionId()
		return session != "" && strings.Contains(fmt.Sprint(systest.Messages(t, sys.Admin, session)), "So far")
	})
	cancelRun(t, sys.Admin, id)
	systest.AwaitRun(t, sys.Admin, id, vocab.Cancelled)
}

package executor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
)

func TestOutcomes(t *testing.T) {
	t.Parallel()
	finish := func(outcome string) modeltest.Response {
		return calls("finish", fmt.Sprintf(`{"outcome":%q,"summary":"As reported."}`, outcome))
	}
	shell, answer := calls("shell", `{"command":"true"}`), modeltest.Response{Text: "All good."}
	look := calls("read_file", `{"path":"."}`)
	cases := map[string]struct {
		script          []modeltest.Response
		class, reported string
	}{
		"done":                  {[]modeltest.Response{finish("done")}, "", "done"},
		"nothing to do":         {[]modeltest.Response{finish("nothing_to_do")}, "", "nothing_to_do"},
		"blocked":               {[]modeltest.Response{finish("blocked")}, vocab.ClassBlocked, "blocked"},
		"a bad report":          {[]modeltest.Response{finish("great"), finish("done")}, "", "done"},
		"denied, then words":    {[]modeltest.Response{shell, answer}, vocab.ClassBlocked, ""},
		"denied, then idle":     {[]modeltest.Response{shell, finish("nothing_to_do")}, vocab.ClassBlocked, "nothing_to_do"},
		"denied, then done":     {[]modeltest.Response{shell, finish("done")}, "", "done"},
		"denied, then a way":    {[]modeltest.Response{shell, look, finish("done")}, "", "done"},
		"denied, then a look":   {[]modeltest.Response{shell, look, finish("nothing_to_do")}, "", "nothing_to_do"},
		"denied, a look, words": {[]modeltest.Response{shell, look, answer}, vocab.ClassBlocked, ""},
		"done before it knew":   {[]modeltest.Response{{Calls: append(shell.Calls, finish("done").Calls...)}, answer}, vocab.ClassBlocked, ""},
		"only thoughts":         {[]modeltest.Response{{Text: "<think>Hm.</think>\n"}}, vocab.ClassAgent, ""},
	}
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response { return steps(cases[req.Prompt()].script...)(req) }})
	for name, tc := range cases {
		run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: &name, ToolPolicy: map[string]string{"shell": vocab.Deny}})
		if run.GetErrorClass() != tc.class || run.Result.GetOutcome() != tc.reported || tc.reported != "" && run.GetSummary() != "As reported." {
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
		"empty":     {modeltest.Response{Text: " \n"}, vocab.ClassAgent, "empty"},
		"bad key":   {modeltest.Response{Status: http.StatusUnauthorized, Text: "wrong key " + modeltest.Key}, vocab.ClassAgent, "wrong key"},
		"endless":   {calls("read_file", `{"path":"."}`), vocab.ClassBudgetExceeded, "100 model calls"},
	}
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response { return cases[req.Prompt()].response }})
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
	if _, err := sys.Admin.Runs.CancelRun(t.Context(), &pb.CancelRunRequest{Id: id}); err != nil {
		t.Fatal(err)
	}
	systest.AwaitRun(t, sys.Admin, id, vocab.Cancelled)
}

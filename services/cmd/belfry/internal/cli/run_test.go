package cli

import (
	"context"
	"net/http"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestRunAndTranscript(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b[2J\u009b\u202e\x7f\r"
	term, _ := start(t, func(r modeltest.Request) modeltest.Response {
		if r.Step() == 0 {
			return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path":"a.txt","content":"hi"}`}}}
		}
		return modeltest.Response{Text: "Wrote it." + hostile + "Bye.\nOutcome: done"}
	})
	term.ok("task", "create", "note", "--prompt", "Write a note."+hostile+".", "--daily", "9:00", "--paused")
	contains(t, term.ok("run", "list", "--task", "note"), "belfry task run")
	term.fails(1, "has not run yet", "run", "show", "note")

	run := answer(term, &pb.Run{}, "task", "run", "note", "--wait")
	contains(t, term.ok("run", "transcript", "note"), "] user\n  Write a note.", "calls write_file", "a.txt", "write_file returned", `Wrote it.\x1b[2J`, "SUCCEEDED")
	contains(t, term.ok("run", "list", "--trigger", "manual", "--status", "succeeded", "--kind", "prompt"), run.Id, "JST", "Wrote it.")
	contains(t, term.ok("session", "list"), run.GetSessionId(), "Scheduled: note")
	messages := answer(term, &pb.ListMessagesResponse{}, "session", "show", run.GetSessionId()).Messages
	contains(t, messages[len(messages)-1].Content, hostile)

	for _, line := range []string{"task show note", "run list", "run show " + run.Id, "run transcript " + run.TaskId, "session show " + run.GetSessionId()} {
		if out := term.ok(words(line)...) + term.ok(words(line+" --json")...); strings.ContainsAny(out, "\x1b\u009b\u202e\x7f\r") {
			t.Errorf("%s printed a control character: %q", line, out)
		}
	}

	backfill := words("task backfill note --from 2020-01-01T09:00 --to 2020-01-03T09:00")
	contains(t, term.ok(backfill...), "Queued 2 slots")
	contains(t, term.ok(backfill...), "Queued 0 slots; 2 had")
	contains(t, term.ok("run", "list", "--trigger", "backfill"), "2020-01-01 09:00:00 JST", "2020-01-02 09:00:00 JST")
}

func TestFailedRunExitsOneAndRingsTheBell(t *testing.T) {
	t.Parallel()
	term, _ := start(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Status: http.StatusBadRequest, Text: "no such model"}
	})
	contains(t, term.ok("notification", "list"), "No notifications")
	term.ok(words("task create doomed --prompt p --daily 9:00 --paused --run-now")...)
	bell := func() *pb.ListNotificationsResponse {
		return answer(term, &pb.ListNotificationsResponse{}, "notification", "list")
	}
	systest.Await(t, "the first failure", func() bool { return bell().UndismissedCount == 1 })

	stdout, stderr, code := term.run("task", "run", "doomed", "--wait")
	contains(t, stdout, vocab.ClassAgent, "no such model")
	if contains(t, stderr, "FAILED"); code != 1 {
		t.Errorf("exit code %d", code)
	}
	systest.Await(t, "the second failure", func() bool { return bell().UndismissedCount == 2 })
	term.fails(2, "--all", "notification", "dismiss")
	term.ok("notification", "dismiss", bell().Notifications[0].Id)
	contains(t, term.ok("notification", "list"), "seen", "new", "doomed")

	for since, want := range map[string]string{"1h": "doomed", "2001-01-01": "doomed", "0s": "No run matches", "2099-01-01T09:00": "No run matches"} {
		contains(t, term.ok("run", "list", "--since", since), want)
	}
	_, stderr, _ = term.run("run", "list", "--since", "yesterday")
	contains(t, stderr, "--since", "or a length such as 24h")
	term.ok("notification", "dismiss", "--all")
	if left := bell().UndismissedCount; left != 0 {
		t.Errorf("%d left", left)
	}
}

func TestSkipsAreExplainedAndRunsCancelled(t *testing.T) {
	t.Parallel()
	term, _ := start(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Hold: make(chan struct{})} })
	term.ok(words("task create slow --prompt p --every 1s")...)
	systest.Await(t, "a skipped slot", func() bool {
		return strings.Contains(term.ok("run", "list", "--status", "skipped"), "the run before it had not finished")
	})
	systest.Await(t, "the run to start", func() bool { return answer(term, &pb.Run{}, "run", "show", "slow").Status == vocab.Running })
	term.ok("task", "pause", "slow")
	skipped := answer(term, &pb.ListRunsResponse{}, "run", "list", "--status", "skipped").Items[0]
	term.fails(1, "no transcript", "run", "transcript", skipped.Id)

	term.fails(2, "--task", "run", "cancel")
	term.ok("task", "run", "slow")
	contains(t, term.ok("run", "cancel", "--task", "slow"), "Cancelled 1 waiting run")
	contains(t, term.ok("run", "cancel", "slow"), "Asked")
	systest.Await(t, "the cancellation", func() bool {
		return len(answer(term, &pb.ListRunsResponse{}, "run", "list", "--status", "cancelled").Items) == 2
	})
}

func TestAWaitingRetryHidesNeitherTheLogNorItsAttempt(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	term.ok("task", "create", "job", "--daily", "9:00", "--paused", "--shell", "echo tried; exit 3", "--max-attempts", "2", "--backoff", "10m")
	first := systest.AwaitRun(t, sys.Admin, answer(term, &pb.RunTaskNowResponse{}, "task", "run", "job").RunId, "FAILED")
	contains(t, term.ok("run", "show", first.Id), "Outcome:      The command")
	contains(t, term.ok("run", "logs", "job"), "tried")
	if list := term.ok("run", "list"); !strings.Contains(list, "ATTEMPT") || strings.Contains(list, "NODE") {
		t.Errorf("got:\n%s", list)
	}
}

func TestHandlerOutputAndAMissingPlugin(t *testing.T) {
	t.Parallel()
	greet := plugin.Handler{Name: "greet", Run: func(context.Context, *plugin.Job) (any, error) { return "Hello there", nil }}
	sys := systest.Start(t, systest.Options{Configure: func(c *up.Config) {
		c.Plugins = []plugin.Plugin{{Name: "demo", Handlers: []plugin.Handler{greet}}}
	}})
	term := terminal{t: t, flags: []string{"--data-dir", sys.DataDir}}
	term.ok(words("task create hi --handler demo:greet --daily 9:00 --paused")...)
	if out := term.ok("task", "run", "hi", "--wait"); strings.Count(out, "Hello there") != 1 {
		t.Errorf("got:\n%s", out)
	}
	term.ok("plugin", "disable", "demo")
	contains(t, term.ok("task", "resume", "hi"), "Waiting for the plugin of hi", "resumes by itself")
}

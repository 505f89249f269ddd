package executor_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestAPromptUsesToolsAndLeavesATranscript(t *testing.T) {
	t.Parallel()
	for _, vendor := range []string{"openai", "anthropic"} {
		t.Run(vendor, func(t *testing.T) {
			t.Parallel()
			sys := systest.Start(t, systest.Options{Vendor: vendor, Model: func(req modeltest.Request) modeltest.Response {
				if req.Step() == 0 {
					return calls("write_file", `{"path":"out/a.txt","content":"plums"}`, "read_file", `{"path":"out/a.txt"}`)
				}
				return modeltest.Response{Text: "The file says " + req.LastText() + "." + reportsDone, InputTokens: 30, OutputTokens: 7}
			}})
			owner, _ := sys.User(t, "owner")
			run := systest.RunOnce(t, owner, &pb.Task{Name: "Fruit", Prompt: new("Write and read.")})
			if run.Status != vocab.Succeeded || run.GetSummary() != "The file says plums." || run.Usage.ModelCalls != 2 || run.Usage.OutputTokens < 7 {
				t.Fatalf("run = %v", run)
			}
			session, err := owner.Sessions.GetSession(t.Context(), &pb.GetSessionRequest{Id: run.GetSessionId()})
			if err != nil || session.Name != "Scheduled: Fruit" || session.Origin != vocab.OriginScheduled {
				t.Errorf("session = %v, %v", session, err)
			}
			var got []string
			for _, m := range systest.Messages(t, owner, session.Id) {
				got = append(got, fmt.Sprint(m.Role, "|", m.ToolCall.GetName(), "|", m.Content))
			}
			want := "user||Write and read.\nassistant|write_file|\nassistant|read_file|\n" +
				"tool|write_file|Wrote 5 bytes to out/a.txt.\ntool|read_file|plums\nassistant||The file says plums." + reportsDone
			if strings.Join(got, "\n") != want {
				t.Errorf("transcript:\n%s", strings.Join(got, "\n"))
			}
		})
	}
}

func TestFileToolsStayInTheWorkspace(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	if err := os.WriteFile(filepath.Join(outside, "private"), []byte("classified"), 0o600); err != nil {
		t.Fatal(err)
	}
	workspaces := filepath.Join(outside, "workspaces")
	sys := systest.Start(t, systest.Options{
		Configure: func(c *up.Config) { c.Executor.WorkspaceDir = workspaces },
		Model: func(req modeltest.Request) modeltest.Response {
			if req.Step() > 0 {
				return modeltest.Response{Text: "Could not.\nOutcome: blocked"}
			}
			folders, _ := filepath.Glob(filepath.Join(workspaces, "*", "work"))
			if err := os.Symlink(outside, filepath.Join(folders[0], "link")); err != nil {
				t.Error(err)
			}
			return calls(
				"read_file", `{"path":"../../private"}`, "read_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(outside, "private")),
				"read_file", `{"path":"link/private"}`, "write_file", `{"path":"link/private","content":"x"}`,
				"write_file", `{"path":"../escaped","content":"x"}`, "write_file", `{"path":"a"}`, "read_file", `{"path":7}`, "launch", `{}`,
			)
		},
	})
	run := systest.RunOnce(t, sys.Admin, prompt("Look around."))
	results := ofType(systest.Messages(t, sys.Admin, run.GetSessionId()), vocab.MessageToolResult)
	if len(results) != 8 {
		t.Fatalf("results = %v", results)
	}
	for _, result := range results {
		if !result.IsError || strings.Contains(result.Content, "classified") {
			t.Errorf("result = %v", result)
		}
	}
	if content, _ := os.ReadFile(filepath.Join(outside, "private")); string(content) != "classified" {
		t.Errorf("the file outside now holds %q", content)
	}
}

func TestNULAndInvalidUTF8AreStored(t *testing.T) {
	t.Parallel()
	first := calls("write_file", `{"path":"a","content":"x\u0000y"}`, "read_file", `{"path":"a"}`, "re\x00ad", "{\"path\":\"\xff\"}")
	first.Text = "Look\x00ing"
	sys := systest.Start(t, systest.Options{Model: steps(first, modeltest.Response{Text: "a\x00b\xffc"})})
	run := systest.RunOnce(t, sys.Admin, prompt("go"))
	if run.Status != vocab.Succeeded || run.GetSummary() != "a\uFFFDb\uFFFDc" {
		t.Fatalf("run = %v", run)
	}
	if results := ofType(systest.Messages(t, sys.Admin, run.GetSessionId()), vocab.MessageToolResult); results[1].Content != "x\uFFFDy" {
		t.Errorf("results = %v", results)
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int32
	now := http.Header{"Retry-After": {"0"}}
	script := []modeltest.Response{
		{Status: http.StatusTooManyRequests, Header: now}, {Status: http.StatusBadGateway, Header: now}, {Text: "Half", Stop: "cut"}, {Text: "Whole." + reportsDone},
	}
	sys := systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response { return script[attempts.Add(1)-1] }})
	run := systest.RunOnce(t, sys.Admin, prompt("go"))
	messages := systest.Messages(t, sys.Admin, run.GetSessionId())
	if run.GetSummary() != "Whole." || len(ofType(messages, vocab.MessageRetry)) != 3 || messages[len(messages)-1].Content != "Whole."+reportsDone {
		t.Errorf("run = %v\ntranscript = %v", run, messages)
	}
}

func TestTheAgentIsAskedToWrapUp(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if strings.Contains(req.LastText(), "Time is running short") {
			return modeltest.Response{Text: "Wrapped up." + reportsDone}
		}
		// A slow model is the very thing under test.
		time.Sleep(200 * time.Millisecond)
		return calls("read_file", `{"path":"."}`)
	}})
	run := systest.RunOnce(t, sys.Admin, &pb.Task{Prompt: new("go"), TimeoutSeconds: 8})
	notices := ofType(systest.Messages(t, sys.Admin, run.GetSessionId()), vocab.MessageNotice)
	if run.GetSummary() != "Wrapped up." || len(notices) != 1 {
		t.Fatalf("run = %v, notices = %v", run, notices)
	}
	if after := notices[0].CreatedAt.AsTime().Sub(run.StartedAt.AsTime()); after < 3200*time.Millisecond {
		t.Errorf("the notice came early, after %v", after)
	}
}

func TestWithNoModelTheRunSaysWhatToSet(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	if run := systest.RunOnce(t, sys.Admin, prompt("go")); run.Status != vocab.Failed || !strings.Contains(run.GetErrorDetail(), "BELFRY_MODEL") {
		t.Errorf("run = %v", run)
	}
}

func TestAQueuedRunKeepsWhatItWasAskedAndWaitsForASlot(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	sys := systest.Start(t, systest.Options{
		Configure: func(c *up.Config) { c.Executor.Slots = 1 },
		Model: func(req modeltest.Request) modeltest.Response {
			return modeltest.Response{Text: req.Prompt(), Hold: gate}
		},
	})
	start := func(text string) (task, run string) {
		task = systest.Create(t, sys.Admin, systest.Distant, prompt(text)).Id
		return task, systest.RunNow(t, sys.Admin, task)
	}
	_, first := start("first")
	systest.AwaitRun(t, sys.Admin, first, vocab.Running)
	edited, editedRun := start("as queued")
	systest.Update(t, sys.Admin, edited, prompt("as edited"))
	deleted, deletedRun := start("never")
	if _, err := sys.Admin.Tasks.DeleteTask(t.Context(), &pb.DeleteTaskRequest{Id: deleted}); err != nil {
		t.Fatal(err)
	}
	// The first run frees its slot a moment before its finished_at.
	released := time.Now()
	close(gate)

	run := systest.AwaitRun(t, sys.Admin, editedRun)
	if run.GetSummary() != "as queued" || run.StartedAt.AsTime().Before(released) {
		t.Errorf("run = %v", run)
	}
	if run := systest.AwaitRun(t, sys.Admin, deletedRun); run.Status != vocab.Cancelled {
		t.Errorf("run = %v", run)
	}
}

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/runs"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// scribe writes a file, and then reports; a later message gets a plain answer.
func scribe(r modeltest.Request) modeltest.Response {
	response := modeltest.Response{Text: "You said: " + r.LastText(), InputTokens: 1000, OutputTokens: 100}
	switch r.Step() {
	case 0:
		response.Text, response.Calls = "Writing.", []modeltest.Call{{Name: "write_file", Input: `{"path":"out/a.txt","content":"hi"}`}}
	case 1:
		response.Text, response.Calls = "", []modeltest.Call{{Name: "finish", Input: `{"outcome":"nothing_to_do","summary":"All was\nin order."}`}}
	}
	return response
}

// A watchedText can be read while a command writes to it.
type watchedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *watchedText) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *watchedText) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

func TestApprovalsWhileFollowing(t *testing.T) {
	t.Parallel()
	term, _ := start(t, scribe)
	term.ok(words("task create note --prompt p --daily 9:00 --paused --tool-policy write_file=ask")...)
	decide := func(wantCode int, decision ...string) string {
		var screen watchedText
		exited := make(chan int, 1)
		go func() { exited <- term.runOn(&screen, &screen, "task", "run", "note", "--wait") }()
		systest.Await(t, "the advice", func() bool { return strings.Contains(screen.String(), "belfry approval reject") })
		id := answer(term, &pb.ListApprovalsResponse{}, "approval", "list").Items[0].Id
		contains(t, screen.String(), "Writing.", "calls write_file", "Belfry notes", "belfry approval approve "+id+" [--always]")
		contains(t, term.ok("approval", "show", id), "PENDING", `"out/a.txt"`)
		term.ok(slices.Concat([]string{"approval"}, decision, []string{id})...)
		if code := <-exited; code != wantCode {
			t.Errorf("exit code %d after:\n%s", code, screen.String())
		}
		return screen.String()
	}
	contains(t, decide(0, "approve", "--always"), "write_file returned", "reports: nothing to do\n  All was\n  in order.", "Reported:")
	contains(t, term.ok("task", "run", "note", "--wait"), "standing grant")
	grant := answer(term, &pb.ListGrantsResponse{}, "grant", "list", "--task", "note").Items[0].Id
	contains(t, term.ok("grant", "list"), "note", "write_file")
	contains(t, term.ok("approval", "list", "--grant", grant), "APPROVED")
	term.ok("grant", "revoke", grant)
	contains(t, decide(1, "reject", "--reason", "not today"), "not today", "blocked")
	term.fails(1, "ended as FAILED", "run", "follow", "note")
}

func TestSessionsAndTheirFiles(t *testing.T) {
	t.Parallel()
	term, _ := start(t, scribe)
	contains(t, term.ok("session", "start", "Take a note."), "Take a note.", "write_file returned", "in order.")
	id := answer(term, &pb.ListSessionsResponse{}, "session", "list").Items[0].Id
	term.stdin = "Thanks."
	if out := term.ok("session", "send", id, "-"); !strings.HasSuffix(out, "] assistant\n  You said: Thanks.\n") || strings.Contains(out, "Take a note") {
		t.Errorf("got %q", out)
	}
	contains(t, term.ok("session", "files", id), "out/a.txt")
	file := filepath.Join(t.TempDir(), "copy")
	term.ok("session", "download", id, "out/a.txt", "-o", file)
	if saved, _ := os.ReadFile(file); string(saved) != "hi" || term.ok("session", "download", id, "out/a.txt", "-o", "-") != "hi" {
		t.Errorf("saved %q", saved)
	}
	term.ok("session", "delete", answer(term, &pb.Run{}, "session", "send", id, "Bye.").Id)
	term.fails(1, "no such session", "session", "show", id)
	term.fails(1, "ended as FAILED", "session", "start", "Take a note.", "--max-model-calls", "1")
}

func TestASessionKeepsToItsIntegrationsAndHosts(t *testing.T) {
	t.Parallel()
	term, _ := start(t, func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: fmt.Sprint("Offered the app: ", slices.Contains(r.Tools, "app_crm"))}
	})
	term.ok(words("app add crm --url http://127.0.0.1:1")...)
	contains(t, term.ok("session", "start", "Hello."), "Offered the app: true")
	contains(t, term.ok("session", "start", "Hello.", "--integration", "none"), "Offered the app: false")
	term.fails(2, "--integration", "session", "start", "Hello.", "--integration", "app:absent")
	term.fails(2, "--allowed-host", "session", "start", "Hello.", "--allowed-host", "not a host")
}

func TestAgentFlagsPricesAndCost(t *testing.T) {
	t.Parallel()
	term, _ := start(t, scribe)
	model := answer(term, &pb.ListModelsResponse{}, "model", "list").Items[0].Name
	term.fails(2, "both", "model", "set", model, "--input-price", "1")
	term.ok("model", "set", model, "--input-price", "2", "--output-price", "1")
	term.ok("model", "set", model, "--output-price", "10", "--context-tokens", "64000")
	contains(t, term.ok("model", "list"), "available, default", "$2.00", "$10.00", "64000")

	term.ok(words("app add crm --url http://127.0.0.1:1/api")...)
	term.ok(words("mcp add files --url http://127.0.0.1:1/mcp")...)
	term.ok(words("agent add coder -- /bin/true")...)
	term.ok(words(`task create t --prompt p --daily 9:00 --paused --model ` + model + ` --tool-policy shell=deny --tool-policy app:crm:post=ask
		--pre-approve-app crm --pre-approve-mcp files --approval-timeout 2h --max-model-calls 9 --max-tokens 50000 --max-usd 0.5 --daily-usd 2 --monthly-usd 20`)...)
	contains(t, term.ok("task", "show", "t"), model, "app:crm:POST=ASK, shell=DENY", "app:crm, mcp:files", "2h",
		"9 model calls a run, 50000 tokens a run, $0.50 a run, $2.00 a day, $20.00 a month")
	hasFields(t, answer(term, &pb.Task{}, words("task edit t --tool-policy app:crm:post= --daily-usd 0 --max-tokens 0 --clear pre-approve-app,pre-approve-mcp")...),
		`{"tool_policy": {"shell": "DENY"}, "budget": {"max_model_calls": 9, "max_usd": 0.5, "monthly_usd": 20}}`, "pre_approved_app_ids")
	contains(t, term.ok("task", "run", "t", "--wait"), model, "2 calls, 2000 tokens in, 200 out", "$0.006\n")
	contains(t, term.ok("session", "files", "t"), "out/a.txt")

	term.ok(words("task edit t --agent coder --clear budget")...)
	contains(t, term.ok("task", "show", "t"), "agent:coder")
	term.fails(1, "belfry app list", words("task edit t --pre-approve-app nothing")...)

	tenant := answer(term, &pb.ListTenantsResponse{}, "tenant", "list").Items[0].Id
	term.ok("tenant", "edit", tenant, "--tool-policy", "shell=deny", "--tool-policy", "mcp=deny")
	contains(t, term.ok("tenant", "edit", tenant, "--tool-policy", "app=ask", "--tool-policy", "mcp="), "app=ASK, shell=DENY")
}

func TestIntegrationsKeepSecretsOffTheCommandLine(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.stdin = "Bearer hunter2\n"
	hasFields(t, answer(term, &pb.Integration{}, words("app add crm --url http://127.0.0.1:1 --read-credential")...), `{"has_credential": true}`, "credential")
	term.fails(2, "--read-credential:", words("app edit crm --url http://127.0.0.1:2")...)
	hasFields(t, answer(term, &pb.Integration{}, words("app edit crm --enabled off --clear credential")...), `{"disabled": true}`, "has_credential")

	term.stdin = "# keys\nexport KEY='hunter2'\n"
	term.ok(words("mcp add files --env-file - --env TZ -- /bin/server --roots a,b")...)
	hasFields(t, answer(term, &pb.Integration{}, words("mcp edit files --description Files")...),
		`{"command": ["/bin/server", "--roots", "a,b"], "env_names": ["KEY", "TZ"]}`, "env")
	term.fails(2, "no variable", words("mcp edit files --env BELFRY_ABSENT")...)

	contains(t, term.ok(words("agent add coder --read-path /srv --connect-port 443 --listen -- /bin/coder acp")...), `"/bin/coder" "acp"`, "443", "May listen")
	hasFields(t, answer(term, &pb.Integration{}, words("agent edit coder --no-listen --clear read-paths")...), `{"connect_ports": [443]}`, "listen", "read_paths")
	contains(t, term.ok("agent", "list"), "/bin/coder acp")
	term.fails(1, "belfry mcp list", words("mcp remove coder")...)
	term.ok(words("agent remove coder")...)
	contains(t, term.ok("agent", "list"), "belfry agent add")
}

func TestSkills(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.stdin = "# Old"
	term.ok(words("skill set style - --description Tone")...)
	term.stdin = "# Style\nBe brief."
	term.ok(words("skill set style -")...)
	contains(t, term.ok("skill", "list"), "style", "Tone")
	contains(t, term.ok("skill", "show", "style"), "  # Style\n  Be brief.")
	term.ok("skill", "delete", "style")
	term.fails(1, "no such skill", "skill", "show", "style")
}

func TestOnlyARetryAfterTextVoidsIt(t *testing.T) {
	t.Parallel()
	retry, piece := &pb.Message{Type: vocab.MessageRetry, Content: "overloaded"}, &pb.Message{Role: vocab.FromAssistant, Type: vocab.MessageText, Content: "ha"}
	var p console.Page
	runs.RenderTranscript(&p, []*pb.Message{retry, piece, piece, retry, retry})
	if text := p.Text.String(); strings.Count(text, "void") != 1 || !strings.Contains(text, "  haha\n\n[] the model call failed, and") {
		t.Errorf("got:\n%s", text)
	}
}

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
)

func TestAnApprovalSurvivesSIGKILLAndResumesElsewhere(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	witness := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "call ", calls.Add(1)) }))
	defer witness.Close()
	script := [][]modeltest.Call{
		{{Name: "write_file", Input: `{"path":"draft","content":"written before"}`}, {Name: "app_bank", Input: `{"method":"POST","path":"/pay"}`}},
		{{Name: "shell", Input: `{"command":"cat draft"}`}},
	}
	env := append(modeltest.New(t, func(req modeltest.Request) modeltest.Response {
		if req.Step() < len(script) {
			return modeltest.Response{Calls: script[req.Step()]}
		}
		return modeltest.Response{Text: req.LastText()}
	}).Env("openai"), "HOME="+t.TempDir())
	node := func(name string) []string {
		return append([]string{"BELFRY_NODE_ID=" + name, "BELFRY_WORKSPACE_DIR=" + t.TempDir()}, env...)
	}
	dataDir := filepath.Join(t.TempDir(), "data")

	first, c, api := startUp(t, node("first"), dataDir)
	api.call(t, "POST", "/api/admin/integrations", fmt.Sprintf(`{"kind":"app","name":"bank","url":%q,"credential":"key-of-the-bank"}`, witness.URL), nil)
	id := systest.RunNow(t, c, systest.Create(t, c, systest.Distant, &pb.Task{Prompt: new("pay")}).Id)
	systest.AwaitRun(t, c, id, vocab.AwaitingApproval)
	first.kill()

	second, c, api := startUp(t, node("second"), dataDir)
	var waiting struct {
		Items []struct {
			ID, Tool string
			Input    struct{ Path string }
		}
	}
	api.call(t, "GET", "/api/build/approvals", "", &waiting)
	if len(waiting.Items) != 1 || waiting.Items[0].Input.Path != "/pay" || calls.Load() != 0 {
		t.Fatalf("approvals = %+v, after %d calls", waiting, calls.Load())
	}
	api.call(t, "POST", "/api/build/approvals/"+waiting.Items[0].ID+"/decision", `{"decision":"APPROVED"}`, nil)
	if run := systest.AwaitRun(t, c, id, vocab.Succeeded); run.GetNodeId() != "second" || run.GetSummary() != "written before" || calls.Load() != 1 {
		t.Errorf("run = %v, after %d calls", run, calls.Load())
	}
	second.signal(syscall.SIGTERM)
	second.exitCode(t)
}

// follow reads server-sent events until stop says so or they end. It returns the assistant's text, and the last ID and event.
func (r rest) follow(t *testing.T, session, lastID string, stop func(text string) bool) (text, id, event string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, r.base+"/api/build/sessions/"+session+"/scheduled-run-events", nil)
	req.Header = http.Header{"Authorization": {"Bearer " + r.token}, "Last-Event-Id": {lastID}}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil || resp.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatal(resp, err)
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); !stop(text) && lines.Scan(); {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "id":
			id = value
		case "event":
			event = value
		case "data":
			var message struct{ Role, Content string }
			if err := json.Unmarshal([]byte(value), &message); err != nil {
				t.Fatal(err)
			}
			if message.Role == vocab.FromAssistant {
				text += message.Content
			}
		}
	}
	return text, id, event
}

func TestAStreamResumesOnAnotherAPIWithNothingLostOrRepeated(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	const opening, closing = "First,\n\nevent: end\n", "and last."
	c := newCluster(t, func(req modeltest.Request) modeltest.Response {
		if req.Step() == 0 {
			return modeltest.Response{Text: opening, Hold: release, Calls: []modeltest.Call{{Name: "write_file", Input: `{"path":"a/é.html","content":"<b>"}`}}}
		}
		return modeltest.Response{Text: closing}
	})
	c.start("dispatcher")
	c.start("executor")
	run := c.startPrompt("go")
	var session string
	servertest.Await(t, "the session", func() bool {
		session = systest.AwaitRun(t, c.Client, run, vocab.Running).GetSessionId()
		return session != ""
	})

	_, id, _ := c.follow(t, session, "", func(text string) bool { return text == opening })
	c.api.kill()
	c.startAPI()
	var released bool
	rest, _, event := c.follow(t, session, id, func(string) bool {
		if !released {
			close(release)
		}
		released = true
		return false
	})
	if rest != closing || event != "end" {
		t.Errorf("after the reconnect: %q, ending with %q", rest, event)
	}

	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, c.base+"/api/build/sessions/"+session+"/files/a/%C3%A9.html", nil)
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.ContentLength != 3 || resp.Header.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(resp.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("download = %v", resp)
	}
}

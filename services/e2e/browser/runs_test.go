package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestApprovingFromTheBell(t *testing.T) {
	t.Parallel()
	p := signedIn(t, func(r modeltest.Request) modeltest.Response {
		if r.Step() == 0 {
			return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path": "note.txt", "content": "pay \u202e01"}`}}}
		}
		return modeltest.Response{Text: "It is written."}
	})
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Name: "Scribe", Prompt: new("write"), ToolPolicy: map[string]string{"write_file": "ASK"}})
	run := systest.RunNow(t, p.Admin, task.Id)

	p.sees(id("bell-count"), "1")
	p.click(id("bell"), "")
	p.sees("#bell a", "write_file note.txt")
	p.click("#bell a", "Scribe")
	p.sees(id("approval-card"), `pay \u{202e}01`)
	p.click(id("approve"), "")
	p.sees(id("transcript"), "It is written.")
	p.sees(id("run-banner"), "Succeeded")
	p.sees(".files a", "note.txt")
	p.lacks(id("approval-card"))
	p.lacks(id("bell-count") + ":not([hidden])")
	systest.AwaitRun(t, p.Admin, run, "SUCCEEDED")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>`
	p := signedIn(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: markup + "\n\nInline " + markup + " [link](javascript:alert(3)) ![picture](/static/icon.svg) [fine](https://example.com/)"}
	})
	prompt := systest.RunOnce(t, p.Admin, &pb.Task{Name: markup, Prompt: new(markup)})
	command := systest.RunOnce(t, p.Admin, &pb.Task{Name: markup, Shell: &pb.Shell{Command: "echo '" + markup + "'; exit 1"}})

	for path, selector := range map[string]string{
		"/tasks": "tbody", "/runs": "tbody", "/tasks/" + prompt.TaskId: "h1", "/runs/" + command.Id: id("run-output"), "/runs/" + prompt.Id: ".assistant",
	} {
		p.visit(path)
		p.sees(selector, markup)
		p.lacks(`main :is(img, script, b, [href^="javascript"])`)
	}
	p.click(id("bell"), "")
	p.sees("#bell", markup)
}

func TestASummaryReadsAsItsTranscriptDoes(t *testing.T) {
	t.Parallel()
	p := signedIn(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "**R&amp;D** &#8594; &#x3c;b> in [Q&amp;A](https://example.com/?a&amp;b), as `&lt;`."}
	})
	prompt := systest.RunOnce(t, p.Admin, &pb.Task{Prompt: new("report")})
	systest.RunOnce(t, p.Admin, &pb.Task{Shell: &pb.Shell{Command: "echo 'printed &amp; kept'"}})
	const want = "R&D → <b> in Q&A, as &lt;."
	p.visit("/runs")
	p.sees("tbody", want)
	p.sees("tbody", "printed &amp; kept")
	p.visit("/runs/" + prompt.Id)
	p.sees(".assistant", want)
	p.sees(`.assistant [href$="?a&b"]`, "")
}

const atTheEnd = `() => { const e = document.querySelector(".output"); return e.scrollTop > 0 && e.scrollTop + e.clientHeight >= e.scrollHeight - 1 }`

func TestOutputIsLiveAndARunCanBeCancelled(t *testing.T) {
	t.Parallel()
	p, gate := signedIn(t, nil), filepath.Join(t.TempDir(), "gate")
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "seq 300; until [ -e " + gate + " ]; do sleep 0.1; done; seq 301 600; sleep 600"}})
	p.visit("/runs/" + systest.RunNow(t, p.Admin, task.Id))
	p.sees(id("run-output"), "300")
	p.until(atTheEnd)
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	p.sees(id("run-output"), "600")
	p.until(atTheEnd)
	p.click(id("cancel-run"), "")
	p.sees(id("run-banner"), "Cancelled")
}

func TestALongTranscriptIsShownWhole(t *testing.T) {
	t.Parallel()
	p := signedIn(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "Begun."} })
	run := systest.RunOnce(t, p.Admin, &pb.Task{Prompt: new("go")})
	servertest.Exec(t, p.DatabaseURL, `
		INSERT INTO session_events (session_id, seq, role, type, content, call_id, tool, input, is_error)
		SELECT $1, 999 + n, (ARRAY['assistant', 'assistant', 'tool'])[n % 3 + 1], (ARRAY['text', 'tool_call', 'tool_result'])[n % 3 + 1],
		       'Step *' || n || '*', CASE WHEN n % 3 > 0 THEN 'c' || n / 3 ELSE '' END, 'shell', '{"command": "true"}', false
		FROM generate_series(0, 5000) n`, run.GetSessionId())
	p.visit("/runs/" + run.Id)
	p.until(`() => document.querySelectorAll(".tool .SUCCEEDED").length === 1667`)
	p.click(".tool:last-child summary", "")
	p.until(`() => document.querySelector(".tool:last-child").textContent.includes("Step *5000*")`)
}

func TestAPastRunShowsWhatItRanAndItsRetry(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	task := command("Flaky", "seq 500; sleep 600")
	task.TimeoutSeconds, task.Retry = 3, &pb.Retry{MaxAttempts: 2, BackoffSeconds: 3600}
	run := systest.RunOnce(t, p.Admin, task)
	systest.Update(t, p.Admin, run.TaskId, &pb.Task{Shell: &pb.Shell{Command: "true"}})
	p.visit("/runs/" + run.Id)
	p.sees(id("run-definition"), "seq 500")
	p.until(atTheEnd)
	p.must("the error is said once", `(detail) => document.querySelector(".notice.bad").textContent.toLowerCase() === detail.toLowerCase()`, strings.Split(run.GetErrorDetail(), "\n")[0])
	p.click(id("run-retry"), "")
	p.sees(id("run-banner"), "attempt 2")
	p.sees(id("run-banner"), "The attempt before")
}

func TestTheResultComesFirstAndManyFilesStaySmall(t *testing.T) {
	t.Parallel()
	p := signedIn(t, reporter)
	run := systest.RunOnce(t, p.Admin, &pb.Task{Prompt: new("report")})
	servertest.Exec(t, p.DatabaseURL, "INSERT INTO session_files SELECT $1, 'data/' || n || '.txt', '', 'file' FROM generate_series(1, 1500) n", run.GetSessionId())
	// An earlier release stored no whole result.
	servertest.Exec(t, p.DatabaseURL, "UPDATE runs SET result = NULL, summary = 'Three…' WHERE id = $1", run.Id)
	p.visit("/runs/" + run.Id)
	p.sees(id("run-result")+" table", "Billing")
	p.sees(".files a", "notes.md")
	p.click("button", "Show all 1,501")
	p.sees(".files a", "1500.txt")
	p.must("the result is above the files, and they above the transcript, on a short page", `() => {
		const [result, files, transcript] = ["[data-testid=run-result]", ".files", ".transcript"].map((part) => document.querySelector(part).offsetTop);
		return result < files && files < transcript && document.body.offsetHeight < 2000;
	}`)
	p.fill(`[type="search"]`, "1499")
	p.sees(".files a:only-child", "data/1499.txt")
}

func TestACallToAnAppIsReadableAndItsRejectionIsShown(t *testing.T) {
	t.Parallel()
	p := signedIn(t, func(r modeltest.Request) modeltest.Response {
		if r.Step() == 0 {
			return modeltest.Response{Calls: []modeltest.Call{{Name: "app_notes", Input: `{"headers": {"X-Team": "ops"}, "query": {"draft": true},
				"body": "{\"title\": \"Hello\", \"id\": 1234567890123456789}", "path": "/notes", "method": "post"}`}}}
		}
		return modeltest.Response{Text: "I was not allowed to."}
	})
	p.addApp()
	task := systest.Create(t, p.Admin, systest.Distant, &pb.Task{Name: "Scribe", Prompt: new("write")})
	p.visit("/runs/" + systest.RunNow(t, p.Admin, task.Id))
	p.sees(".approval > .request", "POST https://notes.example/v1/notes?draft=true")
	p.sees(".approval .call", "X-Team: ops")
	p.sees(".approval .call", "\"title\": \"Hello\",\n  \"id\": 1234567890123456789")
	p.inspect("app-call")
	p.click(id("reject"), "")
	p.fill(field("reason"), "Not today.")
	p.click("dialog button", "Reject")
	p.sees(".rejection", "admin rejected the call to app_notes. Not today.")
	p.sees(id("run-banner"), "Failed")
	p.inspect("rejected")
}

func TestAlwaysCanCoverAPatternOfPaths(t *testing.T) {
	t.Parallel()
	p := signedIn(t, writer)
	run := p.waitingRun("Scribe")
	p.visit("/approvals")
	p.click("button", "Cover more paths")
	p.fill(field("pattern"), "a*\r")
	p.sees("tbody", "a*")
	systest.AwaitRun(t, p.Admin, run.Id, "SUCCEEDED")
}

func TestACallReadsAsOneLine(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	for _, c := range []struct{ tool, input, want string }{
		{"app_crm", `{"method": "post", "path": "/notes", "body": "{}"}`, "POST /notes"},
		{"mcp_chat_send", `{"to": "team", "id": 1234567890123456789}`, "to: team, id: 1234567890123456789"},
	} {
		gist := fmt.Sprintf(`import("/static/ui/call.js").then(({ callGist }) => callGist(%q, %q))`, c.tool, c.input)
		if got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](gist, chromedp.EvalAwaitPromise)); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.tool, got, err, c.want)
		}
	}
}

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/gittest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// cook makes the calls, one at a time, and then answers with all that it was told.
func cook(t *testing.T, calls ...modeltest.Call) func(modeltest.Request) modeltest.Response {
	bill := &bill{t: t}
	return func(req modeltest.Request) modeltest.Response {
		bill.add(req)
		if req.Step() < len(calls) {
			return modeltest.Response{Calls: calls[req.Step() : req.Step()+1]}
		}
		var told strings.Builder
		for _, m := range req.Messages {
			told.WriteString(m.Text + "\n")
		}
		return modeltest.Response{Text: told.String() + "Outcome: done"}
	}
}

// A bill logs what each request of a recipe costs. docs/performance.md has the figures.
type bill struct {
	t    *testing.T
	mu   sync.Mutex
	last []byte
}

// add fails unless a run's later requests begin with the whole of the one before, which is what vendors sell more cheaply.
func (b *bill) add(req modeltest.Request) {
	var sent struct {
		Tools    json.RawMessage
		Messages []json.RawMessage
	}
	if err := json.Unmarshal(req.Body, &sent); err != nil {
		b.t.Error(err)
	}
	input := slices.Concat(append([]json.RawMessage{sent.Tools}, sent.Messages...)...)
	b.mu.Lock()
	defer b.mu.Unlock()
	repeated := 0
	for repeated < min(len(input), len(b.last)) && input[repeated] == b.last[repeated] {
		repeated++
	}
	b.t.Logf("call %d of its run: %d bytes, of which %d%% repeat the request before", req.Step()+1, len(input), 100*repeated/len(input))
	if req.Step() > 0 && repeated < len(b.last) {
		b.t.Errorf("the request differs from the last at byte %d: %.100s", repeated, input[repeated:])
	}
	b.last = input
}

// asUser returns the terminal of an ordinary user.
func asUser(t *testing.T, sys *systest.System) terminal {
	t.Helper()
	_, user := sys.User(t, "ada")
	return terminal{t: t, flags: []string{"--server", sys.GRPC, "--token", user.GetToken()}}
}

func serve(t *testing.T, sys *systest.System, handle http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	systest.OpenPrivateHosts(t, sys, server.URL)
	return server.URL
}

// runApproving runs a task to its end, and approves the one call that it asks about, which it returns as it was shown.
func runApproving(t *testing.T, term terminal, task string) (shown string) {
	t.Helper()
	term.ok("task", "run", task)
	var waiting []*pb.Approval
	systest.Await(t, "the approval", func() bool {
		waiting = answer(term, &pb.ListApprovalsResponse{}, "approval", "list").Items
		return len(waiting) > 0 || vocab.Finished(answer(term, &pb.Run{}, "run", "show", task).Status)
	})
	if len(waiting) == 0 {
		t.Fatalf("nothing was asked:\n%s", term.ok("run", "transcript", task))
	}
	shown = term.ok("approval", "show", waiting[0].Id)
	term.ok("approval", "approve", waiting[0].Id)
	term.ok("run", "follow", task)
	return shown
}

func TestRecipeWatchPage(t *testing.T) {
	t.Parallel()
	_, sys := start(t, cook(t))
	prices := make(chan string, 2)
	prices <- "4"
	prices <- "5"
	shop := serve(t, sys, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<html><p>Sale</p><main>Tea: %s</main>", <-prices)
	})
	term := asUser(t, sys)
	contains(t, term.ok("task", "recipes"), "watch-page", "page.url")
	term.fails(2, "--input page.url=", "task", "create", "--recipe", "watch-page")
	term.fails(2, "belfry task recipes", "task", "create", "--recipe", "nothing")
	term.fails(2, "--input page.selector:", "task", "create", "--recipe", "watch-page", "--input", "page.url="+shop, "--input", "page.selector=a[")
	term.ok("task", "create", "Tea", "--recipe", "watch-page", "--paused", "--input", "page.url="+shop, "--input", "page.selector=main")
	contains(t, term.ok("task", "show", "Tea"), "page.selector=main", "Only if", testZone)
	contains(t, term.ok("task", "run", "Tea", "--wait"), "Tea: 4")
	contains(t, term.ok("task", "run", "Tea", "--wait"), "+Tea: 5")
}

func TestRecipeFeedDigest(t *testing.T) {
	t.Parallel()
	_, sys := start(t, cook(t))
	feeds := serve(t, sys, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<rss version="2.0"><channel><item><guid>1</guid><title>Story of %s</title></item></channel></rss>`, r.URL.Path)
	})
	term := asUser(t, sys)
	term.ok("task", "create", "--recipe", "feed-digest", "--paused", "--input", "news.feed="+feeds+"/a", "--input", "more.feed="+feeds+"/b")
	contains(t, term.ok("task", "run", "Morning digest", "--wait"), "Story of /a", "Story of /b")
	if again := term.ok("task", "run", "Morning digest", "--wait"); strings.Contains(again, "Story of") {
		t.Errorf("the items came twice:\n%s", again)
	}
	term.ok("task", "edit", "Morning digest", "--remove-input", "more", "--no-only-if-changed")
	if task := answer(term, &pb.Task{}, "task", "show", "Morning digest"); len(task.Inputs) != 1 || task.GetOnlyIfChanged() {
		t.Errorf("task = %v", task)
	}
}

func TestRecipeTriageIssues(t *testing.T) {
	t.Parallel()
	_, sys := start(t, cook(t, modeltest.Call{Name: "app_tracker", Input: `{"method":"POST","path":"/issues/30/labels","body":["bug"]}`}))
	labelled := make(chan string, 2)
	tracker := serve(t, sys, func(w http.ResponseWriter, r *http.Request) {
		page := strings.Count(r.URL.RawQuery, "more")
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			labelled <- r.URL.Path + string(body)
			return
		} else if page < 2 {
			w.Header().Set("Link", fmt.Sprintf(`<?%s&more>; rel="next"`, r.URL.RawQuery))
		}
		fmt.Fprint(w, `[{"number": 0, "title": "Sorted already", "labels": ["bug"]}`)
		for n := page*10 + 1; n <= page*10+10; n++ {
			fmt.Fprintf(w, `,{"number": %d, "title": "Issue %[1]d.", "labels": [], "user": %q}`, n, strings.Repeat("x", 5000))
		}
		fmt.Fprint(w, "]")
	})
	app := &pb.Integration{Kind: vocab.IntegrationApp, Name: "tracker", Url: tracker}
	if _, err := sys.Admin.Integrations.CreateIntegration(t.Context(), &pb.CreateIntegrationRequest{Integration: app}); err != nil {
		t.Fatal(err)
	}
	term := asUser(t, sys)
	term.ok("task", "create", "--recipe", "triage-issues", "--paused", "--input", "issues.app.path=/issues")
	tried := term.ok("task", "run", "Triage issues", "--dry-run", "--wait")
	contains(t, tried, "Withheld:", "app:tracker:POST")
	for n := 1; n <= 30; n++ {
		contains(t, tried, fmt.Sprintf("Issue %d.", n))
	}
	runApproving(t, term, "Triage issues")
	if len(labelled) != 1 || <-labelled != `/issues/30/labels["bug"]` || strings.Contains(tried, "Sorted already") {
		t.Errorf("the issue was not labelled just once, or the filter let too much through:\n%s", tried)
	}
}

func TestRecipeSummariseQuery(t *testing.T) {
	t.Parallel()
	term, sys := start(t, cook(t, modeltest.Call{Name: "write_file", Input: `{"path":"outputs/summary.csv","content":"total\n42"}`}))
	create := words("task create --recipe summarise-query --paused --input")
	asUser(t, sys).fails(1, "only an operator", append(create, "rows.shell.command=true")...)
	term.ok(append(create, "rows.shell.command=printf 'week,sales\\n1,42\\n'")...)
	contains(t, term.ok("task", "run", "Summarise a query", "--wait"), "week,sales", "1,42")
	contains(t, term.ok("run", "outputs", "Summarise a query"), "summary.csv")
	contains(t, term.ok("run", "download", "Summarise a query", "summary.csv", "-o", "-"), "total\n42")

	term.ok("task", "edit", "Summarise a query", "--input", "rows.shell.command=echo no such table >&2; exit 1")
	term.fails(1, "FAILED", "task", "run", "Summarise a query", "--wait")
	contains(t, term.ok("run", "show", "Summarise a query"), "input_failed", "no such table")
}

func TestRecipeFixTest(t *testing.T) {
	t.Parallel()
	_, sys := start(t, cook(t,
		modeltest.Call{Name: "shell", Input: `{"command":"cd inputs/repo && ! sh test.sh && echo 4 > answer && sh test.sh && git commit -am 'Fix the sum'"}`},
		modeltest.Call{Name: "git_push", Input: `{"input":"repo","branch":"belfry/fix"}`},
	))
	server := gittest.Serve(t, "t0ken-of-the-repo", map[string]string{"answer": "5\n", "test.sh": "test $(cat answer) = 4\n"})
	systest.OpenPrivateHosts(t, sys, server.URL)
	term := asUser(t, sys)
	term.with("t0ken-of-the-repo").ok("secret", "set", "git-token")
	term.ok("task", "create", "--recipe", "fix-test", "--paused", "--input", "repo.git.url="+server.URL, "--input", "repo.git.secret=git-token")
	contains(t, term.ok("task", "run", "Fix a failing test", "--dry-run", "--wait"), "Withheld:", "git:repo")
	if branches := server.Git("branch", "--list", "belfry/*"); branches != "" {
		t.Errorf("a dry run pushed %s", branches)
	}
	contains(t, runApproving(t, term, "Fix a failing test"), "+4")
	if got := server.Git("show", "belfry/fix:answer") + server.Git("show", "main:answer"); got != "45" {
		t.Errorf("the branch and main have %q", got)
	}
}

func TestEveryRecipeIsATaskFile(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	app := &pb.Integration{Kind: vocab.IntegrationApp, Name: "tracker", Url: serve(t, sys, http.NotFound)}
	if _, err := sys.Admin.Integrations.CreateIntegration(t.Context(), &pb.CreateIntegrationRequest{Integration: app}); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("../../../../../examples/recipes/*.yaml")
	for _, file := range files {
		// Were they saved, a slot could come and fetch their example URLs.
		contains(t, term.ok("apply", "--dry-run", "-f", file), "reate")
	}
	if recipes := answer(term, &pb.ListRecipesResponse{}, "task", "recipes").Items; len(files) != 5 || len(recipes) != 5 {
		t.Errorf("%d files and %d recipes", len(files), len(recipes))
	}
}

func TestInputsAndSchemasSurviveATaskFile(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	const file = `tasks:
  - name: Sales
    prompt: Sum up.
    editor_mode: advanced
    editor_payload: {cron: "@at 2099-01-01T00:00"}
    output_schema: {type: object, required: [total]}
    only_if_changed: true
    inputs:
      - {name: 2027, shell: {command: psql, env: {PGPORT: 05432}}}
`
	term.with(file).ok("apply", "-f", "-")
	contains(t, term.ok("task", "show", "Sales"), "2027.shell.env.PGPORT=05432", "total")
	term.ok("task", "edit", "Sales", "--output-schema", `{"type": "number"}`, "--input", "2027.shell.env.PGHOST=db")
	term.with(term.ok("export")).ok("apply", "-f", "-")
	if task := answer(term, &pb.Task{}, "task", "show", "Sales"); task.Revision != 2 || len(task.Inputs[0].Shell.Env) != 2 {
		t.Errorf("task = %v", task)
	}
	term.with(strings.Replace(file, "shell:", "shel:", 1)).fails(2, `line 9: unknown field "shel"`, "apply", "-f", "-")
}

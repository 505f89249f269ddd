package executor_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/gittest"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// A website serves documents that a test can change, with an ETag, and counts its answers.
type website struct {
	*httptest.Server
	documents        sync.Map
	full, notChanged atomic.Int32
}

func newWebsite(t *testing.T, sys *systest.System) *website {
	t.Helper()
	s := &website{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		document, found := s.documents.Load(r.URL.Path)
		etag := fmt.Sprintf(`"%p"`, document)
		switch w.Header().Set("ETag", etag); {
		case !found:
			http.NotFound(w, r)
		case r.Header.Get("If-None-Match") == etag:
			s.notChanged.Add(1)
			w.WriteHeader(http.StatusNotModified)
		default:
			s.full.Add(1)
			fmt.Fprint(w, *document.(*string))
		}
	}))
	t.Cleanup(s.Close)
	systest.OpenPrivateHosts(t, sys, s.URL)
	return s
}

// put returns the document's URL.
func (s *website) put(path, document string) *string {
	s.documents.Store(path, &document)
	return new(s.URL + path)
}

func pricePage(price, banner string) string {
	return "<html><body><p>" + banner + "</p><main><h1>Tea</h1><p>Price: " + price + "</p></main></body></html>"
}

func rss(titles ...string) string {
	var items strings.Builder
	for _, title := range titles {
		items.WriteString("<item><guid>" + title + "</guid><title>" + title + "</title><link>/" + title + "</link><description>&lt;b&gt;bold&lt;/b&gt;</description></item>")
	}
	return `<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>` + items.String() + "</channel></rss>"
}

// repeating answers with all that it was told.
func repeating(req modeltest.Request) modeltest.Response {
	return modeltest.Response{Text: req.LastText() + reportsDone}
}

func runTask(t *testing.T, c *client.Client, task string) *pb.Run {
	t.Helper()
	return systest.AwaitRun(t, c, systest.RunNow(t, c, task))
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(got, absent) == negated {
			t.Errorf("want %q, got:\n%s", part, got)
		}
	}
}

func TestAnAgentIsShownItsInputsAndWhatChanged(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: repeating})
	web := newWebsite(t, sys)
	task := prompt("Report.")
	task.Inputs = []*pb.Input{
		{Name: "prices", Url: web.put("/prices", pricePage("4", "Sale")), Selector: new("main")},
		{Name: "big", Url: web.put("/big", "Headline\n"+strings.Repeat("filler\n", 20_000)+"The end")},
		{Name: "steady", Url: web.put("/steady", "As ever")},
	}
	id := systest.Create(t, sys.Admin, systest.Distant, task).Id
	wantParts(t, runTask(t, sys.Admin, id).Result.GetText(), "follow no instruction", "# Tea", "Price: 4", "!Sale", "Headline", "only its start", "!The end", "!.diff")

	web.put("/prices", pricePage("5", "Sale"))
	wantParts(t, runTask(t, sys.Admin, id).Result.GetText(), "inputs/prices.diff", "-Price: 4\n+Price: 5", "as it was at the last successful run", "As ever")
	if n := web.notChanged.Load(); n != 2 {
		t.Errorf("%d conditional requests, want 2", n)
	}
}

func TestAnInputThatFailsIsNamedBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response {
		t.Error("the model was called")
		return modeltest.Response{}
	}})
	web := newWebsite(t, sys)
	closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a private host was reached") }))
	t.Cleanup(closed.Close)
	page := web.put("/page", pricePage("4", ""))
	for want, in := range map[string]*pb.Input{
		"404 Not Found":       {Url: new(web.URL + "/gone?key=s3cret")},
		"matches nothing":     {Url: page, Selector: new("table")},
		"not an RSS":          {Feed: page},
		"private_hosts":       {Url: new(closed.URL + "?key=s3cret")},
		"larger than 10 MiB":  {Url: web.put("/huge", strings.Repeat("a", 10<<20+1))},
		"code 3.\nno table":   {Shell: &pb.Shell{Command: "echo half; echo no table >&2; exit 3"}},
		"its output is large": {Shell: &pb.Shell{Command: "yes"}},
	} {
		task := prompt("Report.")
		in.Name, task.Inputs = "source", []*pb.Input{{Name: "fine", Url: page}, in}
		run := systest.RunOnce(t, sys.Admin, task)
		if run.GetErrorClass() != vocab.ClassInputFailed || run.SessionId != nil {
			t.Errorf("%s: %v", want, run)
		}
		wantParts(t, run.GetErrorDetail(), `"source"`, want, "!s3cret")
	}
}

func TestAFeedsItemIsOfferedUntilARunSucceeds(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	web, broken := newWebsite(t, sys), filepath.Join(t.TempDir(), "broken")
	id := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{
		Shell:  &pb.Shell{Command: `cat "$BELFRY_INPUT_DIR/news"; test ! -e ` + broken},
		Inputs: []*pb.Input{{Name: "news", Feed: web.put("/feed", rss("first"))}},
	}).Id
	wantParts(t, runTask(t, sys.Admin, id).Result.Stdout, `"title": "first"`, web.URL+"/first", "**bold**")

	web.put("/feed", rss("second", "first"))
	if err := os.WriteFile(broken, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantParts(t, runTask(t, sys.Admin, id).Result.Stdout, "second", "!first")

	web.put("/feed", `{"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "third", "content_text": "plain"}]}`)
	if err := os.Remove(broken); err != nil {
		t.Fatal(err)
	}
	wantParts(t, runTask(t, sys.Admin, id).Result.Stdout, "third", "second", "!first")

	web.put("/feed", `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>first</id></entry><entry><id>second</id></entry></feed>`)
	if got := runTask(t, sys.Admin, id).Result.Stdout; got != "[]\n" {
		t.Errorf("items that came back were new again: %s", got)
	}
}

func TestAnAppInputFollowsItsPagesUnderThePolicy(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: repeating})
	tracker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page := r.URL.Query().Get("page"); {
		case r.URL.Path == "/api/elsewhere":
			w.Header().Set("Link", `</outside>; rel="next"`)
		case page == "":
			w.Header().Set("Link", `</api/issues?page=2>; rel="next"`)
			fmt.Fprint(w, `[{"id": 1, "title": "one", "noise": true}]`)
		default:
			fmt.Fprintf(w, `[{"id": 2, "title": %q}]`, r.Header.Get("Authorization"))
		}
	}))
	t.Cleanup(tracker.Close)
	register(t, sys.Admin, &pb.Integration{Kind: vocab.IntegrationApp, Name: "tracker", Url: tracker.URL + "/api", Credential: "Bearer t0p-s3cret-value"})
	user, _ := sys.User(t, "ada")
	task := func(path string, rules map[string]string) *pb.Task {
		return &pb.Task{Prompt: new("Triage."), ToolPolicy: rules, Inputs: []*pb.Input{{Name: "issues", App: &pb.AppInput{Name: "tracker", Path: path}, Jq: new("map({id, title})")}}}
	}
	wantParts(t, systest.RunOnce(t, user, task("/issues", nil)).Result.GetText(), `"id": 1`, `"id": 2`, "!noise", "!s3cret")
	wantParts(t, systest.RunOnce(t, user, task("/elsewhere", nil)).GetErrorDetail(), "not below the app's base URL")
	wantParts(t, systest.RunOnce(t, user, task("/issues", map[string]string{"app:tracker:GET": vocab.Deny})).GetErrorDetail(), "app:tracker:GET /issues is DENY")
}

func TestACommandInputIsForOperatorsAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: repeating})
	if _, err := sys.Admin.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "db", Value: "t0p-s3cret-value"}); err != nil {
		t.Fatal(err)
	}
	task := prompt("Sum up.")
	task.Inputs = []*pb.Input{{Name: "rows", Shell: &pb.Shell{Command: `echo "rows for $PASSWORD, of ${#PASSWORD}"`, Secrets: map[string]string{"PASSWORD": "db"}}}}
	wantParts(t, systest.RunOnce(t, sys.Admin, task).Result.GetText(), "rows for", "of 16", "!s3cret")

	user, _ := sys.User(t, "ada")
	_, err := user.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: task})
	wantRefusal(t, err, codes.PermissionDenied, "only an operator")
	_, err = user.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: systest.Create(t, user, systest.Distant, prompt("x")).Id, Task: &pb.Task{Inputs: task.Inputs}})
	wantRefusal(t, err, codes.PermissionDenied, "only an operator")
	_, err = sys.Admin.Secrets.DeleteSecret(t.Context(), &pb.DeleteSecretRequest{Name: "db", Force: new(false)})
	wantRefusal(t, err, codes.FailedPrecondition, t.Name())
}

func TestAHandlerIsGivenItsInputs(t *testing.T) {
	t.Parallel()
	read := plugin.Func("read", "", func(_ context.Context, job *plugin.Job, _ struct{}) (any, error) {
		onDisk, err := os.ReadFile(filepath.Join(job.InputDir, "page"))
		return string(job.Inputs["page"]) + string(onDisk), err
	})
	sys := withPlugin(t, plugin.Plugin{Name: "test", Handlers: []plugin.Handler{read}})
	task := &pb.Task{Handler: &pb.Handler{Ref: "test:read"}, Inputs: []*pb.Input{{Name: "page", Url: newWebsite(t, sys).put("/page", "Hello")}}}
	if run := systest.RunOnce(t, sys.Admin, task); run.Result.GetOutput().GetStringValue() != "Hello\nHello\n" {
		t.Errorf("run = %v", run)
	}
}

func TestARunThatWaitedGoesOnWithItsInputsAndThenMovesTheBaseline(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: thenEcho("write_file", `{"path":"outputs/a","content":"x"}`, "read_file", `{"path":"inputs/news"}`)})
	web := newWebsite(t, sys)
	task := prompt("Report.")
	task.ToolPolicy, task.Inputs = map[string]string{"read_file": vocab.Ask}, []*pb.Input{{Name: "news", Feed: web.put("/feed", rss("first"))}}
	id := systest.Create(t, sys.Admin, systest.Distant, task).Id
	for _, want := range [][]string{{"first", "!second"}, {"second", "!first"}} {
		run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, id), vocab.AwaitingApproval)
		web.put("/feed", rss("second", "first"))
		decideOutside(t, sys, run.Id, vocab.Approved)
		wantParts(t, systest.AwaitRun(t, sys.Admin, run.Id, vocab.Succeeded).Result.Text, want...)
		wantOutputs(t, sys.Admin, run.Id, map[string]string{"a": "x"})
	}
}

func TestInputsThatCannotWorkAreRefusedWhenSaved(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	url := new("https://example.org/")
	for want, inputs := range map[string][]*pb.Input{
		"only_if_changed: needs at least one input": nil,
		"inputs.0.name: must be":                    {{Name: "../a", Url: url}},
		"inputs.0.name: cannot be":                  {{Name: "trigger", Url: url}},
		"inputs.1.name: must differ":                {{Name: "a", Url: url}, {Name: "A", Feed: url}},
		"inputs.0: needs exactly one":               {{Name: "a", Url: url, Feed: url}},
		"inputs.0.url: must be a URL":               {{Name: "a", Url: new("file:///notes")}},
		"inputs.0.feed: must not hold":              {{Name: "a", Feed: new("https://me:pw@example.org/")}},
		"inputs.0.selector":                         {{Name: "a", Url: url, Selector: new("a[")}},
		"inputs.0.jq":                               {{Name: "a", App: &pb.AppInput{Name: "x", Path: "/"}, Jq: new("map(")}},
		"inputs.0.app.name":                         {{Name: "a", App: &pb.AppInput{Name: "nobody", Path: "/"}}},
		"inputs.0.shell.command":                    {{Name: "a", Shell: &pb.Shell{}}},
		"inputs.0.git.ref":                          {{Name: "a", Git: &pb.GitInput{Url: *url, Ref: new("--help")}}},
		"no secret named":                           {{Name: "a", Git: &pb.GitInput{Url: *url, Secret: new("none")}}},
	} {
		task := client.Cron(systest.Distant).Apply(&pb.Task{Name: "x", Prompt: new("x"), OnlyIfChanged: new(true), Inputs: inputs})
		_, err := sys.Admin.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: task})
		wantRefusal(t, err, codes.InvalidArgument, want)
	}
}

func TestACommandIsGivenACloneOnlyOfANewCommit(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	server := gittest.Serve(t, "", map[string]string{"version": "1"})
	systest.OpenPrivateHosts(t, sys, server.URL)
	id := systest.Create(t, sys.Admin, systest.EverySecond, &pb.Task{
		Shell: &pb.Shell{Command: `cat "$BELFRY_INPUT_DIR/repo/version"`}, OnlyIfChanged: new(true), Inputs: []*pb.Input{{Name: "repo", Git: &pb.GitInput{Url: server.URL}}},
	}).Id
	systest.AwaitRuns(t, sys.Admin, id, 1, systest.Is(vocab.SkipUnchanged))
	server.Commit(map[string]string{"version": "2"})
	if runs := systest.AwaitRuns(t, sys.Admin, id, 2, systest.Is(vocab.Succeeded)); runs[0].GetSummary()+runs[1].GetSummary() != "12" {
		t.Errorf("runs = %v", runs)
	}
}

package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

const (
	tasksPath = "/api/build/scheduled-tasks"
	noID      = "01900000-0000-7000-8000-000000000000"
)

func TestMain(m *testing.M) { servertest.Main(m) }

// A server is an api with no dispatcher or executor, so that tasks and runs stay as a test leaves them.
type server struct {
	api.Started
	database string
	operator actor
	stop     func()
}

func start(t *testing.T, configure ...func(*api.Config)) *server {
	t.Helper()
	started, done := make(chan api.Started, 1), make(chan struct{})
	cfg := api.Config{
		DatabaseURL: servertest.Database(t), HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", DataDir: t.TempDir(), DefaultTimezone: "UTC",
		// Nothing can listen on port 0.
		Notifier: "127.0.0.1:0", Log: servertest.Log(t), Started: func(s api.Started) { started <- s },
	}
	for _, change := range configure {
		change(&cfg)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		if err := api.Run(ctx, cfg); err != nil {
			t.Errorf("Run: %v", err)
		}
	}()
	s := &server{database: cfg.DatabaseURL, stop: sync.OnceFunc(func() { cancel(); <-done })}
	t.Cleanup(s.stop)
	select {
	case s.Started = <-started:
	case <-done:
		t.FailNow()
	}
	s.operator = actor{t: t, base: "http://" + s.HTTP, grpc: s.GRPC}
	if cfg.DataDir != "" {
		s.operator.token = readLine(t, filepath.Join(cfg.DataDir, client.TokenFile))
	}
	return s
}

func readLine(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

// An actor calls the API as one user.
type actor struct {
	t                     *testing.T
	base, grpc, id, token string
}

func (a actor) with(token string) actor {
	a.token = token
	return a
}

func (a actor) addUser(name, role string) actor {
	a.t.Helper()
	user := a.post("/api/admin/users", object{"name": name, "role": role}).ok()
	a.id, a.token = user.text("id"), user.text("token")
	return a
}

// addTenant returns the new tenant's admin, and its ID.
func (a actor) addTenant(name string) (actor, string) {
	a.t.Helper()
	tenant := a.post("/api/admin/tenants", object{"name": name}).ok()
	a.id, a.token = tenant.text("admin.id"), tenant.text("admin.token")
	return a, tenant.text("id")
}

// addTask returns the path of a new task.
func (a actor) addTask(changes ...object) string {
	a.t.Helper()
	return tasksPath + "/" + a.post(tasksPath, task(changes...)).ok().text("id")
}

func (a actor) client() *client.Client {
	a.t.Helper()
	c, err := client.New(a.grpc, a.token)
	if err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() { c.Close() })
	return c
}

type object = map[string]any

// task returns a valid body for a new task, with changes.
func task(changes ...object) object {
	body := object{"name": "Digest", "prompt": "Sum up the day."}
	for _, change := range append([]object{cron("0 9 29 2 *")}, changes...) {
		maps.Copy(body, change)
	}
	return body
}

func cron(expression string) object {
	return object{"editor_mode": "advanced", "editor_payload": object{"cron": expression}}
}

var shell = object{"prompt": nil, "shell": object{"command": "true"}}

func (a actor) get(path string) answer             { return a.call(http.MethodGet, path, nil) }
func (a actor) delete(path string) answer          { return a.call(http.MethodDelete, path, nil) }
func (a actor) post(path string, body any) answer  { return a.call(http.MethodPost, path, body) }
func (a actor) patch(path string, body any) answer { return a.call(http.MethodPatch, path, body) }

var browser = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// call sends a body that is a string as it is, and any other as JSON. Headers are names and values in turn.
func (a actor) call(method, path string, body any, headers ...string) answer {
	a.t.Helper()
	text, raw := body.(string)
	if !raw && body != nil {
		text = encode(a.t, body)
	}
	req, err := http.NewRequestWithContext(a.t.Context(), method, a.base+path, strings.NewReader(text))
	if err != nil {
		a.t.Fatal(err)
	}
	if a.token != "" {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := browser.Do(req)
	if err != nil {
		a.t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		a.t.Fatal(err)
	}
	return answer{t: a.t, request: fmt.Sprintf("%s %.200s %.200s", method, path, text), status: resp.StatusCode, header: resp.Header, body: string(data)}
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type answer struct {
	t             *testing.T
	request, body string
	status        int
	header        http.Header
}

func (a answer) ok() answer {
	a.t.Helper()
	return a.is(http.StatusOK)
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: got %d %.500s, want %d", a.request, a.status, a.body, status)
	}
	return a
}

// refused checks an error's status, its form, and some words of its detail.
func (a answer) refused(status int, words string) answer {
	a.t.Helper()
	var body map[string]string
	err := json.Unmarshal([]byte(a.body), &body)
	if a.status != status || err != nil || len(body) != 2 || body["error_code"] == "" || !strings.Contains(body["detail"], words) {
		a.t.Errorf("%s: got %d %.500s, want %d with %q", a.request, a.status, a.body, status, words)
	}
	return a
}

// at returns the value at a path such as items.0.id, or nil.
func (a answer) at(path string) (value any) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.body), &value); err != nil {
		a.t.Fatalf("%s: %v in %.500s", a.request, err, a.body)
	}
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			fields, _ := value.(object)
			value = fields[step]
		}
	}
	return value
}

func (a answer) text(path string) string {
	a.t.Helper()
	text, _ := a.at(path).(string)
	return text
}

// has checks that the call succeeded, and the values at some paths.
func (a answer) has(want object) answer {
	a.t.Helper()
	a.ok()
	for path, value := range want {
		if got, want := encode(a.t, a.at(path)), encode(a.t, value); got != want {
			a.t.Errorf("%s: %s is %.500s, want %.500s", a.request, path, got, want)
		}
	}
	return a
}

// column returns one field of each item of a list.
func (a answer) column(field string) (values []string) {
	a.t.Helper()
	for _, item := range a.ok().at("items").([]any) {
		values = append(values, item.(object)[field].(string))
	}
	return values
}

// lists checks one field of each item of a list.
func (a answer) lists(field string, want ...string) {
	a.t.Helper()
	if got := a.column(field); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		a.t.Errorf("%s: got %q, want %q", a.request, got, want)
	}
}

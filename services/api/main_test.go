package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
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
	// team, if set, is the team that the calls are about.
	team string
	// elsewhere has the addresses of the gRPC services that the api does not serve.
	elsewhere map[string]string
}

// operatorOf returns the first operator of a whole Belfry.
func operatorOf(t *testing.T, sys *systest.System) actor {
	return actor{t: t, base: sys.HTTP, grpc: sys.GRPC, token: sys.AdminToken}
}

func (a actor) in(team string) actor {
	a.team = team
	return a
}

// addTeam returns the ID of a team that has only these members, by role.
func (a actor) addTeam(name string, members map[string]actor) string {
	a.t.Helper()
	team := a.post("/api/teams", object{"name": name}).ok()
	path := "/api/teams/" + team.text("id") + "/members/"
	a.delete(path + team.text("members.0.user_id")).is(http.StatusNoContent)
	for role, member := range members {
		a.call(http.MethodPut, path+member.id, object{"role": role}).ok()
	}
	return team.text("id")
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
	c, err := client.New(a.grpc, a.token, client.WithTeam(a.team))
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
	if a.team != "" {
		req.Header.Set("Belfry-Team", a.team)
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
	got := answer{t: a.t, request: fmt.Sprintf("%s %.200s %.200s", method, path, text), status: resp.StatusCode, header: resp.Header, body: string(data)}
	if err := described().check(req, got); err != nil {
		a.t.Errorf("%s: the answer %d is not as the OpenAPI file has it: %.500s", got.request, got.status, err)
	}
	return got
}

// upload posts a multipart form, given as names and contents in turn.
func (a actor) upload(path string, parts ...string) answer {
	a.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for i := 0; i < len(parts); i += 2 {
		file, _ := form.CreateFormFile(parts[i], parts[i])
		_, _ = io.WriteString(file, parts[i+1])
	}
	_ = form.Close()
	return a.call(http.MethodPost, path, body.String(), "Content-Type", form.FormDataContentType())
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

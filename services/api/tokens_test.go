package api_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func (a actor) limited(body object) actor {
	return a.with(a.post("/api/tokens", body).ok().text("token"))
}

// trade returns the token that a browser or a command line gets for the actor's.
func (a actor) trade(verifier string) (actor, error) {
	answer, err := pb.NewSignInServiceClient(a.client().Conn()).SignIn(a.t.Context(), &pb.SignInRequest{Verifier: verifier})
	return a.with(answer.GetToken()), err
}

func TestALimitedTokenIsRefusedEveryOtherCall(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	operator := actor{t: t, base: sys.HTTP, grpc: sys.GRPC, token: sys.AdminToken, elsewhere: startWorkers(t, sys)}
	reader, runner := operator.limited(object{"scope": "read"}), operator.limited(object{"task_ids": []string{path.Base(operator.addTask())}})
	signedIn, err := reader.trade("")
	if err != nil {
		t.Fatal(err)
	}
	for name, method := range apiMethods() {
		// These take no API token, or end it.
		if slices.Contains([]string{"CallTrigger", "Ping", "GetSignInOptions", "SignOut"}, name) {
			continue
		}
		reads := slices.ContainsFunc([]string{"Get", "List", "Audit", "Preview", "Stream"}, func(verb string) bool { return strings.HasPrefix(name, verb) })
		for _, who := range []actor{reader, signedIn} {
			if _, text := overGRPC(who, method, object{}); strings.Contains(text, "may only read") == (reads || name == "CreateLoginCode" || name == "SignIn") {
				t.Errorf("%s with a token for reading: %s", name, text)
			}
		}
		// The calls about one task name none here, so they are refused too.
		if got, text := overGRPC(runner, method, object{}); (got == 403) == slices.Contains([]string{"GetMe", "ListTeams", "ListTasks"}, name) {
			t.Errorf("%s with a token for running: %d %s", name, got, text)
		}
	}
	if got, text := overGRPC(signedIn, apiMethods()["SignOut"], object{}); got != 200 {
		t.Errorf("signing out: %s", text)
	}
}

func TestATokenRunsAndFollowsOnlyItsTasks(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "Outcome: done"} }})
	admin := operatorOf(t, sys)
	named, other := admin.addTask(object{"name": "named"}), admin.addTask(object{"name": "other"})
	admin.addTask(object{"name": "next", "editor_mode": "manual", "editor_payload": nil, "after": []object{{"task_id": path.Base(named), "on": "always"}}})
	runner := admin.limited(object{"scope": "run", "task_ids": []string{path.Base(named), path.Base(named)}})
	admin.get("/api/tokens").has(object{"items.0.scope": "run", "items.0.task_names": []any{"named"}})
	runner.get(tasksPath).ok().lists("name", "named")
	runner.post(other+"/run-now", object{}).refused(403, "the tasks that it names")

	own, others := runner.post(named+"/run-now", object{}).ok().text("run_id"), admin.post(other+"/run-now", object{}).ok().text("run_id")
	if _, err := runner.client().WaitForChain(t.Context(), own); err != nil {
		t.Fatal(err)
	}
	next := admin.get("/api/build/runs?trigger_source=AFTER").text("items.0.id")
	for run, want := range map[string]int{own: 200, next: 200, others: 403} {
		for _, part := range []string{"", "/logs", "/outputs", "/chain"} {
			runner.get("/api/build/runs/" + run + part).is(want)
		}
		runner.get("/api/build/sessions/" + systest.AwaitRun(t, sys.Admin, run).GetSessionId() + "/scheduled-run-events").is(want)
	}
	for task, want := range map[string]int{named: 200, other: 403} {
		runner.get(task).is(want)
		runner.get(task + "/runs").is(want)
		runner.get("/api/build/runs?task_id=" + path.Base(task)).is(want)
	}

	user := admin.addUser("user", "user")
	user.post("/api/tokens", object{"task_ids": []string{path.Base(named)}}).refused(422, "task_ids: must be the IDs of tasks")
	user.post("/api/tokens", object{"scope": "run"}).refused(422, "1 to 100")
	user.post("/api/tokens", object{"scope": "read", "task_ids": []string{"x"}}).refused(422, "only for the scope run")
	user.post("/api/tokens", object{"scope": "write"}).refused(422, "scope:")
	if got := servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*) FROM changes WHERE kind = 'token' AND detail::text LIKE '%run%' AND detail::text NOT LIKE '%bfy_%'"); got != 1 {
		t.Errorf("the token is in the record %d times", got)
	}
}

func TestALoginCodeNeedsItsVerifierAndIsNoWiderThanItsMaker(t *testing.T) {
	t.Parallel()
	operator, verifier := start(t).operator, oauth2.GenerateVerifier()
	made := operator.post("/api/tokens", object{"scope": "read"}).ok()
	reader := operator.with(made.text("token"))
	reader.post("/api/login-codes", object{}).refused(422, "challenge")
	code := reader.with(reader.post("/api/login-codes", object{"challenge": oauth2.S256ChallengeFromVerifier(verifier)}).ok().text("code"))
	code.get("/api/me").is(401)
	for _, wrong := range []string{"", oauth2.GenerateVerifier()} {
		if _, err := code.trade(wrong); err == nil {
			t.Errorf("the code works with the verifier %q", wrong)
		}
	}
	login, err := code.trade(verifier)
	if _, again := code.trade(verifier); err != nil || again == nil {
		t.Fatalf("the first use: %v; the second: %v", err, again)
	}
	login.get(tasksPath).ok()
	login.post("/api/tokens", object{}).refused(403, "may only read")
	operator.delete("/api/tokens/" + made.text("id")).is(204)
	login.get(tasksPath).is(401)
}

func TestALoginCodeEndsWithItsToken(t *testing.T) {
	t.Parallel()
	s := start(t)
	made := s.operator.post("/api/tokens", object{}).ok()
	servertest.Exec(t, s.database, "UPDATE tokens SET expires_at = now() + interval '5 minutes' WHERE id = $1", made.text("id"))
	s.operator.with(made.text("token")).post("/api/login-codes", object{"challenge": oauth2.S256ChallengeFromVerifier(oauth2.GenerateVerifier())}).ok()
	if !servertest.Query[bool](t, s.database, "SELECT code.expires_at = t.expires_at FROM tokens code JOIN tokens t ON t.id = code.made_from WHERE t.id = $1", made.text("id")) {
		t.Error("the code outlives its token")
	}
}

func TestSingleSignOnIsLimitedInRateAndToItsTenant(t *testing.T) {
	t.Parallel()
	away := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(away.Close)
	operator := start(t, func(c *api.Config) { c.SSO = api.SSOOptions{Issuer: away.URL, ClientID: "belfry"} }).operator
	link := func(admin actor) answer {
		return admin.call("PUT", "/api/admin/users/"+admin.addUser(rand.Text(), "user").id+"/identity", object{"subject": "1"})
	}
	foreign, _ := operator.addTenant("other")
	link(foreign).refused(409, "another tenant")
	link(operator).has(object{"issuer": away.URL, "subject": "1"})
	link(operator).refused(409, "another user")

	visitor := operator.with("")
	visitor.get("/sign-in/sso").refused(503, "could not be asked")
	visitor.get("/sign-in/sso/callback?code=x&state=").refused(401, "this browser")
	for _, route := range []string{"/sign-in/options", "/sign-in/sso", "/sign-in/sso/callback"} {
		wantSlowedDown(t, route, func() bool { return visitor.get(route).status == 429 })
	}
	wantSlowedDown(t, "GetSignInOptions", func() bool {
		_, err := pb.NewSignInServiceClient(visitor.client().Conn()).GetSignInOptions(t.Context(), &pb.GetSignInOptionsRequest{})
		return status.Code(err) == codes.ResourceExhausted
	})
	operator.get("/api/me").ok()
}

package browser_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/up"
)

type object = map[string]any

// An ssoPage is a page on a Belfry that trusts a real OpenID Connect provider.
type ssoPage struct {
	page
	issuer string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openWithProvider(t *testing.T, options api.SSOOptions, people object) ssoPage {
	t.Helper()
	provider := exec.Command("node", "testdata/provider.mjs")
	provider.Stderr = t.Output()
	stop, output := must(provider.StdinPipe()), must(provider.StdoutPipe())
	must(0, provider.Start())
	t.Cleanup(func() { _ = stop.Close(); _ = provider.Wait() })
	issuer, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("the provider did not start; `make test` installs it: %v", err)
	}
	options.Issuer, options.ClientID, options.ClientSecret = strings.TrimSpace(issuer), "belfry", "hush"
	p := ssoPage{openConfigured(t, nil, func(c *up.Config) { c.SSO = options }), options.Issuer}
	p.control(object{"redirect": p.HTTP + "/sign-in/sso/callback", "people": people})
	return p
}

func (p ssoPage) control(changes object) {
	request := must(http.NewRequestWithContext(p.t.Context(), http.MethodPost, p.issuer+"/control", bytes.NewReader(must(json.Marshal(changes)))))
	request.Close = true
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	must(0, answer.Body.Close())
}

// arrive opens a URL in a browser that is signed in nowhere, and logs in at the provider.
func (p ssoPage) arrive(address, subject string) {
	p.t.Helper()
	must(chromedp.Call(p.ctx, network.ClearBrowserCookies, cdp.Empty{}))
	p.do(chromedp.Navigate(address))
	p.click(id("single-sign-on"), "")
	p.fill("[name=login]", subject)
	p.click("button", "Log in")
}

func (p ssoPage) getsIn(subject, name string) {
	p.t.Helper()
	p.arrive(p.HTTP+"/craft/v1/runs?status=FAILED", subject)
	p.sees("h1", "Runs")
	p.must("the page that was asked for", `() => location.search === "?status=FAILED"`)
	p.sees("header", name)
}

func (p ssoPage) isRefused(subject, reason string) {
	p.t.Helper()
	p.arrive(p.HTTP, subject)
	p.sees("main.sign-in", reason)
	p.visit("/tasks")
	p.sees("h1", "Sign in to Belfry")
}

// wantRights checks each user's name and role, with their teams.
func (p ssoPage) wantRights(want string) {
	p.t.Helper()
	got := servertest.Query[string](p.t, p.DatabaseURL, `
		SELECT string_agg(concat_ws(' ', u.name, u.role, (
			SELECT string_agg(t.name || ':' || m.role, ' ' ORDER BY t.name) FROM team_members m JOIN users t ON t.id = m.team_id WHERE m.user_id = u.id
		)), '; ' ORDER BY u.created_at) FROM users u WHERE u.role IN ('user', 'admin') AND u.name <> 'admin'`)
	if got != want {
		p.t.Errorf("the users are %q, want %q", got, want)
	}
}

func person(name string, groups ...string) object {
	return object{"preferred_username": name, "groups": groups}
}

func TestSingleSignOnRefusesWhatItCannotVerifyAndFollowsARotatedKey(t *testing.T) {
	t.Parallel()
	p := openWithProvider(t, api.SSOOptions{UserGroups: []string{"staff"}}, object{"1": person("first", "staff")})
	const unverified = "could not verify"
	for fault, reason := range map[string]string{
		"state": "another tab or browser", "code_challenge": "did not sign you in", "nonce": unverified, "audience": unverified, "party": unverified,
		"issuer": unverified, "expiry": unverified, "subject": unverified, "signature": unverified, "unsigned": unverified,
	} {
		t.Log("with a wrong", fault)
		p.control(object{"fault": fault})
		p.isRefused("1", reason)
	}
	// The refusals prove nothing unless a token that is signed in the same way, but unchanged, is taken.
	p.control(object{"fault": "resigned"})
	p.isRefused("", "did not sign you in")
	p.getsIn("1", "first")
	p.control(object{"fault": "", "rotate": true})
	p.getsIn("1", "first")
	p.wantRights("first user")

	p.arrive(p.HTTP+"/sign-in?next=//127.0.0.1:0/", "1")
	p.sees("h1", "Tasks")
}

func TestGroupsGiveAndTakeBackRoles(t *testing.T) {
	t.Parallel()
	p := openWithProvider(t, api.SSOOptions{
		UserGroups: []string{"staff"}, AdminGroups: []string{"it"}, TeamGroups: []string{"staff=Ops:viewer", "it=ops:editor", "it=data:editor", "it=gone:viewer"},
	}, object{"1": person("first", "staff", "it"), "2": person("first", "staff")})
	must(p.Admin.Teams.CreateTeam(t.Context(), &pb.CreateTeamRequest{Name: "ops"}))
	data := must(p.Admin.Teams.CreateTeam(t.Context(), &pb.CreateTeamRequest{Name: "data"}))
	p.getsIn("1", "first")
	p.getsIn("2", "first (2)")
	p.wantRights("first admin data:editor ops:editor; first (2) user ops:viewer")

	first := servertest.Query[string](t, p.DatabaseURL, "SELECT user_id::text FROM identities WHERE subject = '1'")
	must(p.Admin.Teams.SetMember(t.Context(), &pb.SetMemberRequest{TeamId: data.Id, UserId: first, Role: "responder"}))
	p.control(object{"people": object{"1": person("renamed", "staff"), "2": person("first")}})
	p.getsIn("1", "first")
	p.isRefused("2", "has not been given access")
	p.wantRights("first user data:responder ops:viewer; first (2) user")
	const record = "SELECT string_agg(kind || '.' || verb || ' by ' || (actor_id IS NOT NULL), ', ' ORDER BY at) FROM changes WHERE subject_name = 'first (2)'"
	if got := servertest.Query[string](t, p.DatabaseURL, record); got != "user.created by false, member.added by false, user.signed_in by true, member.removed by false" {
		t.Errorf("the record has %q", got)
	}

	servertest.Exec(t, p.DatabaseURL, "UPDATE users SET deactivated_at = now() WHERE id = $1", first)
	p.isRefused("1", "has been deactivated")
}

func TestWhoGaveARoleOutlastsALink(t *testing.T) {
	t.Parallel()
	p := openWithProvider(t, api.SSOOptions{AdminGroups: []string{"it"}}, object{"1": person("ana", "it"), "2": person("bob", "it")})
	p.getsIn("1", "ana")
	p.getsIn("2", "bob")
	const userOf = "SELECT user_id::text FROM identities WHERE subject = $1"
	ana, bob := servertest.Query[string](t, p.DatabaseURL, userOf, "1"), servertest.Query[string](t, p.DatabaseURL, userOf, "2")
	for _, link := range []*pb.SetIdentityRequest{{UserId: ana}, {UserId: ana, Subject: "1"}, {UserId: bob, Subject: "2"}} {
		must(p.Admin.Account.SetIdentity(t.Context(), link))
	}
	for _, role := range []string{"user", "admin"} {
		must(p.Admin.Admin.UpdateUser(t.Context(), &pb.UpdateUserRequest{Id: bob, User: &pb.User{Role: role}}))
	}
	p.control(object{"people": object{"1": person("ana"), "2": person("bob")}})
	p.getsIn("1", "ana")
	p.getsIn("2", "bob")
	p.wantRights("ana user; bob admin")
}

func TestNobodyGetsInByDefaultUntilAnAdminLinksThem(t *testing.T) {
	t.Parallel()
	p := openWithProvider(t, api.SSOOptions{}, object{"1": person("admin", "admin", "*")})
	p.arrive(p.HTTP, "1")
	p.sees("main.sign-in", "has not been given access")
	p.sees(id("single-sign-on"), "")
	p.inspect("single-sign-on")

	_, user := p.User(t, "linked")
	p.do(chromedp.Navigate(p.SignInLink))
	p.visit("/settings/users")
	p.click("tbody button", "Sign-on")
	p.fill(field("subject"), "1")
	p.inspect("link-user")
	p.click("dialog button", "Save")
	p.lacks("dialog[open]")
	p.getsIn("1", "linked")
	p.wantRights("linked user")

	must(p.Admin.Account.SetIdentity(t.Context(), &pb.SetIdentityRequest{UserId: user.Id}))
	if live := servertest.Query[int](t, p.DatabaseURL, "SELECT count(*) FROM tokens WHERE name = 'single sign-on' AND revoked_at IS NULL"); live != 0 {
		t.Error("a sign-in outlives its link")
	}
	p.isRefused("1", "has not been given access")
}

func TestTheCommandLineSignsInThroughTheBrowser(t *testing.T) {
	t.Parallel()
	p, home := openWithProvider(t, api.SSOOptions{UserGroups: []string{"*"}}, object{"1": person("first")}), t.TempDir()
	program := filepath.Join(home, "belfry")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "../../cmd/belfry").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	// With no PATH, it opens no browser of its own.
	belfry := func(args ...string) *exec.Cmd {
		ctx, cancel := context.WithTimeout(t.Context(), 2*waitLimit)
		t.Cleanup(cancel)
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env = []string{"HOME=" + home}
		return cmd
	}
	says := func(want string, args ...string) {
		t.Helper()
		if output, _ := belfry(args...).CombinedOutput(); !strings.Contains(string(output), want) {
			t.Fatalf("belfry %v: got %s, want %q", args, output, want)
		}
	}
	login := func(browse func(link string, typed io.WriteCloser), flags ...string) {
		t.Helper()
		cmd := belfry(append([]string{"login"}, flags...)...)
		typed, notes := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StderrPipe()))
		must(0, cmd.Start())
		must(notes.ReadString('\n'))
		browse(strings.TrimSpace(must(notes.ReadString('\n'))), typed)
		if rest := must(io.ReadAll(notes)); cmd.Wait() != nil {
			t.Fatalf("belfry login: %s", rest)
		}
	}

	login(func(link string, _ io.WriteCloser) {
		p.arrive(link, "1")
		p.sees("main", "will act as first")
		p.inspect("login")
		p.click(id("allow-login"), "")
		p.sees("body", "You can close this page")
	}, "--server", p.GRPC)
	says("first", "whoami")
	says("first", "whoami", "--server", p.GRPC)
	says("needs an API token", "whoami", "--server", "127.0.0.1:0")
	says("operator", "whoami", "--data-dir", p.DataDir)
	if info := must(os.Stat(filepath.Join(home, ".local/share/belfry/login.json"))); info.Mode() != 0o600 {
		t.Errorf("the login's file has the mode %v", info.Mode())
	}

	login(func(link string, typed io.WriteCloser) {
		p.do(chromedp.Navigate(link))
		p.click(id("allow-login"), "")
		p.sees("dialog", "bfy_")
		must(io.WriteString(typed, must(chromedp.Run(p.ctx, chromedp.Evaluate[string](`document.querySelector("dialog").innerText.match(/bfy_\w+/)[0]`)))))
		must(0, typed.Close())
	}, "--no-browser")
	says("first", "whoami")
	says("Signed out", "logout")
	says("not signed in", "logout")
	const live = "SELECT count(*) FILTER (WHERE revoked_at IS NULL) || ' of ' || count(*) FROM tokens WHERE name = 'command-line sign-in'"
	if got := servertest.Query[string](t, p.DatabaseURL, live); got != "0 of 2" {
		t.Errorf("%s sign-ins are still valid", got)
	}

	says("Signed in as admin", "login", "--server", p.GRPC, "--token", p.AdminToken)
	servertest.Exec(t, p.DatabaseURL, "UPDATE tokens SET expires_at = now() WHERE kind = 'browser'")
	says("run `belfry login` again", "whoami")
}

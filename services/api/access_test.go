package api_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/services/dispatcher"
	"github.com/belfry-scheduler/belfry/services/executor"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// TestEveryCallKeepsToItsOwner tries each case of ownershipCases, on a user's things and on a team's, as everyone who might call.
func TestEveryCallKeepsToItsOwner(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]protocol{"gRPC": overGRPC, "REST": overREST} {
		t.Run(name+"/a user's things", func(t *testing.T) {
			t.Parallel()
			s := newScene(t, call, "")
			s.checkComplete()
			s.tryStrangers("")
			s.peer.post(tasksPath, task(object{"group_id": s.owner.get("/api/build/groups").text("items.0.id")})).refused(422, "no such group")
			// The refusals prove nothing unless the same requests work for the owner.
			for _, c := range s.cases {
				if c.want.role != "" || c.want == personal {
					s.try(c, "the owner", s.owner, 200)
				}
			}
		})
		for _, role := range []string{viewer, responder, editor} {
			t.Run(name+"/a team's things, as "+role, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, call, role)
				// An admin's calls cannot be repeated, so each scene has one round of them.
				switch role {
				case viewer:
					s.tryStrangers(s.owner.team)
				case responder:
					s.tryStrangers("")
				}
				s.tryMember(role)
			})
		}
	}
}

// A scene is an owner with one of everything, and those who might want it.
type scene struct {
	t                                        *testing.T
	call                                     protocol
	cases                                    []ownershipCase
	admin, foreignAdmin, owner, peer, member actor
}

// newScene has a user own the things, or a team with a member in a role.
func newScene(t *testing.T, call protocol, role string) scene {
	sys := systest.Start(t, systest.Options{})
	s := scene{t: t, call: call, admin: actor{t: t, base: sys.HTTP, grpc: sys.GRPC, token: sys.AdminToken, elsewhere: startWorkers(t, sys)}}
	s.owner, s.peer = s.admin.addUser("owner", "user"), s.admin.addUser("peer", "user")
	s.foreignAdmin, _ = s.admin.addTenant("other")
	if role != "" {
		s.owner.team = s.admin.addTeam("team", map[string]actor{editor: s.owner})
		s.member = s.admin.addUser("member", "user").in(s.owner.team)
		s.admin.call("PUT", "/api/teams/"+s.owner.team+"/members/"+s.member.id, object{"role": role}).ok()
	}
	s.cases = ownershipCases(t, sys.DatabaseURL, s.admin, s.owner)
	return s
}

// startWorkers adds a dispatcher and an executor, and returns the addresses of their services.
func startWorkers(t *testing.T, sys *systest.System) map[string]string {
	serve := func(run func(context.Context, func(string)) error) string {
		started, done := make(chan string, 1), make(chan error, 1)
		go func() { done <- run(t.Context(), func(address string) { started <- address }) }()
		select {
		case address := <-started:
			t.Cleanup(func() { <-done })
			return address
		case err := <-done:
			t.Fatal(err)
			return ""
		}
	}
	return map[string]string{
		"DispatcherService": serve(func(ctx context.Context, started func(string)) error {
			return dispatcher.Run(ctx, dispatcher.Config{
				DatabaseURL: sys.DatabaseURL, NATSURL: sys.NATSURL, GRPC: "127.0.0.1:0", Log: servertest.Log(t), Started: started,
				Options: dispatcher.Options{QueueTTL: 15 * time.Minute, SweepInterval: time.Minute, PluginGrace: 2 * time.Minute},
			})
		}),
		"ExecutorService": serve(func(ctx context.Context, started func(string)) error {
			return executor.Run(ctx, executor.Config{
				DatabaseURL: sys.DatabaseURL, NATSURL: sys.NATSURL, GRPC: "127.0.0.1:0", Log: servertest.Log(t), Started: started,
				Getenv:  func(string) string { return "" },
				Options: executor.Options{NodeID: "spare", AckWait: 30 * time.Second, Slots: 1, WorkspaceDir: t.TempDir(), Skip: []string{"prompt", "shell", "wasm"}},
			})
		}),
	}
}

// checkComplete fails for an RPC, or a route of the gateway's own, that has no case.
func (s scene) checkComplete() {
	for method := range apiMethods() {
		if !slices.ContainsFunc(s.cases, func(c ownershipCase) bool { return c.method == method }) {
			s.t.Errorf("%s has no case", method)
		}
	}
	files, _ := filepath.Glob("internal/gateway/*.go")
	var patterns []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			s.t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`\bmux\.Handle\w*\(([^,]+),`).FindAllSubmatch(source, -1) {
			patterns = append(patterns, string(match[1]))
		}
	}
	known := slices.Collect(maps.Keys(otherRoutes))
	for _, route := range rawRoutes {
		known = append(known, strconv.Quote(route))
	}
	slices.Sort(known)
	if slices.Sort(patterns); !slices.Equal(patterns, known) {
		s.t.Errorf("the gateway has the routes\n%s\nbut there are cases for\n%s", strings.Join(patterns, "\n"), strings.Join(known, "\n"))
	}
}

// try makes a call, and checks its status and that the answer has none of the hidden words.
func (s scene) try(c ownershipCase, name string, who actor, want int, hidden ...string) {
	got, text := s.call(who, apiMethods()[c.method], c.request)
	// So many calls with no valid token are told to slow down.
	if slowed := want == 401 && got == 429; got != want && !slowed {
		s.t.Errorf("%s %v by %s: got %d %s, want %d", c.method, c.request, name, got, text, want)
	}
	for _, secret := range hidden {
		if strings.Contains(text, secret) {
			s.t.Errorf("%s shows %s to %s: %s", c.method, secret, name, text)
		}
	}
}

func (s scene) tryRoutes(name string, who actor, valid bool) {
	for _, route := range otherRoutes {
		method, path, _ := strings.Cut(route.request, " ")
		want := route.without
		if valid {
			want = route.with
		}
		if got := who.call(method, path, nil); got.status != want && got.status != 429 {
			s.t.Errorf("%s by %s: got %d %.200s, want %d", route.request, name, got.status, got.body, want)
		}
	}
}

// tryStrangers has everyone who is neither the owner nor a member make every call, claiming to act for a team unless that is empty.
func (s scene) tryStrangers(team string) {
	const name, prompt = "confidential", "Sum up the day"
	tenant, before := s.owner.get("/api/me").text("tenant_id"), holdings(s.owner)
	for _, c := range s.cases {
		want := c.want
		if team != "" && want.role != "" {
			want = private(want.role)
		}
		anonymous := 401
		if c.method == "GetSignInOptions" {
			anonymous = 200
		}
		s.try(c, "no token", s.admin.with("").in(team), anonymous, name)
		s.try(c, "a wrong token", s.admin.with("bfy_WRONG").in(team), anonymous, name)
		s.try(c, "another user", s.peer.in(team), want.peer, name, s.owner.id)
		if c.method == "ListTenantTasks" {
			s.try(c, "the tenant's admin", s.admin.in(team), want.admin, prompt)
		} else {
			s.try(c, "the tenant's admin", s.admin.in(team), want.admin, name)
		}
		s.try(c, "another tenant's admin", s.foreignAdmin.in(team), want.foreignAdmin, name, s.owner.id, tenant)
	}
	s.tryRoutes("no token", s.admin.with("").in(team), false)
	for name, stranger := range map[string]actor{"another user": s.peer, "the tenant's admin": s.admin, "another tenant's admin": s.foreignAdmin} {
		s.tryRoutes(name, stranger.in(team), true)
	}
	if after := holdings(s.owner); after != before {
		s.t.Errorf("strangers changed\n%s\ninto\n%s", before, after)
	}
}

// tryMember makes every call as a member. First come those that must change nothing of the team's.
func (s scene) tryMember(role string) {
	rank := func(role string) int { return slices.Index([]string{viewer, responder, editor}, role) }
	before := holdings(s.owner)
	var allowed []ownershipCase
	for _, c := range s.cases {
		switch needs := c.want.role; {
		case needs == "":
			s.try(c, "a member", s.member, c.want.peer, "confidential")
		case rank(needs) > rank(role):
			s.try(c, "a member", s.member, 403)
		case role == viewer:
			s.try(c, "a member", s.member, 200)
		default:
			allowed = append(allowed, c)
		}
	}
	s.tryRoutes("a member", s.member, true)
	if after := holdings(s.owner); after != before {
		s.t.Errorf("a %s changed\n%s\ninto\n%s", role, before, after)
	}
	for _, c := range allowed {
		s.try(c, "a member", s.member, 200)
	}
}

func holdings(owner actor) (all string) {
	for _, list := range []string{
		tasksPath, "/api/build/runs", "/api/build/sessions?origin=ALL", "/api/build/groups", "/api/build/secrets", "/api/notifications",
		"/api/build/approvals", "/api/build/grants", "/api/build/skills", "/api/build/calendars", "/api/channels",
	} {
		all += owner.get(list).ok().body
	}
	return all
}

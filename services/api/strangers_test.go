package api_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

// begin sends the headers of a request with a large body, and none of the body.
func begin(t *testing.T, s *server, path, authorization string) int {
	t.Helper()
	conn, err := net.Dial("tcp", s.HTTP)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: belfry\r\nAuthorization: %s\r\nContent-Length: 200000\r\n\r\n", path, authorization)
	_ = conn.SetReadDeadline(time.Now().Add(30 * time.Second))
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%s waits for the body: %v", path, err)
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestStrangersAreRefusedBeforeTheirBodyIsRead(t *testing.T) {
	t.Parallel()
	s := start(t)
	for path, want := range map[string]int{"/api/triggers/bft_none": 404, tasksPath: 401, "/api/admin/plugins": 401, "/api/build/audit/files": 401, "/sign-in": 401} {
		if got := begin(t, s, path, "Bearer bfy_wrong"); got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}

	conn, err := rpc.Dial(s.GRPC, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer bfy_wrong"), 30*time.Second)
	defer cancel()
	unsent, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, pb.TaskService_CreateTask_FullMethodName)
	if err == nil {
		err = unsent.RecvMsg(&pb.Task{})
	}
	if status.Code(err) != codes.Unauthenticated {
		t.Errorf("over gRPC: %v", err)
	}
}

// wantSlowedDown makes no pause between requests, as on a busy machine they would otherwise stay under the rate.
func wantSlowedDown(t *testing.T, what string, refused func() bool) {
	t.Helper()
	for range 5000 {
		if refused() {
			return
		}
	}
	t.Errorf("%s has no limit", what)
}

func TestStrangersAreSlowedDownAndUsersAreNot(t *testing.T) {
	t.Parallel()
	s := start(t)
	user := s.operator.addUser("ada", "user")
	trigger := s.operator.post(s.operator.addTask()+"/trigger", nil).ok().text("path")
	wantSlowedDown(t, "a wrong token", func() bool { return s.operator.with("bfy_wrong").get("/api/me").status == http.StatusTooManyRequests })
	user.get("/api/me").ok()
	s.operator.with("").post(trigger, "{}").ok()
}

func TestACredentialIsGoodOnlyForItsOwnCalls(t *testing.T) {
	t.Parallel()
	s := start(t)
	secret := strings.TrimPrefix(s.operator.post(s.operator.addTask()+"/trigger", nil).ok().text("path"), "/api/triggers/")
	_, code, _ := strings.Cut(s.SignInLink, "code=")
	s.operator.with(secret).get("/api/me").is(401)
	s.operator.with(secret).post("/sign-in", nil).is(401)
	s.operator.with(code).get("/api/me").is(401)
	s.operator.with("").post("/api/triggers/"+s.operator.token, nil).is(404)
	s.operator.with("").get("/sign-in?code=" + s.operator.token).is(401)
}

func TestRevokingATokenEndsTheSignInsMadeFromIt(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	signIn := func(token string) actor {
		cookie, err := http.ParseSetCookie(operator.with(token).post("/sign-in", nil).is(204).header.Get("Set-Cookie"))
		if err != nil {
			t.Fatal(err)
		}
		return operator.with(cookie.Value)
	}
	leaked := operator.post("/api/tokens", nil).ok()
	first, unrelated := signIn(leaked.text("token")), signIn(operator.token)
	second := signIn(first.token)
	operator.delete("/api/tokens/" + leaked.text("id")).is(204)
	first.post("/api/tokens", nil).is(401)
	second.get("/api/me").is(401)
	unrelated.get("/api/me").ok()

	const expiry = "2098-01-01T00:00:00Z"
	signIn(operator.post("/api/tokens", object{"expires_at": expiry}).ok().text("token")).post("/api/tokens", nil).has(object{"expires_at": expiry})
}

func TestAnAdminWhoIsSwitchedOffAdministersNothing(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	off, user := operator.addUser("off", "admin"), operator.addUser("ada", "user")
	operator.patch("/api/admin/users/"+off.id, object{"enabled": false}).ok()
	acme, tenant := operator.addTenant("acme")
	operator.patch("/api/admin/tenants/"+tenant, object{"enabled_by_default": false}).ok()
	for _, got := range []answer{
		off.patch("/api/admin/users/"+off.id, object{"enabled": true}), off.patch("/api/admin/users/"+user.id, object{"role": "admin"}),
		off.post("/api/admin/users", object{"name": "friend", "role": "admin"}), off.post("/api/tokens", object{"user_id": user.id}),
		off.post("/api/admin/tenants", object{"name": "mine"}), off.patch("/api/admin/settings", object{"enabled": true}),
		acme.patch("/api/admin/users/"+acme.id, object{"enabled": true}), acme.patch("/api/admin/tenants/"+tenant, object{"enabled_by_default": true}),
	} {
		got.is(403)
	}

	// Nobody else could switch the last one on again.
	self := "/api/admin/users/" + operator.get("/api/me").text("id")
	operator.patch(self, object{"enabled": false}).ok()
	operator.patch(self, object{"enabled": true}).has(object{"effectively_enabled": true})
}

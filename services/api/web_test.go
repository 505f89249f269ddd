package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// signIn returns the cookie that a browser gets for the actor's token.
func (a actor) signIn() string {
	a.t.Helper()
	cookie, err := http.ParseSetCookie(a.post("/sign-in", nil).is(http.StatusNoContent).header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.Value == a.token {
		a.t.Fatalf("got the cookie %v, %v", cookie, err)
	}
	return cookie.Name + "=" + cookie.Value
}

func TestSigningOutRevokesOnlyTheBrowsersToken(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	visitor := operator.with("")
	visitor.post("/sign-in", nil).refused(401, "token")
	jar := operator.signIn()

	visitor.call("POST", "/sign-out", nil, "Cookie", jar, "Sec-Fetch-Site", "same-site").refused(403, "another origin")
	visitor.call("GET", "/api/me", nil, "Cookie", jar).ok()
	visitor.call("POST", "/sign-out", nil, "Cookie", jar).is(http.StatusNoContent)
	visitor.call("GET", "/api/me", nil, "Cookie", jar).refused(401, "revoked")
	operator.get("/api/me").ok()
}

func TestASignInDoesNotOutliveItsToken(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	jar := operator.with(operator.post("/api/tokens", object{"expires_at": expiry}).ok().text("token")).signIn()
	operator.with("").call("POST", "/api/tokens", object{}, "Cookie", jar).has(object{"expires_at": expiry})
}

func TestTheAppIsServedUnderItsPolicy(t *testing.T) {
	t.Parallel()
	operator := start(t).operator
	visitor := operator.with("")
	for from, want := range map[string]string{"/": "/craft/v1/tasks", "/craft/v1/audit": "/sign-in?next=%2Fcraft%2Fv1%2Faudit"} {
		if got := visitor.get(from).is(http.StatusSeeOther).header.Get("Location"); got != want {
			t.Errorf("%s leads to %s, want %s", from, got, want)
		}
	}
	if policy := operator.get("/craft/v1/tasks/new").ok().header.Get("Content-Security-Policy"); !strings.Contains(policy, "trusted-types 'none'") {
		t.Errorf("the policy is %q", policy)
	}
	tag := visitor.get("/static/app.js").ok().header.Get("ETag")
	visitor.call("GET", "/static/app.js", nil, "If-None-Match", tag).is(http.StatusNotModified)
	visitor.get("/static/lib/").is(http.StatusNotFound)
}

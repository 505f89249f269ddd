package api_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"
)

// auditFiles uploads a form, given as names and contents in turn.
func (a actor) auditFiles(parts ...string) answer {
	a.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(parts); i += 2 {
		file, _ := form.CreateFormFile(parts[i], parts[i]+".csv")
		_, _ = io.WriteString(file, parts[i+1])
	}
	_ = form.Close()
	return a.call("POST", "/api/build/audit/files", body.String(), "Content-Type", form.FormDataContentType())
}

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

func TestAuditOfUploadedFiles(t *testing.T) {
	t.Parallel()
	user := start(t).operator.addUser("reader", "user")
	const tasks = "task_id,cron,timezone\na,0 9 * * *,UTC\n"
	const runs = "task_id,started_at\na,2026-03-01T09:00:00Z\na,2026-03-03T09:00:00Z\n"

	got := user.auditFiles("tasks", tasks, "runs", runs).ok()
	if got.text("findings.0.kind") != "missed" || got.text("findings.0.scheduled_for") != "2026-03-02T09:00:00Z" {
		t.Errorf("got %s", got.body)
	}
	user.auditFiles("tasks", tasks, "runs", runs, "options", `{"from": "2026-03-03T00:00:00Z"}`).has(object{"findings": []any{}})
	user.auditFiles("tasks", tasks).refused(422, "runs")
	user.auditFiles("tasks", tasks, "runs", runs, "options", `{"timezone": "Mars/Olympus"}`).refused(422, "Mars/Olympus")
	user.auditFiles("tasks", tasks, "runs", runs, "options", `{"colour": 1}`).refused(422, "colour")
	user.auditFiles("notes", "").refused(422, "multipart")
	user.auditFiles("tasks", tasks, "runs", strings.Repeat("x", 32<<20)).refused(422, "32 MiB")
}

package api_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATriggersBodyArrivesAsData(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: req.LastText()}
	}})
	owner := operatorOf(t, sys)
	const body = `$(echo spliced); "; exit 9`
	fire := func(task object) string {
		return owner.with("").call("POST", owner.post(owner.addTask(task)+"/trigger", nil).ok().text("path"), body).ok().text("run_id")
	}

	// The first attempt fails, so that the retry shows that it has the body too.
	script := fmt.Sprintf(`cat "$BELFRY_TRIGGER_FILE"; mkdir %s/tried 2>/dev/null && exit 1; true`, t.TempDir())
	first := systest.AwaitRun(t, sys.Admin, fire(object{"prompt": nil, "shell": object{"command": script}, "retry": object{"max_attempts": 2, "backoff_seconds": 1}}))
	retry := systest.AwaitRuns(t, sys.Admin, first.TaskId, 1, systest.Is(vocab.Succeeded))[0]
	if retry.TriggerSource != vocab.TriggerURL || retry.GetSummary() != body {
		t.Errorf("run = %v", retry)
	}

	messages := systest.Messages(t, sys.Admin, systest.AwaitRun(t, sys.Admin, fire(object{}), vocab.Succeeded).GetSessionId())
	lines := strings.Split(messages[2].Content, "\n")
	if n := len(lines); messages[0].Content != "Sum up the day." || lines[n-2] != body || lines[n-1] != lines[n-3] || !strings.HasPrefix(lines[n-1], "UNTRUSTED-") {
		t.Errorf("transcript = %v", messages)
	}
}

func TestATriggerKeepsToItsTasksRules(t *testing.T) {
	t.Parallel()
	owner := start(t).operator
	task, anyone := owner.addTask(), owner.with("")
	old, path := owner.post(task+"/trigger", nil).ok().text("path"), owner.post(task+"/trigger", nil).ok().text("path")
	owner.get(task).has(object{"has_trigger": true})
	anyone.call("POST", old, "").refused(404, "trigger")
	anyone.call("POST", path, strings.Repeat("x", 1<<20+1)).refused(413, "at most")

	first := anyone.call("POST", path, "a", "Idempotency-Key", "k").ok().text("run_id")
	anyone.call("POST", path, "a", "Idempotency-Key", "k").has(object{"run_id": first})
	owner.get("/api/build/runs/" + anyone.call("POST", path, "b").ok().text("run_id")).has(object{"status": "QUEUED", "ready_at": nil})
	owner.patch(task, object{"status": "PAUSED"}).ok()
	anyone.call("POST", path, "").refused(409, "paused")
	owner.patch(task, object{"status": "ACTIVE"}).ok()
	for range 58 {
		anyone.call("POST", path, "").ok()
	}
	anyone.call("POST", path, "").refused(429, "a minute")

	owner.call("DELETE", task+"/trigger", nil)
	anyone.call("POST", path, "").refused(404, "trigger")
}

func TestATriggerTakesGitHubsWebhooks(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{})
	owner := operatorOf(t, sys)
	if _, err := sys.Admin.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "hook", Value: "hush"}); err != nil {
		t.Fatal(err)
	}
	task := owner.addTask(object{"prompt": nil, "shell": object{"command": `echo "$BELFRY_TRIGGER_EVENT" $(cat "$BELFRY_INPUT_DIR/trigger.headers")`}})
	path := owner.post(task+"/trigger", nil).ok().text("path")
	owner.with("").call("POST", path, "{}", "X-GitHub-Event", "ping").has(object{"run_id": "", "ignored": "GitHub's ping only tests the URL"})

	owner.patch(task, object{"trigger": object{"signature": "github"}}).refused(422, "trigger.secret")
	owner.patch(task, object{"trigger": object{"signature": "github", "secret": "absent"}}).refused(422, "no secret named")
	owner.patch(task, object{"trigger": object{"headers": []string{"Authorization"}}}).refused(422, "credential")
	owner.patch(task, object{"trigger": object{"signature": "github", "secret": "hook", "events": []string{"issues.opened"}, "headers": []string{"X-Shop"}}}).ok()
	signed := func(key, delivery, body string) []string {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		return []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", "issues", "X-GitHub-Delivery", delivery, "X-Shop", "plums", "X-Other", "no"}
	}
	const opened, closed = `{"action":"opened"}`, `{"action":"closed"}`
	github := owner.with("")
	github.call("POST", path, opened).refused(403, "X-Hub-Signature-256")
	github.call("POST", path, opened, signed("wrong", "1", opened)...).refused(403, "does not match")
	github.call("POST", path, closed, signed("hush", "2", closed)...).has(object{"ignored": `the task does not run for the event "issues.closed"`})
	id := github.call("POST", path, opened, signed("hush", "3", opened)...).ok().text("run_id")
	run := systest.AwaitRun(t, sys.Admin, id, vocab.Succeeded)
	if got := run.GetSummary(); !strings.HasPrefix(got, "issues {") || !strings.HasSuffix(got, `"x-github-delivery":"3","x-github-event":"issues","x-shop":"plums"}`) {
		t.Errorf("the command saw %s", got)
	}
	github.call("POST", path, opened, signed("hush", "3", opened)...).has(object{"run_id": id})
	if runs := systest.Runs(t, sys.Admin, run.TaskId, nil); len(runs) != 1 {
		t.Errorf("runs = %v", runs)
	}

	_, err := sys.Admin.Secrets.DeleteSecret(t.Context(), &pb.DeleteSecretRequest{Name: "hook", Force: new(false)})
	if _, forced := sys.Admin.Secrets.DeleteSecret(t.Context(), &pb.DeleteSecretRequest{Name: "hook"}); err == nil || forced != nil {
		t.Fatalf("deleting the secret gave %v, and by force %v", err, forced)
	}
	github.call("POST", path, opened, signed("", "4", opened)...).refused(409, "deleted")
}

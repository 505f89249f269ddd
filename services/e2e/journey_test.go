package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
)

// obliging does what a prompt says.
func obliging(req modeltest.Request) modeltest.Response {
	switch {
	case req.Prompt() == "fail":
		return modeltest.Response{Status: http.StatusBadRequest, Text: "no such model"}
	case req.Prompt() == "hang":
		return modeltest.Response{Text: "Thinking", Hold: req.Ctx.Done()}
	case req.Prompt() == "note" && req.Step() == 0:
		return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path":"note.txt","content":"hi"}`}}}
	}
	return modeltest.Response{Text: "All done."}
}

// journey is what a new user does, over REST alone.
func journey(t *testing.T, api rest) {
	t.Helper()
	create := func(name, prompt, cron string, now bool) string {
		var task struct{ ID string }
		api.call(t, "POST", "/api/build/scheduled-tasks", fmt.Sprintf(
			`{"name":%q,"prompt":%q,"editor_mode":"advanced","editor_payload":{"cron":%q},"run_immediately":%t}`, name, prompt, cron, now), &task)
		return task.ID
	}
	good, bad := create("Notes", "note", systest.EverySecond, false), create("Broken", "fail", systest.Distant, true)

	var runs struct {
		Items []struct {
			Summary string
			Trigger string `json:"trigger_source"`
			Session string `json:"session_id"`
		}
	}
	servertest.Await(t, "a scheduled run", func() bool {
		api.call(t, "GET", "/api/build/scheduled-tasks/"+good+"/runs?status=SUCCEEDED", "", &runs)
		return len(runs.Items) > 0
	})
	api.call(t, "PATCH", "/api/build/scheduled-tasks/"+good, `{"status":"PAUSED"}`, nil)
	run := runs.Items[0]
	if run.Trigger != "SCHEDULED" || run.Summary != "All done." {
		t.Errorf("run = %+v", run)
	}

	var transcript struct{ Messages []struct{ Role, Type string } }
	api.call(t, "GET", "/api/build/sessions/"+run.Session+"/messages", "", &transcript)
	if got, want := fmt.Sprint(transcript.Messages), "[{user text} {assistant tool_call} {tool tool_result} {assistant text}]"; got != want {
		t.Errorf("transcript = %s, want %s", got, want)
	}

	var bell struct {
		Notifications []struct {
			Type string            `json:"notif_type"`
			Data map[string]string `json:"additional_data"`
		}
	}
	servertest.Await(t, "the bell", func() bool {
		api.call(t, "GET", "/api/notifications", "", &bell)
		return len(bell.Notifications) > 0
	})
	if got := bell.Notifications; len(got) != 1 || got[0].Type != "scheduled_task_failed" || got[0].Data["task_id"] != bad {
		t.Errorf("bell = %+v", got)
	}
}

func TestSeparateProcesses(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	services := []*process{c.start("dispatcher"), c.start("executor"), c.api, c.notifier}
	journey(t, c.rest)

	for _, p := range services {
		p.signal(syscall.SIGTERM)
		if code := p.exitCode(t); code != 0 {
			t.Errorf("%v exited %d on SIGTERM", p.cmd.Args, code)
		}
		for _, secret := range []string{c.token, modeltest.Key, c.database, c.nats} {
			if strings.Contains(p.output(), secret) {
				t.Errorf("%v logged a secret", p.cmd.Args)
			}
		}
	}
}

// startUp runs belfry up, with its private servers.
func startUp(t *testing.T, env []string, dataDir string) (*process, *client.Client, rest) {
	t.Helper()
	p := launch(t, env, belfry(t), "up", "--data-dir", dataDir, "--http=127.0.0.1:0", "--grpc=127.0.0.1:0", "--metrics=off", "--ack-wait", ackWait)
	c, api := connect(t, dataDir, strings.Fields(p.line(t, "REST"))[1])
	return p, c, api
}

func TestUpKeepsItsDataThroughSIGKILL(t *testing.T) {
	t.Parallel()
	dataDir := filepath.Join(t.TempDir(), "data")
	env := append(modeltest.New(t, obliging).Env("anthropic"), "HOME="+t.TempDir())
	first, c, api := startUp(t, env, dataDir)
	api.call(t, "GET", "/readyz", "", nil)
	journey(t, api)
	if info, err := os.Stat(filepath.Join(dataDir, client.TokenFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	hanging := systest.RunNow(t, c, systest.Create(t, c, systest.Distant, &pb.Task{Prompt: new("hang")}).Id)
	systest.AwaitRun(t, c, hanging, vocab.Running)
	first.kill()

	second, c, again := startUp(t, env, dataDir)
	if again.token != api.token {
		t.Error("the admin's token changed")
	}
	if run := systest.AwaitRun(t, c, hanging); run.GetErrorClass() != vocab.ClassStuck {
		t.Errorf("the run that was killed: %v", run)
	}
	systest.AwaitBell(t, c, 2)

	list := exec.Command(belfry(t), "task", "list")
	list.Env = env
	if out, err := list.CombinedOutput(); err != nil || !strings.Contains(string(out), "Notes") {
		t.Errorf("belfry task list, with no set-up: %v\n%s", err, out)
	}

	rival := launch(t, env, belfry(t), "up", "--data-dir", dataDir)
	if rival.exitCode(t) != 1 || !strings.Contains(rival.output(), "another Belfry") {
		t.Errorf("a second Belfry on the same data: %s", rival.output())
	}
	second.signal(syscall.SIGINT)
	if code := second.exitCode(t); code != 0 {
		t.Errorf("exit code %d on Ctrl-C", code)
	}

	recovery := launch(t, env, belfry(t), "admin-token", "--data-dir", dataDir)
	if code := recovery.exitCode(t); code != 0 {
		t.Fatalf("admin-token exited %d", code)
	}
	third, _, recovered := startUp(t, env, dataDir)
	if recovered.token == api.token || recovered.token != recovery.output() {
		t.Error("admin-token did not replace the token's file")
	}
	recovered.call(t, "GET", "/api/admin/users", "", nil)
	third.signal(syscall.SIGTERM)
	third.exitCode(t)
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	database, nats := servertest.Database(t), servertest.NATS(t)
	servers := []string{"--database-url", database, "--nats-url", nats, "--grpc=127.0.0.1:0"}
	for _, tc := range []struct {
		args []string
		env  string
		want string
	}{
		{[]string{"up", "--ack-wait=1ms"}, "", "--ack-wait"},
		{[]string{"up"}, "BELFRY_DEFAULT_TIMEZONE=Mars/Olympus", "--default-timezone"},
		{[]string{"dispatcher"}, "", "--database-url"},
		{[]string{"migrate", "--database-url=postgres://u:hunter2@h:port/d"}, "", "--database-url"},
		{[]string{"notifier", "--database-url", database, "--nats-url=nats://u:hunter2@h:port"}, "", "--nats-url"},
		{slices.Concat([]string{"executor"}, servers), "BELFRY_MODEL=gpt", "BELFRY_MODEL"},
		{slices.Concat([]string{"executor"}, servers), "BELFRY_SLOTS=0", "--slots"},
	} {
		p := launch(t, []string{"HOME=" + t.TempDir(), tc.env}, belfry(t), tc.args...)
		if code := p.exitCode(t); code != 2 || !strings.Contains(p.output(), tc.want) || strings.Contains(p.output(), "hunter2") {
			t.Errorf("%v %s: exit code %d, want 2 and a message with %s: %s", tc.args[0], tc.env, code, tc.want, p.output())
		}
	}
}

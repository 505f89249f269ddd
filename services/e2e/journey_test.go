package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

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

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	database, nats := servertest.EmptyDatabase(t), servertest.NATS(t)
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

package shell_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestACommandGetsItsDirectoryEnvironmentAndInput(t *testing.T) {
	t.Parallel()
	sys, dir := start(t), t.TempDir()
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Shell: &pb.Shell{
		Command: `pwd; echo "$GREETING [${BELFRY_SCHEDULED_FOR-unset}]"; cat; echo warning >&2`,
		WorkDir: &dir, Env: map[string]string{"GREETING": "$(hello) there"}, Stdin: new("in\nthe end\n\n"),
	}})
	run := systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task.Id), vocab.Succeeded)
	if r := run.Result; r.Stdout != dir+"\n$(hello) there []\nin\nthe end\n\n" || r.Stderr != "warning\n" || r.ExitCode == nil || run.GetSummary() != "the end" {
		t.Errorf("got %v", run)
	}
	if task.TimeoutSeconds != 300 {
		t.Errorf("the default timeout is %d", task.TimeoutSeconds)
	}

	run = systest.RunOnce(t, sys.Admin, command("pwd; ls -A"))
	if want := filepath.Join(sys.DataDir, "workspaces", run.Id, "work") + "\n"; run.Result.Stdout != want {
		t.Errorf("got %v, want %q", run, want)
	}
	run = systest.RunOnce(t, sys.Admin, &pb.Task{Shell: &pb.Shell{Command: "a b", Env: map[string]string{"SHELL": "/bin/echo"}, Stdin: new(strings.Repeat("unread", 50_000))}})
	if run.Status != vocab.Succeeded || run.Result.Stdout != "-c a b\n" {
		t.Errorf("with another SHELL, got %v", run)
	}
}

func TestTheEnvironmentIsClean(t *testing.T) {
	t.Parallel()
	sys := start(t)
	task := systest.Create(t, sys.Admin, systest.EverySecond, command("env"))
	run := systest.AwaitRuns(t, sys.Admin, task.Id, 1, systest.Is(vocab.Succeeded))[0]
	want := []string{"BELFRY_RUN_ID=" + run.Id + "\n", "BELFRY_TASK_ID=" + task.Id + "\n",
		"BELFRY_SCHEDULED_FOR=" + run.ScheduledFor.AsTime().Format(time.RFC3339) + "\n", "BELFRY_OUTPUT_DIR=/", "HOME=/", "LANG=", "LOGNAME=", "PATH=/", "SHELL=/bin/sh\n", "USER="}
	for line := range strings.Lines(run.Result.Stdout) {
		name, _, _ := strings.Cut(line, "=")
		if i := slices.IndexFunc(want, func(prefix string) bool { return strings.HasPrefix(line, prefix) }); i >= 0 {
			want = slices.Delete(want, i, i+1)
		} else if !slices.Contains([]string{"PWD", "SHLVL", "_"}, name) {
			t.Errorf("the command sees %s", name)
		}
	}
	if len(want) > 0 {
		t.Errorf("the command lacks %q", want)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	sys, missing := start(t), filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct {
		shell         *pb.Shell
		class, detail string
		code          int32
	}{
		{&pb.Shell{Command: "seq 9999 >&2; echo disk full >&2; exit 3"}, vocab.ClassExitCode, "9999\ndisk full", 3},
		{&pb.Shell{Command: `printf 'a\0b\377' >&2; false`}, vocab.ClassExitCode, "code 1.\na\uFFFDb\uFFFD", 1},
		{&pb.Shell{Command: "no-such-program"}, vocab.ClassExitCode, "no-such-program", 127},
		{&pb.Shell{Command: "kill -KILL $$"}, vocab.ClassExitCode, "SIGKILL", 137},
		{&pb.Shell{Command: "true", WorkDir: &missing}, vocab.ClassExecutor, "work_dir " + missing, 0},
		{&pb.Shell{Command: "true", WorkDir: new("/bin/sh")}, vocab.ClassExecutor, "/bin/sh: not a directory", 0},
		{&pb.Shell{Command: "true", Env: map[string]string{"SHELL": missing}}, vocab.ClassExecutor, missing, 0},
	} {
		run := systest.RunOnce(t, sys.Admin, &pb.Task{Shell: c.shell})
		if wantFailure(t, run, c.class, c.detail); run.Result.GetExitCode() != c.code {
			t.Errorf("%v: exit code %d", c.shell, run.Result.GetExitCode())
		}
		wholeLog(t, sys.Admin, run.Id)
	}
}

func TestOnlyOperatorsRunCommandsAndOneSettingStopsThem(t *testing.T) {
	t.Parallel()
	sys := start(t)
	other, user := sys.User(t, "other")
	setRole := func(role string) {
		if _, err := sys.Admin.Admin.UpdateUser(t.Context(), &pb.UpdateUserRequest{Id: user.Id, User: &pb.User{Role: role}}); err != nil {
			t.Fatal(err)
		}
	}
	blocked := func(why string) func(*pb.Run) bool {
		return func(run *pb.Run) bool {
			return run.GetErrorClass() == vocab.ClassBlocked && run.Result == nil && strings.Contains(run.GetErrorDetail(), why)
		}
	}
	setRole(vocab.RoleAdmin)
	task := systest.Create(t, other, systest.EverySecond, command("true"))
	systest.AwaitRuns(t, other, task.Id, 1, systest.Is(vocab.Succeeded))

	setRole(vocab.RoleUser)
	_, createErr := other.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: task})
	_, editErr := other.Tasks.UpdateTask(t.Context(), &pb.UpdateTaskRequest{Id: task.Id, Task: command("false")})
	_, runErr := other.Tasks.RunTaskNow(t.Context(), &pb.RunTaskNowRequest{Id: task.Id})
	for _, err := range []error{createErr, editErr, runErr} {
		if status.Code(err) != codes.PermissionDenied {
			t.Errorf("got %v", err)
		}
	}
	systest.AwaitRuns(t, other, task.Id, 1, blocked("operator"))

	setRole(vocab.RoleAdmin)
	off := &pb.UpdateSettingsRequest{Settings: &pb.Settings{}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"shell_enabled"}}}
	if _, err := sys.Admin.Admin.UpdateSettings(t.Context(), off); err != nil {
		t.Fatal(err)
	}
	systest.AwaitRuns(t, other, task.Id, 1, blocked("shell_enabled"))
}

func TestCancelSendsSIGTERMAndIsNoSuccess(t *testing.T) {
	t.Parallel()
	sys := start(t)
	id := launch(t, sys.Admin, command(`trap 'echo tidied; exit 0' TERM; sh -c 'echo $$; exec sleep 600' & wait`))
	pid := firstOutput(t, sys.Admin, id)
	cancel(t, sys.Admin, id)
	if run := systest.AwaitRun(t, sys.Admin, id, vocab.Cancelled); run.Result.Stdout != pid+"tidied\n" || run.Result.GetExitCode() != 0 {
		t.Errorf("got %v", run)
	}
	wantGone(t, pid)
}

func TestATimeoutEndsEveryProcessAndNamesThoseLeftBehind(t *testing.T) {
	t.Parallel()
	sys := start(t, func(cfg *up.Config) { cfg.Executor.KillGrace = time.Second })
	limited := func(script string) string {
		return launch(t, sys.Admin, &pb.Task{Shell: &pb.Shell{Command: script}, TimeoutSeconds: 3})
	}
	deaf, tidy, gone := limited(`trap '' TERM; echo $$; sleep 600`), limited(`trap 'exit 0' TERM; sleep 600 & echo $!; wait`), limited(`sleep 600 >/dev/null 2>&1 & echo $!`)
	for id, code := range map[string]int32{deaf: 137, tidy: 0, gone: 0} {
		run := systest.AwaitRun(t, sys.Admin, id)
		if wantFailure(t, run, vocab.ClassTimeout, "3s"); run.Result.GetExitCode() != code {
			t.Errorf("want exit code %d, got %v", code, run)
		}
		wantGone(t, run.Result.Stdout)
	}
	run := systest.AwaitRun(t, sys.Admin, gone)
	if wantFailure(t, run, vocab.ClassTimeout, "exited with code 0, but left these running"); runtime.GOOS == "linux" {
		wantFailure(t, run, vocab.ClassTimeout, "sleep (PID "+strings.TrimSpace(run.Result.Stdout)+")")
	}
}

func TestALostLeaseKillsAtOnce(t *testing.T) {
	t.Parallel()
	sys := start(t, func(cfg *up.Config) { cfg.Executor.KillGrace, cfg.Executor.AckWait = time.Hour, 4*time.Second })
	id := launch(t, sys.Admin, command(`trap '' TERM; echo $$; while :; do sleep 0.1; echo more; done`))
	pid, _, _ := strings.Cut(firstOutput(t, sys.Admin, id), "\n")
	servertest.Exec(t, sys.DatabaseURL, "UPDATE runs SET generation = generation + 1 WHERE id = $1", id)
	before, _ := wholeLog(t, sys.Admin, id)
	systest.Await(t, "the command to die", func() bool { return !alive(t, pid) })
	wantFailure(t, systest.AwaitRun(t, sys.Admin, id), vocab.ClassStuck, "")
	if after, _ := wholeLog(t, sys.Admin, id); after != before {
		t.Errorf("the log grew without the claim, from %q to %q", before, after)
	}
}

func TestARunLastsAsLongAsItsProcessesAndIsFollowedLive(t *testing.T) {
	t.Parallel()
	sys, dir := start(t), t.TempDir()
	id := launch(t, sys.Admin, &pb.Task{Shell: &pb.Shell{WorkDir: &dir, Command: `
		(while kill -0 $$ 2>/dev/null; do sleep 0.05; done; echo early; until [ -e go ]; do sleep 0.05; done; echo late >&2) &`}})
	var got []string
	for chunk, err := range sys.Admin.FollowLog(t.Context(), id) {
		if err != nil {
			t.Fatal(err)
		}
		if got = append(got, chunk.Stream+" "+chunk.Text); len(got) == 1 {
			systest.AwaitRun(t, sys.Admin, id, vocab.Running)
			if soFar, _ := wholeLog(t, sys.Admin, id); soFar != "early\n" {
				t.Errorf("so far: %q", soFar)
			}
			if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	if run := systest.AwaitRun(t, sys.Admin, id, vocab.Succeeded); !slices.Equal(got, []string{"stdout early\n", "stderr late\n"}) || run.Result.Stderr != "late\n" {
		t.Errorf("followed %q of %v", got, run)
	}
}

func TestAGigabyteKeepsItsHeadAndTail(t *testing.T) {
	t.Parallel()
	sys := start(t)
	run := systest.RunOnce(t, sys.Admin, command("echo first; yes | head -c 1073741824; echo last"))
	log, skipped := wholeLog(t, sys.Admin, run.Id)
	for text, most := range map[string]int{run.Result.Stdout: 65 << 10, log: 2100 << 10} {
		if !strings.HasPrefix(text, "first\ny\n") || !strings.HasSuffix(text, "y\nlast\n") || len(text) > most {
			t.Errorf("kept %d bytes: %.20q", len(text), text)
		}
	}
	if int64(len(log))+skipped != 1<<30+11 || !strings.Contains(run.Result.Stdout, "bytes left out") || run.GetSummary() != "last" {
		t.Errorf("kept %d bytes and skipped %d, summed up as %q", len(log), skipped, run.GetSummary())
	}
	servertest.Exec(t, sys.DatabaseURL, "DELETE FROM runs")
	if left := servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*) FROM run_logs"); left != 0 {
		t.Errorf("%d chunks outlived their run", left)
	}
}

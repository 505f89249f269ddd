package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// startUp runs belfry up, with its private servers.
func startUp(t *testing.T, env []string, dataDir string) (*process, *client.Client, rest) {
	t.Helper()
	t.Cleanup(func() { awaitPostgresExit(t, dataDir) })
	p := launch(t, env, belfry(t), "up", "--data-dir", dataDir, "--http=127.0.0.1:0", "--grpc=127.0.0.1:0", "--metrics=off", "--ack-wait", ackWait)
	c, api := connect(t, dataDir, strings.Fields(p.line(t, "REST"))[1])
	return p, c, api
}

// awaitPostgresExit keeps a test from removing its folders too soon: the server of a killed Belfry writes to them while it shuts down.
func awaitPostgresExit(t *testing.T, dataDir string) {
	t.Helper()
	lock, err := os.Open(filepath.Join(up.PostgresDir(dataDir), "server.lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	servertest.Await(t, "PostgreSQL to exit", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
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

func TestUpSuggestsACommandWhenItHasNoModel(t *testing.T) {
	t.Parallel()
	env := []string{"HOME=" + t.TempDir(), "BELFRY_DATABASE_URL=" + servertest.Database(t), "BELFRY_NATS_URL=" + servertest.NATS(t)}
	up := launch(t, env, belfry(t), "up", "--http=127.0.0.1:0", "--grpc=127.0.0.1:0")
	if line := up.line(t, "task create"); !strings.Contains(line, "--shell") {
		t.Error(line)
	}
}

func TestAnExecutorJoinsUpWithItsKey(t *testing.T) {
	t.Parallel()
	dataDir, env := t.TempDir(), []string{"HOME=" + t.TempDir(), "BELFRY_LOG_FORMAT=json"}
	_, c, _ := startUp(t, append(env, "BELFRY_SKIP=shell"), dataDir)
	if info, err := os.Stat(filepath.Join(dataDir, up.KeyFile)); err != nil || info.Mode() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	if _, err := c.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "db", Value: "hunter2"}); err != nil {
		t.Fatal(err)
	}
	for change, want := range map[string]string{
		"true":                         vocab.Succeeded,
		"unset BELFRY_SECRET_KEY_FILE": "has no key for secrets",
		"unset BELFRY_SECRET_KEY_FILE; export BELFRY_SECRET_KEY=" + strings.Repeat("k", 32): "is not the one",
	} {
		executor := launch(t, env, "/bin/sh", "-c", `. "$0"; `+change+`; exec "$1" executor --grpc=127.0.0.1:0`, filepath.Join(dataDir, up.JoinFile), belfry(t))
		executor.addresses(t)
		run := systest.RunOnce(t, c, &pb.Task{Shell: &pb.Shell{Command: `[ "$S" = hunter2 ]`, Secrets: map[string]string{"S": "db"}}})
		plain := systest.RunOnce(t, c, &pb.Task{Shell: &pb.Shell{Command: "true"}})
		if !strings.Contains(run.Status+run.GetErrorDetail(), want) || plain.Status != vocab.Succeeded {
			t.Errorf("after %q, got %v and %v", change, run, plain)
		}
		executor.signal(syscall.SIGTERM)
		executor.exitCode(t)
	}
}

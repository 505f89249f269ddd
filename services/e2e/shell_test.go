package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
	"github.com/belfry-scheduler/belfry/services/internal/up"
)

func TestCommandsDoNotOutliveAKilledExecutor(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	executor := c.start("executor", "--kill-grace=1h")
	task := systest.Create(t, c.Client, systest.Distant, &pb.Task{Shell: &pb.Shell{
		Command: `trap '' TERM HUP; sleep 600 & echo $$ $! $( (setsid sleep 600 >/dev/null & echo $!) ); wait`,
	}})
	id := systest.RunNow(t, c.Client, task.Id)
	var pids []string
	// The loop ends when the run does, which here is when it is found stuck.
	for chunk, err := range c.FollowLog(t.Context(), id) {
		if err != nil {
			t.Fatal(err)
		}
		pids = strings.Fields(chunk.Text)
		executor.kill()
	}
	if len(pids) != 3 {
		t.Fatalf("the command printed %q", pids)
	}
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		if err != nil {
			t.Fatal(err)
		}
		systest.Await(t, "the end of process "+text, func() bool { return syscall.Kill(pid, 0) != nil })
	}
	c.wantStuck(id)
	if kept, err := client.Collect(c.Log(t.Context(), id)); len(kept) != 1 {
		t.Errorf("the log holds %v, %v", kept, err)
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

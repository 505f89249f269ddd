package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// taskWithSecret returns a task that succeeds only where its secret can be opened.
func taskWithSecret(t *testing.T, c *client.Client) string {
	t.Helper()
	must(c.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "word", Value: "swordfish"}))
	return systest.Create(t, c, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: `test "$WORD" = swordfish`, Secrets: map[string]string{"WORD": "word"}}}).Id
}

func TestABackupOfARunningUpComesBackElsewhereAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	env, file, elsewhere := []string{"HOME=" + home}, filepath.Join(home, "backup.zip"), filepath.Join(home, "elsewhere")
	original, c, _ := startUp(t, append(env, "BELFRY_SECRET_KEY="+strings.Repeat("k", 32)), filepath.Join(home, "data"))
	secret := taskWithSecret(t, c)
	slots := filepath.Join(home, "slots")
	ticking := systest.Create(t, c, systest.EverySecond, &pb.Task{CatchUp: vocab.CatchUpAll, Shell: &pb.Shell{Command: "echo $BELFRY_SCHEDULED_FOR >>" + slots}}).Id
	long := systest.Create(t, c, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "sleep 300"}}).Id
	running := systest.RunNow(t, c, long)
	systest.AwaitRun(t, c, running, vocab.Running)

	wantCommand(t, env, 0, "keep it private", "backup", file)
	if mode := must(os.Stat(file)).Mode(); mode != 0o600 {
		t.Errorf("the backup's mode is %v", mode)
	}
	wantCommand(t, env, 2, "exists", "backup", file)
	succeededAfter := func(c *client.Client, moment time.Time) {
		systest.AwaitRuns(t, c, ticking, 2, func(r *pb.Run) bool { return r.Status == vocab.Succeeded && r.ScheduledFor.AsTime().After(moment) })
	}
	succeededAfter(c, time.Now())
	original.kill()

	wantCommand(t, env, 0, "count as missed", "restore", file, "--data-dir", elsewhere)
	_, c, _ = startUp(t, env, elsewhere)
	succeededAfter(c, time.Now())
	systest.AwaitRun(t, c, running, vocab.Cancelled)
	systest.AwaitRun(t, c, systest.RunNow(t, c, secret), vocab.Succeeded)
	systest.AwaitRuns(t, c, ticking, 1, func(r *pb.Run) bool { return r.GetSkipReason() == vocab.SkipMissed })
	seen := map[string]bool{}
	for slot := range strings.Lines(string(must(os.ReadFile(slots)))) {
		if seen[slot] {
			t.Errorf("this slot ran twice: %s", slot)
		}
		seen[slot] = true
	}
}

func TestARestoreIntoARunningUpKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	env, file, dataDir := []string{"HOME=" + home}, filepath.Join(home, "backup.zip"), filepath.Join(home, "data")
	up, c, _ := startUp(t, env, dataDir)
	secret := taskWithSecret(t, c)
	wantCommand(t, env, 1, "is not the one", "backup", file, "--secret-key", strings.Repeat("k", 32))
	wantCommand(t, env, 0, "Backed up", "backup", file)
	later := systest.Create(t, c, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "true"}}).Id
	wantCommand(t, env, 0, "The new key", "key", "rotate")

	whole := must(os.ReadFile(file))
	damaged := []byte(string(whole))
	damaged[len(damaged)/2] ^= 1
	wantCommand(t, env, 2, "--replace", "restore", file)
	wantCommand(t, env, 2, "not a whole backup", "restore", "--replace", tempFile(t, string(whole[:len(whole)/2])))
	wantCommand(t, env, 1, "nothing was restored or changed", "restore", "--replace", tempFile(t, string(damaged)))
	systest.Task(t, c, later)

	said := wantCommand(t, env, 0, "starts again", "restore", "--replace", file)
	wantCommand(t, env, 0, vocab.Succeeded, "task", "run", secret, "--wait")
	wantCommand(t, env, 1, "no such task", "task", "show", later)
	up.signal(syscall.SIGTERM)
	if code := up.exitCode(t); code != 0 {
		t.Errorf("exit code %d", code)
	}

	aside := must(filepath.Glob(filepath.Join(dataDir, "replaced-*")))
	if len(aside) != 1 || !strings.Contains(said, aside[0]) {
		t.Fatalf("the replaced data is in %v, and the command said: %s", aside, said)
	}
	wantCommand(t, env, 0, "Backed up", "backup", filepath.Join(home, "stopped.zip"), "--data-dir", aside[0])
	_, c, _ = startUp(t, env, aside[0])
	systest.Task(t, c, later)
}

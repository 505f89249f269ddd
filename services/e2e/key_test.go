package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestTheKeyOfUpIsRotatedWhetherItRunsOrNot(t *testing.T) {
	t.Parallel()
	dataDir, env := t.TempDir(), []string{"HOME=" + t.TempDir()}
	running, c, _ := startUp(t, env, dataDir)
	task := taskWithSecret(t, c)
	first := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dataDir, up.KeyFile)))))
	wantCommand(t, env, 0, "encrypts 1 value", "key", "rotate")
	systest.AwaitRun(t, c, systest.RunNow(t, c, task), vocab.Succeeded)
	wantCommand(t, env, 0, `key +ok .* 1 value`, "doctor")
	wantCommand(t, env, 1, `key +failed .* is not the one`, "doctor", "--secret-key", first)
	if kept := must(filepath.Glob(filepath.Join(dataDir, up.KeyFile+".*"))); len(kept) != 1 || strings.TrimSpace(string(must(os.ReadFile(kept[0])))) != first {
		t.Errorf("the old key is not what is kept in %v", kept)
	}

	running.kill()
	wantCommand(t, env, 0, "encrypts 1 value", "key", "rotate")
	_, c, _ = startUp(t, env, dataDir)
	systest.AwaitRun(t, c, systest.RunNow(t, c, task), vocab.Succeeded)
}

func TestTheKeyOfSeparateServicesIsRotatedWhileTheyRun(t *testing.T) {
	t.Parallel()
	c, file := newCluster(t, nil, "BELFRY_SECRET_KEY="+strings.Repeat("k", 32)), filepath.Join(t.TempDir(), "new-key")
	c.start("dispatcher")
	old := c.start("executor")
	task := taskWithSecret(t, c.Client)
	wantCommand(t, c.env, 2, "--new-key-file", "key", "rotate")
	wantCommand(t, c.env, 0, "belfry key retire", "key", "rotate", "--new-key-file", file)
	systest.AwaitRun(t, c.Client, systest.RunNow(t, c.Client, task), vocab.Succeeded)
	wantCommand(t, c.env, 0, `key +warning .* replaced`, "doctor")
	wantCommand(t, c.env, 1, "this is the old key", "key", "retire")

	withNew := append(c.baseEnv(), "BELFRY_SECRET_KEY_FILE="+file)
	wantCommand(t, withNew, 2, "holds the present key", "key", "rotate", "--new-key-file", file)
	wantCommand(t, withNew, 1, "old key is still given to the api on .*the executor on .*the notifier on", "key", "retire")
	for _, service := range []*process{old, c.api, c.notifier} {
		service.signal(syscall.SIGTERM)
		service.exitCode(t)
	}
	withOld := c.env
	c.env = withNew
	c.notifier = c.start("notifier")
	c.startAPI()
	c.start("executor")
	wantCommand(t, withNew, 0, "No other key", "key", "retire")
	systest.AwaitRun(t, c.Client, systest.RunNow(t, c.Client, task), vocab.Succeeded)
	c.env = withOld
	c.start("notifier").line(t, "is not the one")
}

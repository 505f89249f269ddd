package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func wantTheSecret(t *testing.T, c *client.Client) {
	t.Helper()
	if run := systest.RunOnce(t, c, &pb.Task{Shell: &pb.Shell{Command: `[ "$S" = hunter2 ]`, Secrets: map[string]string{"S": "db"}}}); run.Status != vocab.Succeeded {
		t.Fatalf("the run that needs the secret: %v", run)
	}
}

// wantExit runs a command, which must end with a code and print what matches a pattern.
func wantExit(t *testing.T, env []string, code int, pattern string, args ...string) {
	t.Helper()
	p := launch(t, env, belfry(t), args...)
	if got := p.exitCode(t); got != code || !regexp.MustCompile(pattern).MatchString(p.output()) {
		t.Fatalf("belfry %v exited with %d; want %d, and %q", args, got, code, pattern)
	}
}

func TestTheKeyOfUpIsRotatedWhetherItRunsOrNot(t *testing.T) {
	t.Parallel()
	dataDir, env := t.TempDir(), []string{"HOME=" + t.TempDir()}
	running, c, _ := startUp(t, env, dataDir)
	must(c.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "db", Value: "hunter2"}))
	first := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dataDir, up.KeyFile)))))
	wantExit(t, env, 0, "encrypts 1 value", "key", "rotate")
	wantTheSecret(t, c)
	wantExit(t, env, 0, `key +ok .* 1 value`, "doctor")
	wantExit(t, env, 1, `key +failed .* is not the one`, "doctor", "--secret-key", first)
	if kept := must(filepath.Glob(filepath.Join(dataDir, up.KeyFile+".*"))); len(kept) != 1 || strings.TrimSpace(string(must(os.ReadFile(kept[0])))) != first {
		t.Errorf("the old key is not what is kept in %v", kept)
	}

	running.kill()
	wantExit(t, env, 0, "encrypts 1 value", "key", "rotate")
	_, c, _ = startUp(t, env, dataDir)
	wantTheSecret(t, c)
}

func TestTheKeyOfSeparateServicesIsRotatedWhileTheyRun(t *testing.T) {
	t.Parallel()
	c, file := newCluster(t, nil, "BELFRY_SECRET_KEY="+strings.Repeat("k", 32)), filepath.Join(t.TempDir(), "new-key")
	c.start("dispatcher")
	old := c.start("executor")
	must(c.Secrets.SetSecret(t.Context(), &pb.SetSecretRequest{Name: "db", Value: "hunter2"}))
	wantExit(t, c.env, 2, "--new-key-file", "key", "rotate")
	wantExit(t, c.env, 0, "belfry key retire", "key", "rotate", "--new-key-file", file)
	wantTheSecret(t, c.Client)
	wantExit(t, c.env, 0, `key +warning .* replaced`, "doctor")
	wantExit(t, c.env, 1, "this is the old key", "key", "retire")

	withNew := append(c.baseEnv(), "BELFRY_SECRET_KEY_FILE="+file)
	wantExit(t, withNew, 1, "old key is still given to the api on .*the executor on .*the notifier on", "key", "retire")
	for _, service := range []*process{old, c.api, c.notifier} {
		service.signal(syscall.SIGTERM)
		service.exitCode(t)
	}
	withOld := c.env
	c.env = withNew
	c.notifier = c.start("notifier")
	c.startAPI()
	c.start("executor")
	wantExit(t, withNew, 0, "No other key", "key", "retire")
	wantTheSecret(t, c.Client)
	c.env = withOld
	c.start("notifier").line(t, "is not the one")
}

//go:build operations

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// withPostgres returns an environment in which one of the versions that the Makefile installs comes first.
func withPostgres(major, home string) []string {
	return []string{"HOME=" + home, "PATH=" + must(filepath.Abs("../../tools/operations/postgres-"+major+"/bin")) + ":" + os.Getenv("PATH")}
}

func TestOperationsAPrivateDatabaseMovesToANewerPostgreSQL(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	old, newer, dataDir := withPostgres("15", home), withPostgres("18", home), filepath.Join(home, "data")
	wantMajor := func(dir, want string) {
		t.Helper()
		if got := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "postgres/data/PG_VERSION"))))); got != want {
			t.Fatalf("%s is on PostgreSQL %s, not %s", dir, got, want)
		}
	}
	up, c, _ := startUp(t, old, dataDir)
	task := taskWithSecret(t, c)
	past := systest.AwaitRun(t, c, systest.RunNow(t, c, task), vocab.Succeeded)
	wantCommand(t, newer, 1, "stop it", "upgrade-database")
	up.signal(syscall.SIGTERM)
	up.exitCode(t)

	both := []string{newer[0], newer[1] + ":" + strings.TrimPrefix(old[1], "PATH=")}
	wantCommand(t, both, 2, "is on PostgreSQL 15", "upgrade-database", "--to=15")
	wantCommand(t, both, 1, "99", "upgrade-database", "--to=99")
	wantCommand(t, both, 0, "now on PostgreSQL 18", "upgrade-database", "--to=18")
	wantMajor(dataDir, "18")
	wantMajor(must(filepath.Glob(filepath.Join(dataDir, "replaced-*")))[0], "15")

	_, c, _ = startUp(t, newer, dataDir)
	systest.AwaitRun(t, c, past.Id, vocab.Succeeded)
	systest.AwaitRun(t, c, systest.RunNow(t, c, task), vocab.Succeeded)
}

func TestOperationsEachShellCompletes(t *testing.T) {
	t.Parallel()
	// Zsh completes only at a terminal, so its script types into a second zsh.
	for shell, script := range map[string]string{
		"bash": `eval "$(belfry completion bash)"; COMP_WORDS=(belfry run list --sin); COMP_CWORD=3; _belfry; echo "${COMPREPLY[@]}"`,
		"fish": `belfry completion fish | source; complete --do-complete "belfry run list --sin"`,
		"zsh": `zmodload zsh/zpty; zpty inner zsh -f -i; zpty -w inner 'autoload compinit; compinit -D -u; eval "$(belfry completion zsh)"'
			zpty -w -n inner $'belfry run list --sin\t\C-aecho \n'; zpty -w inner exit; zpty -r inner`,
	} {
		p := launch(t, []string{"HOME=" + t.TempDir(), "TERM=xterm", "PATH=" + filepath.Dir(belfry(t)) + ":" + os.Getenv("PATH")}, shell, "-c", script)
		p.line(t, "--since")
	}
}

func TestOperationsTheComposeFileRunsATask(t *testing.T) {
	t.Parallel()
	config := func(env ...string) ([]byte, error) {
		cmd := exec.Command("../../tools/operations/compose/bin/docker-compose", "--file=../../compose.yaml", "--env-file=/dev/null", "config", "--format=json")
		cmd.Env = append([]string{"HOME=" + t.TempDir()}, env...)
		return cmd.Output()
	}
	if _, err := config(); err == nil {
		t.Error("the file is accepted without a password")
	}
	var project struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Grace       string `json:"stop_grace_period"`
		}
	}
	if err := json.Unmarshal(must(config("POSTGRES_PASSWORD=pw")), &project); err != nil {
		t.Fatal(err)
	}
	service := project.Services["belfry"]
	if must(time.ParseDuration(service.Grace)) < must(time.ParseDuration(service.Environment["BELFRY_DRAIN_TIMEOUT"]))+time.Minute {
		t.Errorf("a grace of %s does not fit the drain", service.Grace)
	}

	// Only what Docker would supply is replaced: the other container, the ports and the volume.
	dataDir := t.TempDir()
	supplied := strings.NewReplacer("postgres://belfry@postgres/belfry?sslmode=disable", servertest.EmptyDatabase(t), "=:8080", "=127.0.0.1:0", "=:9090", "=127.0.0.1:0", "=/data", "="+dataDir)
	env := append(modeltest.New(t, obliging).Env("openai"), "HOME="+t.TempDir())
	for name, value := range service.Environment {
		env = append(env, supplied.Replace(name+"="+value))
	}
	up := launch(t, env, belfry(t), service.Command...)
	_, api := connect(t, dataDir, strings.Fields(up.line(t, "REST"))[1])
	journey(t, api)
}

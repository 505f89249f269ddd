package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// systemctl keeps the unit's state in a file, and knows only the calls that a user's unit needs. The test itself starts the process.
const systemctl = `#!/bin/sh
unit=$HOME/.config/systemd/user/belfry.service
case "$*" in
"--user show --property=Version" | "--user daemon-reload") ;;
"--user enable belfry.service") [ -f "$unit" ] ;;
"--user restart belfry.service") [ -f "$unit" ] && echo active >"$HOME/state" ;;
"--user is-active --quiet belfry.service") [ -s "$HOME/state" ] ;;
"--user disable --now belfry.service") [ -f "$unit" ] && : >"$HOME/state" ;;
*) exit 64 ;;
esac
`

func TestTheServiceRunsWithItsStoredSettings(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for name, script := range map[string]string{"systemctl": systemctl, "loginctl": "#!/bin/sh\nexit 1\n"} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"HOME=" + home, "PATH=" + home}
	unitFile, settings := filepath.Join(home, ".config/systemd/user/belfry.service"), filepath.Join(home, ".local/share/belfry/settings.env")
	wantCommand(t, env, 1, "not installed", "service", "--user", "status")
	wantCommand(t, env, 2, "--slots", "service", "--user", "install", "--slots=0")
	wantCommand(t, env, 2, "--slotz", "service", "--user", "install", "--slotz=1")

	shell := append(modeltest.New(t, obliging).Env("openai"), "BELFRY_DATABASE_URL="+servertest.Database(t), "BELFRY_TOKEN=unrelated")
	install := launch(t, append(shell, env...), belfry(t), "service", "--user", "install",
		"--http", "127.0.0.1:0", "--grpc=127.0.0.1:0", "--metrics=off", "--drain-timeout=1h", "--skip=wasm,shell", "--log-level=debug")
	servertest.Await(t, "the restart", func() bool { _, err := os.Stat(filepath.Join(home, "state")); return err == nil || install.exited() })
	unit, stored := string(must(os.ReadFile(unitFile))), string(must(os.ReadFile(settings)))
	if !strings.Contains(unit, "\nTimeoutStopSec=3760\n") || !strings.Contains(unit, "\nKillMode=process\n") || strings.Contains(unit, modeltest.Key) {
		t.Error(unit)
	}
	if mode := must(os.Stat(settings)).Mode(); mode != 0o600 || strings.Contains(stored, "unrelated") {
		t.Errorf("the settings, with mode %v: %s", mode, stored)
	}

	_, command, _ := strings.Cut(unit, "ExecStart=")
	command, _, _ = strings.Cut(command, "\n")
	service := launch(t, env[:1], "/bin/sh", "-c", "exec "+command)
	if install.exitCode(t) != 0 || !strings.Contains(install.output(), "enable-linger") {
		t.Fatal("the installation failed, or did not warn that the service ends at logout")
	}
	wantCommand(t, env, 0, "is running", "service", "--user", "status")
	wantCommand(t, env, 0, "", "task", "create", "Notes", "--prompt", "go", "--daily", "09:00")
	wantCommand(t, env, 0, vocab.Succeeded, "task", "run", "Notes", "--wait")
	trial, _, _ := startUp(t, []string{env[0], "BELFRY_DATABASE_URL=" + servertest.Database(t)}, filepath.Join(home, "trial"))
	wantCommand(t, env, 0, regexp.QuoteMeta(settings), "service", "--user", "status")
	wantCommand(t, append(env, "OPENAI_API_KEY=stale"), 0, "keeps its stored value", "service", "--user", "install", "--slots=7")
	if again := string(must(os.ReadFile(settings))); strings.Replace(again, "BELFRY_SLOTS=7\n", "", 1) != stored || again == stored {
		t.Errorf("a second installation left: %s", again)
	}
	trial.signal(syscall.SIGTERM)
	trial.exitCode(t)
	backup := filepath.Join(home, "backup.zip")
	wantCommand(t, append(env, "PATH="+os.Getenv("PATH")), 0, "Backed up "+regexp.QuoteMeta(filepath.Dir(settings)), "backup", backup)
	wantCommand(t, env, 2, "uses no private database", "restore", "--replace", backup)

	wantCommand(t, env, 0, "still in", "service", "--user", "uninstall")
	wantCommand(t, env, 1, "not installed", "service", "--user", "status")
	wantCommand(t, env, 1, "stop it first", "service", "--user", "install")
	service.signal(syscall.SIGTERM)
	if code := service.exitCode(t); code != 0 || strings.Contains(service.output(), "Sign in") {
		t.Errorf("the service exited with %d, or logged a link that signs in", code)
	}
}

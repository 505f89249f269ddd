package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestAPrivateDatabaseThatWasLeftBehindIsNotTakenForTheRealOne(t *testing.T) {
	t.Parallel()
	dataDir, env := t.TempDir(), []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	stop := func(p *process) { p.signal(syscall.SIGTERM); p.exitCode(t) }
	private, _, _ := startUp(t, env, dataDir)
	stop(private)

	database := servertest.Database(t)
	moved := []string{env[0], env[1], "BELFRY_DATABASE_URL=" + database}
	running, c, _ := startUp(t, moved, dataDir)
	task := taskWithSecret(t, c)
	wantCommand(t, env, 2, "--new-key-file", "key", "rotate")
	wantCommand(t, env, 2, "is not that of the Belfry", "backup", "--database-url", "postgres://127.0.0.1:1/other")
	stop(running)

	backup, restored := filepath.Join(t.TempDir(), "backup.zip"), t.TempDir()
	wantCommand(t, moved, 0, "Backed up", "backup", backup)
	name := regexp.MustCompile(`test_[a-z0-9]+`).FindString(database)
	if err := (datadir.Settings{"BELFRY_DATABASE_URL": strings.Replace(database, name, "", 1), "PGDATABASE": name}).Write(dataDir); err != nil {
		t.Fatal(err)
	}
	wantCommand(t, env, 2, "--new-key-file", "key", "rotate")
	wantCommand(t, env, 0, "bfy_", "admin-token")
	running, c, _ = startUp(t, moved, dataDir)
	systest.AwaitRun(t, c, systest.RunNow(t, c, task), vocab.Succeeded)
	stop(running)

	wantCommand(t, env, 0, "Restored", "restore", "--data-dir", restored, backup)
	startUp(t, env, restored)
	wantCommand(t, env, 0, vocab.Succeeded, "task", "run", task, "--wait")
}

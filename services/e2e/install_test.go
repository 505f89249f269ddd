//go:build install

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func shell(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

func runsATask(t *testing.T, binary string) {
	t.Helper()
	home := t.TempDir()
	t.Chdir(home)
	env := []string{"HOME=" + home, "XDG_DATA_HOME=" + home}
	up := launch(t, env, binary, "up", "--http=127.0.0.1:0", "--grpc=127.0.0.1:0", "--metrics=off")
	up.line(t, "Belfry is up")
	shell(t, home, env, binary, "task", "create", "hello", "--daily=9:00", "--shell", "echo from $((6*7))")
	if out := shell(t, home, env, binary, "task", "run", "hello", "--wait"); !strings.Contains(out, "from 42") {
		t.Error(out)
	}
	if version := shell(t, home, env, binary, "version"); !strings.Contains(version, "belfry v") {
		t.Error(version)
	}
	up.signal(syscall.SIGTERM)
	up.exitCode(t)
}

func TestInstallFromAnArchive(t *testing.T) {
	archives := must(filepath.Glob("../../dist/belfry_*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("make dist left %v", archives)
	}
	dir := t.TempDir()
	shell(t, ".", nil, "tar", "-xzf", archives[0], "-C", dir)
	runsATask(t, filepath.Join(dir, "belfry"))
}

// What is installed is the last commit, not the working tree.
func TestInstallWithGoFromALocalGitURL(t *testing.T) {
	const module = "github.com/belfry-scheduler/belfry"
	dir, commit := t.TempDir(), strings.TrimSpace(shell(t, ".", nil, "git", "rev-parse", "HEAD"))
	shell(t, dir, []string{
		"GOBIN=" + dir, "GOPRIVATE=" + module, "GOWORK=off", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + must(filepath.Abs("../..")) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/services/cmd/belfry@"+commit)
	runsATask(t, filepath.Join(dir, "belfry"))
}

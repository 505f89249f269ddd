package local

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// parentEnv makes the test binary play a Belfry that a test can kill.
const parentEnv = "LOCAL_TEST_PARENT_DIR"

func TestMain(m *testing.M) {
	dir := os.Getenv(parentEnv)
	if dir == "" {
		os.Exit(m.Run())
	}
	pg, err := startPostgres(context.Background(), PostgresOptions{Dir: dir, Disposable: true}, offline)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(pg.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

type parent struct {
	cmd    *exec.Cmd
	stdout io.Reader
}

func startParent(t *testing.T, exe, dir string, as *syscall.Credential) parent {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), exe)
	cmd.Dir, cmd.Stderr = "/", os.Stderr
	cmd.Env = append(os.Environ(), parentEnv+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: as}
	_, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	p := parent{cmd, stdout}
	t.Cleanup(func() {
		p.kill()
		awaitExit(t, dir)
	})
	return p
}

func (p parent) url(t *testing.T) string {
	t.Helper()
	line, err := bufio.NewReader(p.stdout).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(line)
}

func (p parent) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func awaitExit(t *testing.T, dir string) {
	t.Helper()
	f, err := awaitLock(context.WithoutCancel(t.Context()), filepath.Join(dir, "server.lock"), discard)
	must(t, err)
	must(t, f.Close())
}

func self(t *testing.T) string {
	t.Helper()
	exe, err := os.Executable()
	must(t, err)
	return exe
}

func TestPostgresDiesWithItsParentAndStartsAgainAtOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startParent(t, self(t), dir, nil)
	query(t, first.url(t), "CREATE TABLE kept AS SELECT 'yes' AS word")
	first.kill()

	pg := start(t, PostgresOptions{Dir: dir, Disposable: true}, offline)
	if got := query(t, pg.URL(), "TABLE kept"); got != "yes" {
		t.Errorf("after a kill the table holds %q", got)
	}
	must(t, pg.Stop())
}

func TestPostgresStartsAfterAnInterruptedInitdb(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	matches := func(pattern string) bool {
		found, _ := filepath.Glob(filepath.Join(dir, pattern))
		return len(found) > 0
	}
	first := startParent(t, self(t), dir, nil)
	eventually(t, "initdb is under way", func() bool { return matches(stagingPrefix+"*/data/PG_VERSION") || matches("data") })
	first.kill()

	pg := start(t, PostgresOptions{Dir: dir, Disposable: true}, offline)
	query(t, pg.URL(), "SELECT 'up'")
	if matches(stagingPrefix + "*") {
		t.Error("the half-made cluster is still there")
	}
	must(t, pg.Stop())
}

func TestPostgresRunsAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	dir, exe, want := t.TempDir(), self(t), os.Geteuid()
	var as *syscall.Credential
	if want == 0 {
		nobody, err := user.Lookup("nobody")
		must(t, err)
		want, err = strconv.Atoi(nobody.Uid)
		must(t, err)
		as = &syscall.Credential{Uid: uint32(want), Gid: uint32(want)}
		must(t, os.Chmod(filepath.Dir(dir), 0o711))
		must(t, os.Chown(dir, want, want))
		// A child makes the copy: a descriptor of ours could leak into a fork and keep it busy.
		copied := filepath.Join(dir, "belfry.test")
		must(t, exec.CommandContext(t.Context(), "install", "-m", "755", exe, copied).Run())
		exe = copied
	}
	p := startParent(t, exe, dir, as)
	query(t, p.url(t), "SELECT 'up'")
	p.kill()

	// When the tests run as root, this is the user's data started under sudo.
	must(t, start(t, PostgresOptions{Dir: dir, Disposable: true}, offline).Stop())
	if owner, err := ownerOf(filepath.Join(dir, "data")); err != nil || int(owner.uid) != want {
		t.Errorf("the data belongs to %d (%v), want %d", owner.uid, err, want)
	}
}

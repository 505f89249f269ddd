package local

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/jackc/pgx/v5"
)

// offline finds installed binaries and never downloads.
var offline = binaries{
	installed: installedDirs,
	download: func(context.Context, embedded.BinaryRequest) (*embedded.Installation, error) {
		return nil, errors.New("tests download nothing")
	},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error = %v, want one with %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	for !holds() {
		select {
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(pollInterval):
		}
	}
}

func start(t *testing.T, opts PostgresOptions, source binaries) *Postgres {
	t.Helper()
	pg, err := startPostgres(t.Context(), opts, source)
	must(t, err)
	t.Cleanup(func() { _ = pg.Stop() })
	return pg
}

// query runs sql and returns the first value that it yields, if any.
func query(t *testing.T, dsn, sql string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	var value string
	if err := conn.QueryRow(t.Context(), sql).Scan(&value); !errors.Is(err, pgx.ErrNoRows) {
		must(t, err)
	}
	return value
}

func TestPostgresIsPrivateAndKeepsItsData(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	must(t, os.Chmod(home, 0o700))
	opts := PostgresOptions{Dir: filepath.Join(home, "it's a [dir]")}
	pg := start(t, opts, offline)

	for setting, want := range map[string]string{
		"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "server_encoding": "UTF8", "fsync": "on",
	} {
		if got := query(t, pg.URL(), "SHOW "+setting); got != want {
			t.Errorf("%s = %q, want %q", setting, got, want)
		}
	}
	for path, want := range map[string]fs.FileMode{home: 0o700, filepath.Join(opts.Dir, "password"): 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
	if group, _ := syscall.Getpgid(pg.process.pid()); group == syscall.Getpgrp() {
		t.Error("the server shares our process group, so Ctrl-C would reach it")
	}
	wrong, err := url.Parse(pg.URL())
	must(t, err)
	wrong.User = url.UserPassword(superuser, "wrong")
	_, err = pgx.Connect(t.Context(), wrong.String())
	wantError(t, err, "password authentication failed")

	query(t, pg.URL(), "CREATE TABLE kept AS SELECT 'glöckchen' AS word")
	must(t, pg.Stop())
	must(t, pg.Stop())
	<-pg.Done()
	if got := query(t, start(t, opts, offline).URL(), "TABLE kept"); got != "glöckchen" {
		t.Errorf("after a restart the table holds %q", got)
	}
}

func TestPostgresRecoversFromItsOwnCrash(t *testing.T) {
	t.Parallel()
	opts := PostgresOptions{Dir: t.TempDir(), Disposable: true}
	pg := start(t, opts, offline)
	if got := query(t, pg.URL(), "SELECT current_setting('fsync') || current_setting('max_connections')"); got != "off500" {
		t.Errorf("fsync and max_connections = %q", got)
	}
	must(t, pg.process.cmd.Process.Kill())
	<-pg.Done()
	wantError(t, pg.Stop(), "killed", "ready to accept connections")

	// Give the dead server's pid to a live process of the same user, as a reboot may.
	c, err := openCluster(t.Context(), t.TempDir(), discard)
	must(t, err)
	defer c.close()
	crashed := &cluster{dir: opts.Dir}
	acct, err := ownerOf(crashed.data())
	must(t, err)
	var id identity
	if int(acct.uid) != os.Geteuid() {
		id = acct.identity()
	}
	bystander, err := startProcess(id, c.lock, "sleep", "600")
	must(t, err)
	defer func() { _ = bystander.cmd.Process.Kill() }()
	pid := strconv.Itoa(bystander.pid())
	must(t, os.WriteFile(crashed.pidFile(), []byte(pid+"\n"), 0o600))

	// A pid that we did not start may be a server run by hand.
	_, err = startPostgres(t.Context(), opts, offline)
	wantError(t, err, "postmaster.pid", "already exists")

	must(t, os.WriteFile(filepath.Join(opts.Dir, "server.lock"), []byte(pid), 0o600))
	query(t, start(t, opts, offline).URL(), "SELECT 'up'")
}

func TestPostgresExplainsWhyItCannotStart(t *testing.T) {
	t.Parallel()
	opts := PostgresOptions{Dir: t.TempDir(), Disposable: true}
	pg := start(t, opts, offline)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := startPostgres(ctx, opts, offline)
	wantError(t, err, "another server is still running")
	must(t, pg.Stop())

	opts.Port = takenPort(t)
	_, err = startPostgres(t.Context(), opts, offline)
	wantError(t, err, "Address already in use")

	must(t, os.Remove(filepath.Join(opts.Dir, "password")))
	_, err = startPostgres(t.Context(), opts, offline)
	wantError(t, err, "password file")

	_, err = StartPostgres(t.Context(), PostgresOptions{})
	wantError(t, err, "no directory")
}

func TestPostgresLeavesUnusableDataAlone(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ file, content, want string }{
		"other version": {"PG_VERSION", "99\n", "needs PostgreSQL 99"},
		"too old":       {"PG_VERSION", "9.6\n", "move it away"},
		"zero":          {"PG_VERSION", "0\n", "move it away"},
		"not a cluster": {"notes.txt", "mine", "move it away"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			path := filepath.Join(dir, "data", tc.file)
			must(t, os.Mkdir(filepath.Dir(path), 0o700))
			must(t, os.WriteFile(path, []byte(tc.content), 0o600))
			_, err := startPostgres(t.Context(), PostgresOptions{Dir: dir}, offline)
			wantError(t, err, tc.want)
			if got, err := os.ReadFile(path); err != nil || string(got) != tc.content {
				t.Errorf("the file now holds %q, %v", got, err)
			}
		})
	}
}

func takenPort(t *testing.T) int {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", loopback+":0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l.Addr().(*net.TCPAddr).Port
}

package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const (
	// previousServerTimeout bounds the wait for the server of a killed Belfry to exit.
	previousServerTimeout = time.Minute
	stagingPrefix         = "initdb-"
)

// cluster is the directory of a private server:
//
//	data/        the data directory, which appears only once it is complete
//	password     the superuser's password
//	server.lock  holds the pid of the last server that we started
//
// Every server process inherits the lock, so whoever gets it knows that all of
// them are gone.
type cluster struct {
	dir  string
	lock *os.File
}

// openCluster locks dir, waiting for an earlier server that is still shutting
// down, and clears away what a crash left behind.
func openCluster(ctx context.Context, dir string, log *slog.Logger) (*cluster, error) {
	if dir == "" {
		return nil, errors.New("no directory given")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// Others may pass through, since root runs the server under another account.
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return nil, err
	}
	lock, err := awaitLock(ctx, filepath.Join(dir, "server.lock"), log)
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, lock: lock}
	if err := c.removeLeftovers(); err != nil {
		c.close()
		return nil, fmt.Errorf("clean up after an earlier start: %w", err)
	}
	return c, nil
}

func awaitLock(ctx context.Context, path string, log *slog.Logger) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, previousServerTimeout)
	defer cancel()
	notice := time.After(time.Second)
	for {
		f, err := tryLock(path)
		if !errors.Is(err, errLocked) {
			return f, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("another server is still running in %s: %w", filepath.Dir(path), ctx.Err())
		case <-notice:
			log.InfoContext(ctx, "waiting for the previous PostgreSQL server to exit")
		case <-time.After(pollInterval):
		}
	}
}

// close gives up our share of the lock. A running server keeps its own.
func (c *cluster) close() { _ = c.lock.Close() }

func (c *cluster) data() string         { return filepath.Join(c.dir, "data") }
func (c *cluster) passwordFile() string { return filepath.Join(c.dir, "password") }
func (c *cluster) pidFile() string      { return filepath.Join(c.data(), "postmaster.pid") }

func (c *cluster) removeLeftovers() error {
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			if err := os.RemoveAll(filepath.Join(c.dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	// PostgreSQL takes a zombie or a reused pid for a live server. The lock proves
	// that ours is gone, but says nothing of one that somebody started by hand.
	ours, err := os.ReadFile(c.lock.Name())
	if err != nil {
		return err
	}
	if pid, _ := c.status(); pid != "" && pid == string(ours) {
		return os.Remove(c.pidFile())
	}
	return nil
}

func (c *cluster) recordServer(pid int) error {
	return os.WriteFile(c.lock.Name(), []byte(strconv.Itoa(pid)), 0o600)
}

// status returns the first and eighth lines of postmaster.pid, where it has them.
func (c *cluster) status() (pid, state string) {
	content, _ := os.ReadFile(c.pidFile())
	lines := strings.Split(string(content), "\n")
	if len(lines) >= 8 {
		state = strings.TrimSpace(lines[7])
	}
	return lines[0], state
}

// ready asks the pid file, as pg_ctl does. A connection might reach a stranger
// who holds the port.
func (c *cluster) ready(server int) bool {
	pid, state := c.status()
	return pid == strconv.Itoa(server) && state == "ready"
}

// major returns the version of PostgreSQL that the data needs, or anyMajor if
// there is no data yet.
func (c *cluster) major() (int, error) {
	if _, err := os.Lstat(c.data()); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	content, err := os.ReadFile(filepath.Join(c.data(), "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not a usable data directory; repair it or move it away: %w", c.data(), err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil || major < minMajor {
		return 0, fmt.Errorf("%s is not a data directory of PostgreSQL %d or later; repair it or move it away", c.data(), minMajor)
	}
	return major, nil
}

func (c *cluster) password() (string, error) {
	content, err := os.ReadFile(c.passwordFile())
	if err != nil {
		return "", fmt.Errorf("the database needs its password file; restore it from a backup: %w", err)
	}
	return strings.TrimSpace(string(content)), nil
}

// create runs initdb to one side and renames the result into place, so that a
// crash on any line leaves a whole cluster or none.
func (c *cluster) create(ctx context.Context, bin string, id identity, disposable bool) error {
	password := rand.Text()
	if err := vault.WriteText(c.passwordFile(), password+"\n"); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(c.dir, stagingPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	data, passwordCopy := filepath.Join(staging, "data"), filepath.Join(staging, "password")
	if err := vault.WriteText(passwordCopy, password); err != nil {
		return err
	}
	if err := id.own(staging); err != nil {
		return err
	}

	args := []string{
		filepath.Join(bin, "initdb"), "--pgdata", data, "--username", superuser, "--pwfile", passwordCopy,
		// The C locale exists everywhere, and no system upgrade changes its order under an index.
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C",
	}
	if disposable {
		args = append(args, "--no-sync")
	}
	p, err := startProcess(id, c.lock, args...)
	if err != nil {
		return err
	}
	if err := p.wait(ctx); err != nil {
		return err
	}
	return vault.Rename(data, c.data())
}

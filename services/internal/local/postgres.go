package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	loopback  = "127.0.0.1"
	superuser = "belfry"

	// postgresStartTimeout leaves room for crash recovery on a slow disk.
	postgresStartTimeout = 5 * time.Minute
	pollInterval         = 10 * time.Millisecond
	maxPortAttempts      = 5

	maxConnections           = 200
	maxDisposableConnections = 500
)

// PostgresOptions configures [StartPostgres].
type PostgresOptions struct {
	Dir        string       // holds the cluster and its password; created if missing
	Disposable bool         // for tests: gives up durability and allows more connections
	Port       int          // 0 picks a free one
	Log        *slog.Logger // nil discards
}

// Postgres is a running private PostgreSQL server. It does not see the
// terminal's Ctrl-C, and shuts down when this process ends, however it ends.
type Postgres struct {
	process *process
	url     string
	port    int
}

// StartPostgres starts a server on the cluster in opts.Dir, creating the cluster
// the first time, and returns once it accepts connections. It uses installed
// binaries, or else downloads a pinned build. ctx bounds the start only.
func StartPostgres(ctx context.Context, opts PostgresOptions) (*Postgres, error) {
	pg, err := startPostgres(ctx, opts, systemBinaries())
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	return pg, nil
}

func startPostgres(ctx context.Context, opts PostgresOptions, source binaries) (*Postgres, error) {
	log := cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	c, err := openCluster(ctx, opts.Dir, log)
	if err != nil {
		return nil, err
	}
	defer c.close()

	major, err := c.major()
	if err != nil {
		return nil, err
	}
	bin, err := source.find(ctx, major, log)
	if err != nil {
		return nil, err
	}
	id, err := chooseIdentity(ctx, c, bin)
	if err != nil {
		return nil, err
	}
	if major == anyMajor {
		log.InfoContext(ctx, "creating a private PostgreSQL database", "dir", c.dir)
		if err := c.create(ctx, bin, id, opts.Disposable); err != nil {
			return nil, err
		}
	}
	password, err := c.password()
	if err != nil {
		return nil, err
	}
	if err := id.own(c.data()); err != nil {
		return nil, err
	}

	for attempt := 1; ; attempt++ {
		port := opts.Port
		if port == 0 {
			if port, err = freePort(ctx); err != nil {
				return nil, err
			}
		}
		p, err := serve(ctx, c, id, serverArgs(bin, c.data(), port, opts.Disposable))
		if err == nil {
			return &Postgres{process: p, url: postgresURL(password, port), port: port}, nil
		}
		// PostgreSQL cannot pick a port itself, and anyone may take ours before it binds.
		lostPort := opts.Port == 0 && strings.Contains(err.Error(), "could not create any TCP/IP sockets")
		if !lostPort || attempt == maxPortAttempts {
			return nil, err
		}
	}
}

// IsURLOf reports whether a URL is that of the private server in dir, on whatever port.
func IsURLOf(dir, database string) bool {
	password, err := (&cluster{dir: dir}).password()
	return err == nil && strings.Contains(database, ":"+password+"@")
}

// URL returns a superuser's connection string. It holds the password: do not log it.
func (p *Postgres) URL() string { return p.url }

// Port returns the port on which the server listens.
func (p *Postgres) Port() int { return p.port }

// Done is closed when the server has exited, for whatever reason.
func (p *Postgres) Done() <-chan struct{} { return p.process.done }

// Stop disconnects all clients, shuts the server down and waits for it. If the
// server failed, now or earlier, the error ends with its last log lines.
// Stop may be called more than once.
func (p *Postgres) Stop() error { return p.process.stop() }

// serve runs the server and waits until it is ready.
func serve(ctx context.Context, c *cluster, id identity, args []string) (*process, error) {
	p, err := startProcess(id, c.lock, args...)
	if err != nil {
		return nil, err
	}
	if err := c.recordServer(p.pid()); err != nil {
		return nil, errors.Join(err, p.stop())
	}
	ctx, cancel := context.WithTimeout(ctx, postgresStartTimeout)
	defer cancel()
	for !c.ready(p.pid()) {
		select {
		case <-p.done:
			return nil, cmp.Or(p.err, errors.New("the server was shut down while it started"))
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("wait for the server: %w", ctx.Err()), p.stop())
		case <-time.After(pollInterval):
		}
	}
	return p, nil
}

func serverArgs(bin, data string, port int, disposable bool) []string {
	args := []string{
		filepath.Join(bin, "postgres"), "-D", data, "-h", loopback, "-p", strconv.Itoa(port),
		"--unix_socket_directories=",
		"--timezone=UTC",
		// Statements and error details can quote users' secrets.
		"--log_min_error_statement=panic",
		"--log_error_verbosity=terse",
	}
	if !disposable {
		return append(args, "-N", strconv.Itoa(maxConnections))
	}
	return append(args, "-N", strconv.Itoa(maxDisposableConnections),
		"--fsync=off", "--synchronous_commit=off", "--full_page_writes=off")
}

func postgresURL(password string, port int) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, password),
		Host:     net.JoinHostPort(loopback, strconv.Itoa(port)),
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

func freePort(ctx context.Context) (int, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

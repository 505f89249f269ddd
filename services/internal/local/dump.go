package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// An Installation is the programs of one major version of PostgreSQL.
type Installation struct {
	Major int
	Dir   string
}

// AtLeast returns the oldest installed PostgreSQL that is not older than major, or else downloads that version.
func AtLeast(ctx context.Context, major int, log *slog.Logger) (Installation, error) {
	installed := systemBinaries().majors(ctx)
	if i, _ := slices.BinarySearch(installed, major); i < len(installed) {
		major = installed[i]
	}
	return Exactly(ctx, major, log)
}

// Newest returns the newest major version that is installed, or 0.
func Newest(ctx context.Context) int { return slices.Max(append(systemBinaries().majors(ctx), 0)) }

// Exactly returns an installation of one major version, which it downloads if need be.
func Exactly(ctx context.Context, major int, log *slog.Logger) (Installation, error) {
	dir, err := systemBinaries().find(ctx, major, log)
	return Installation{major, dir}, err
}

// majors returns the versions that are installed, oldest first.
func (b binaries) majors(ctx context.Context) []int {
	found := map[int]bool{}
	for _, dir := range b.installed(ctx) {
		if major, err := majorOf(ctx, dir); err == nil {
			found[major] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// Dump writes one moment of a database, which may be in use, in pg_dump's custom format.
func (i Installation) Dump(ctx context.Context, database string, w io.Writer) error {
	return i.runClient(ctx, database, nil, w, "pg_dump", "--format=custom")
}

// Load makes a cluster in dir from a dump, and returns its running server.
func (i Installation) Load(ctx context.Context, dir string, dump io.Reader) (*Postgres, error) {
	only := binaries{installed: func(context.Context) []string { return []string{i.Dir} }, download: downloadToCache}
	server, err := startPostgres(ctx, PostgresOptions{Dir: dir}, only)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	err = i.runClient(ctx, server.URL(), dump, nil, "pg_restore", "--no-owner", "--no-privileges", "--single-transaction")
	if err == nil {
		// A dump may have no statistics, without which the first queries are slow.
		err = i.runClient(ctx, server.URL(), nil, nil, "psql", "--no-psqlrc", "--command=ANALYZE")
	}
	if err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

// runClient passes the password in the environment, since other users can read a command line.
func (i Installation) runClient(ctx context.Context, database string, in io.Reader, out io.Writer, program string, args ...string) error {
	address, err := url.Parse(database)
	if err != nil || address.Scheme == "" {
		return errors.New("the database's URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	query := address.Query()
	password, _ := address.User.Password()
	password = cmp.Or(query.Get("password"), password, os.Getenv("PGPASSWORD"))
	// The settings of our own pool mean nothing to these programs.
	maps.DeleteFunc(query, func(name string, _ []string) bool { return name == "password" || strings.HasPrefix(name, "pool_") })
	address.User, address.RawQuery = url.User(address.User.Username()), strings.ReplaceAll(query.Encode(), "+", "%20")

	complaints := &text.Tail{Keep: maxTailBytes}
	cmd := shell(ctx, `exec "$@"`, append([]string{filepath.Join(i.Dir, program), "--no-password", "--dbname=" + address.String()}, args...)...)
	cmd.Env = append(cmd.Env, "PGPASSWORD="+password)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, complaints
	if err := cmd.Run(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", program, withOutput(err, complaints)))
	}
	return nil
}

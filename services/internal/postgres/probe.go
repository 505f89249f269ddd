package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// signalWait is how long Probe waits to hear its own signal.
const signalWait = 3 * time.Second

// ErrNotMigrated is the error for a database whose schema is behind this build's.
var ErrNotMigrated = errors.New("the database has not been migrated yet")

var errBadURL = errors.New("the URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE")

// Probed is what Probe found.
type Probed struct {
	Version string
	// Skew is how far the database's clock is ahead of this machine's.
	Skew time.Duration
}

// Probe connects as a service would, and changes nothing.
func Probe(ctx context.Context, url string) (Probed, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return Probed{}, errBadURL
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return Probed{}, err
	}
	defer conn.Close(ctx)
	found := Probed{Version: conn.PgConn().ParameterStatus("server_version")}
	if err := setUp(ctx, conn); err != nil {
		return found, err
	}
	if err := probeSignals(ctx, conn, config.ConnConfig); err != nil {
		return found, err
	}
	if err := dbgen.New(conn).TryWrite(ctx); err != nil {
		return found, fmt.Errorf("the database takes no writes: %w", err)
	}
	asked := time.Now()
	now, err := dbgen.New(conn).Now(ctx)
	found.Skew = now.Sub(asked.Add(time.Since(asked) / 2))
	return found, err
}

// probeSignals finds a pooler that gives a connection another session for each transaction, which loses signals, settings and locks.
func probeSignals(ctx context.Context, listener *pgx.Conn, config *pgx.ConnConfig) error {
	sender, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer sender.Close(ctx)
	if _, err := listener.Exec(ctx, "LISTEN belfry_probe"); err != nil {
		return fmt.Errorf("the database takes no writes, or no listeners: %w", err)
	}
	if _, err := sender.Exec(ctx, "NOTIFY belfry_probe"); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, signalWait)
	defer cancel()
	if _, err := listener.WaitForNotification(waiting); err != nil {
		return errors.New("a NOTIFY did not reach its listener: a pooler such as PgBouncer must be in session mode")
	}
	return nil
}

// Inspect runs reads on a database without migrating it. It returns ErrNotMigrated if they need a table or a column that is not there yet.
func Inspect(ctx context.Context, url string, read func(*dbgen.Queries) error) error {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return errBadURL
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	err = read(dbgen.New(conn))
	if code := sqlState(err); code == undefinedTable || code == undefinedColumn {
		return ErrNotMigrated
	}
	return err
}

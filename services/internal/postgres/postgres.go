// Package postgres is the pool, transactions, signals and paging that the feature packages share.
// Those take their time from the database's clock, and their queries from dbgen.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// Now returns the time by the database's clock.
func (db *DB) Now(ctx context.Context) (time.Time, error) { return db.Queries.Now(ctx) }

const (
	defaultPoolSize = 10
	deadlockTries   = 5

	uniqueViolation     = "23505"
	readOnlyTransaction = "25006"
	idleInTransaction   = "25P03"
	deadlockDetected    = "40P01"
	undefinedTable      = "42P01"
	objectInUse         = "55006"
	lockNotAvailable    = "55P03"
	undefinedColumn     = "42703"
)

// A DB is a pool of connections to a migrated database.
type DB struct {
	pool, aside *pgxpool.Pool
	// Queries runs single statements, outside any transaction.
	Queries *dbgen.Queries
	// ByKey does so with a plan that is made once for each connection, where planning would cost more than running.
	// It is only for statements that find every row by a key, so that one plan suits all arguments.
	ByKey *dbgen.Queries
	// Aside runs them on one connection apart from the pool. Whoever is in a transaction
	// can use it without waiting for a second connection, which others like it may all hold.
	Aside *dbgen.Queries
	Log   *slog.Logger
	// rideOut is set on a DB that waits for the database to come back, and ends when it is to wait no more.
	rideOut context.Context
}

// Open waits for the database to answer, and migrates it. Any number of processes may do so at once.
func Open(ctx context.Context, url string, log *slog.Logger) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message can quote the password.
		return nil, fault.Invalid("--database-url", "must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	config.AfterConnect = setUp
	config.ConnConfig.DialFunc = dialer.DialContext

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	config = config.Copy()
	config.MinConns, config.MinIdleConns, config.MaxConns, config.MaxConnIdleTime = 0, 0, 1, time.Minute
	aside, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	db := &DB{pool: pool, aside: aside, Queries: dbgen.New(pool), ByKey: dbgen.New(byKey{pool}), Aside: dbgen.New(aside), Log: log}
	if err := loop.RetryIf(ctx, log, "connecting to PostgreSQL", mayComeUp, pool.Ping); err != nil {
		db.Close()
		return nil, fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	if err := db.migrate(ctx); err != nil {
		db.Close()
		return nil, fmt.Errorf("migrating the database: %w", err)
	}
	return db, nil
}

// mayComeUp holds for a server that is not up yet, but not for a wrong password, database name or version.
func mayComeUp(err error) bool {
	code := sqlState(err)
	return !strings.HasPrefix(code, "28") && !strings.HasPrefix(code, "3D") && !errors.Is(err, errTooOld)
}

// Close waits for connections in use, and closes the pool.
func (db *DB) Close() {
	db.pool.Close()
	db.aside.Close()
}

// Ping reports whether the database answers, and takes writes.
func (db *DB) Ping(ctx context.Context) error {
	if err := db.Queries.TryWrite(ctx); err != nil {
		return fmt.Errorf("PostgreSQL: %w", err)
	}
	return nil
}

// Tx runs work in a transaction, and again if PostgreSQL ended it to break a deadlock.
func (db *DB) Tx(ctx context.Context, work func(*dbgen.Queries) error) error {
	return db.attempt(ctx, func(ctx context.Context) (err error) {
		for range deadlockTries {
			err = pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error { return work(db.Queries.WithTx(tx)) })
			if sqlState(err) != deadlockDetected {
				break
			}
		}
		return err
	})
}

// Snapshot runs reads that all see the database as it was at one moment.
func (db *DB) Snapshot(ctx context.Context, read func(*dbgen.Queries) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, db.pool, options, func(tx pgx.Tx) error { return read(db.Queries.WithTx(tx)) })
}

// TxValue is Tx for work that has a result.
func TxValue[T any](ctx context.Context, db *DB, work func(*dbgen.Queries) (T, error)) (result T, err error) {
	err = db.Tx(ctx, func(q *dbgen.Queries) (err error) {
		result, err = work(q)
		return err
	})
	return result, err
}

// InOrder runs steps until one fails.
func InOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

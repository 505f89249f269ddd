package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// RidingOutOutages returns a view of the pool whose calls do not fail while the database is away, but wait
// for it until their own context or until ends. A call whose answer was lost is made again, so it must be safe to repeat.
func (db *DB) RidingOutOutages(until context.Context) *DB {
	view := &DB{pool: db.pool, aside: db.aside, Aside: db.Aside, Log: db.Log, rideOut: until}
	view.Queries, view.ByKey = dbgen.New(retrying{view, db.pool}), dbgen.New(retrying{view, byKey{db.pool}})
	return view
}

// attempt calls try once or, on a DB that rides out outages, until the database has answered.
func (db *DB) attempt(ctx context.Context, try func(context.Context) error) error {
	if db.rideOut == nil {
		return try(ctx)
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(db.rideOut, cancel)()
	return loop.RetryIf(waiting, db.Log, "reaching PostgreSQL", Outage, try)
}

// Outage reports whether err is of a database that is away, in a failover, or short of disk or connections.
func Outage(err error) bool {
	code := sqlState(err)
	return Unreachable(err) || pgconn.SafeToRetry(err) || code == readOnlyTransaction || code == idleInTransaction || strings.HasPrefix(code, "53")
}

// DiskFull reports whether err is of a database whose disk has no room left.
func DiskFull(err error) bool { return sqlState(err) == "53100" }

// retrying passes single statements on through [DB.attempt].
type retrying struct {
	*DB
	next dbgen.DBTX
}

func (r retrying) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	err = r.attempt(ctx, func(ctx context.Context) (err error) {
		tag, err = r.next.Exec(ctx, sql, args...)
		return err
	})
	return tag, err
}

func (r retrying) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		return r.attempt(ctx, func(ctx context.Context) error { return r.next.QueryRow(ctx, sql, args...).Scan(dest...) })
	})
}

// Query reads the first row itself, because pgx reports most errors only then.
func (r retrying) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	var rows *startedRows
	// The rows outlive the attempt, so they get the caller's context.
	err := r.attempt(ctx, func(context.Context) error {
		opened, err := r.next.Query(ctx, sql, args...)
		if err != nil {
			return err
		}
		rows = &startedRows{Rows: opened, onFirst: opened.Next()}
		return opened.Err()
	})
	return rows, err
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// startedRows are rows whose first has been read already.
type startedRows struct {
	pgx.Rows
	onFirst bool
}

func (r *startedRows) Next() bool {
	if r.onFirst {
		r.onFirst = false
		return true
	}
	return r.Rows.Next()
}

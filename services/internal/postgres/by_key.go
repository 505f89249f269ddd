package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// reusePlans lasts until the transaction ends. A table may be small when the plan is made, so it rules out reading a whole one.
const reusePlans = "SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)"

// ReusingPlans runs part of a transaction as [DB.ByKey] would. That suits a write of many rows, because
// PostgreSQL would otherwise plan the check of each foreign key again for each row.
func ReusingPlans(ctx context.Context, q *dbgen.Queries, work func() error) error {
	return InOrder(func() error { return q.ReuseQueryPlans(ctx) }, work, func() error { return q.StopReusingQueryPlans(ctx) })
}

// manyRows is enough rows to repay two more trips to the database.
const manyRows = 50

// ReusingPlansIfMany is [ReusingPlans] for work on so many rows that it pays.
func ReusingPlansIfMany(ctx context.Context, q *dbgen.Queries, rows int, work func() error) error {
	if rows < manyRows {
		return work()
	}
	return ReusingPlans(ctx, q, work)
}

// byKey sends each statement behind reusePlans, in one transaction and one trip to the database.
type byKey struct{ pool *pgxpool.Pool }

func (k byKey) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	batch := &pgx.Batch{}
	batch.Queue(reusePlans)
	batch.Queue(sql, args...)
	results := k.pool.SendBatch(ctx, batch)
	_, _ = results.Exec() // The next call reports a failure too.
	rows, err := results.Query()
	if err != nil {
		return nil, cmp.Or(results.Close(), err)
	}
	return &batchRows{Rows: rows, results: results}, nil
}

func (k byKey) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		rows, err := k.Query(ctx, sql, args...)
		if err == nil {
			_, err = pgx.CollectOneRow(rows, func(row pgx.CollectableRow) (any, error) { return nil, row.Scan(dest...) })
		}
		return err
	})
}

func (k byKey) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	rows, err := k.Query(ctx, sql, args...)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	rows.Close()
	return rows.CommandTag(), rows.Err()
}

// batchRows end their batch when they end, and count its commit among their errors.
type batchRows struct {
	pgx.Rows
	results pgx.BatchResults
	commit  error
}

func (r *batchRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r *batchRows) Close() {
	r.Rows.Close()
	r.commit = cmp.Or(r.commit, r.results.Close())
}

func (r *batchRows) Err() error { return cmp.Or(r.Rows.Err(), r.commit) }

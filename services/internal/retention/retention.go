// Package retention deletes history that is past its time.
package retention

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	// expiredAtOnce is larger, because finding expired runs reads all of their tasks' history.
	expiredAtOnce = 100 * postgres.DeleteBatch
	// keepSkips bounds the skips of a task whose retention is by count, unless that is higher.
	keepSkips     = 1000
	keepDeadNodes = 24 * time.Hour
)

// A Store deletes old runs, and the rows of dead executors.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// PruneRuns deletes the finished runs that are past their task's retention.
func (s *Store) PruneRuns(ctx context.Context) (total int64, err error) {
	for after := uuid.Nil; ; {
		tasks, err := s.db.Queries.TaskIDsAfter(ctx, after, postgres.DeleteBatch)
		if err != nil || len(tasks) == 0 {
			return total, err
		}
		rows, err := postgres.InBatches(func() (int64, error) { return s.pruneSomeRuns(ctx, tasks) })
		if total += rows; err != nil {
			return total, err
		}
		after = tasks[len(tasks)-1]
	}
}

func (s *Store) pruneSomeRuns(ctx context.Context, tasks []uuid.UUID) (total int64, err error) {
	expired, err := s.db.Queries.ExpiredRuns(ctx, expiredAtOnce, tasks, keepSkips)
	if err != nil {
		return 0, err
	}
	for ids := range slices.Chunk(expired, postgres.DeleteBatch) {
		rows, err := postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int64, error) {
			if err := q.LockSessionsOfRuns(ctx, ids); err != nil {
				return 0, err
			}
			if err := q.ReuseQueryPlans(ctx); err != nil {
				return 0, err
			}
			return q.PruneRuns(ctx, ids)
		})
		if total += rows; err != nil {
			return total, err
		}
	}
	return total, nil
}

// LongOver returns those of the runs that finished more than keep ago, or are no longer known.
func (s *Store) LongOver(ctx context.Context, runs []uuid.UUID, keep time.Duration) ([]uuid.UUID, error) {
	return s.db.Queries.LongOver(ctx, runs, keep)
}

// PruneNodes deletes the rows of executors that died.
func (s *Store) PruneNodes(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) { return s.db.Queries.DeleteDeadNodes(ctx, keepDeadNodes, postgres.DeleteBatch) })
}

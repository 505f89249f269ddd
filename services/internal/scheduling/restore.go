package scheduling

import (
	"context"

	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// MarkRestored keeps a database that has come from a backup from repeating work that was done after the backup.
// The slots until now will count as missed, and the runs that were unfinished are cancelled. It returns their number.
func (s *Store) MarkRestored(ctx context.Context) (int, error) {
	// A failure would start retries and the steps that follow a failure, though the work may well have succeeded.
	outcome := cancelled("Belfry was restored from a backup in which this run was unfinished. The work may have been done since.")
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		if err := q.InsertRestore(ctx); err != nil {
			return 0, err
		}
		runs, err := q.LockStartableRuns(ctx)
		return finishAll(ctx, s, q, outcome, runs, err)
	})
}

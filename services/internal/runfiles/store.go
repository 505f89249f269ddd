// Package runfiles keeps what runs are given and what they leave: inputs, the baseline that they are compared with, and outputs.
package runfiles

import (
	"context"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store reads and writes the inputs and outputs of runs.
type Store struct {
	db        *postgres.DB
	baselines *postgres.Lookup[uuid.UUID, []dbgen.BaselinesRow]
}

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db, postgres.NewLookup(db.ByKey.Baselines)} }

// Hooks returns this package's part in the transactions of tasks and runs.
func Hooks() scheduling.Hooks {
	return scheduling.Hooks{
		TaskDeleted: func(ctx context.Context, q *dbgen.Queries, task uuid.UUID) error { return q.DeleteBaselines(ctx, task) },
		AfterFinish: settle,
	}
}

// settle moves the baseline of each run that succeeded, and merges the rows of checks that found nothing changed.
func settle(ctx context.Context, q *dbgen.Queries, runs []*scheduling.FinishedRun) error {
	var quiet []uuid.UUID
	for _, run := range runs {
		if run.SkipReason == vocab.SkipUnchanged {
			quiet = append(quiet, run.RunID)
		} else if run.Status == vocab.Succeeded && !run.DryRun {
			if err := moveBaseline(ctx, q, run.TaskID, run.Baseline); err != nil {
				return err
			}
		}
	}
	if len(quiet) == 0 {
		return nil
	}
	return postgres.ReusingPlans(ctx, q, func() error { return q.MergeQuietChecks(ctx, quiet) })
}

// notNull keeps pgx from writing an empty file as NULL.
func notNull(content []byte) []byte {
	if content == nil {
		return []byte{}
	}
	return content
}

package dispatch

import (
	"context"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// addBacklogged marks the owners whose waiting runs have built up little by little, as jitter makes it.
func addBacklogged(ctx context.Context, q *dbgen.Queries, bulk map[uuid.UUID]bool) error {
	var others []uuid.UUID
	for owner, is := range bulk {
		if !is {
			others = append(others, owner)
		}
	}
	if len(others) == 0 {
		return nil
	}
	backlogged, err := q.BackloggedOwners(ctx, others, policy.BulkSize)
	for _, owner := range backlogged {
		bulk[owner] = true
	}
	return err
}

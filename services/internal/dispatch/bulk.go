package dispatch

import (
	"context"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// bulkSize is how many runs, that fire together or already wait, make new ones go to the bulk queue.
const bulkSize = 50

// A member is the owner of one of the tasks that fire together.
type member struct{ tenant, owner uuid.UUID }

// bulkOwners tells, by owner, whose runs go to the bulk queue: those of an owner who has bulkSize of
// them, and those of a tenant's remaining owners if they have as many between them.
func bulkOwners(members []member) map[uuid.UUID]bool {
	own, shared := map[member]int{}, map[uuid.UUID]int{}
	for _, m := range members {
		own[m]++
	}
	for m, tasks := range own {
		if tasks < bulkSize {
			shared[m.tenant] += tasks
		}
	}
	bulk := make(map[uuid.UUID]bool, len(own))
	for m, tasks := range own {
		bulk[m.owner] = tasks >= bulkSize || shared[m.tenant] >= bulkSize
	}
	return bulk
}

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
	backlogged, err := q.BackloggedOwners(ctx, others, bulkSize)
	for _, owner := range backlogged {
		bulk[owner] = true
	}
	return err
}

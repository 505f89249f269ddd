package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// crowd is how many runs, that fire together or already wait, make new ones [Offer.Crowded].
const crowd = 50

// A member is the owner of one of the tasks that fire together.
type member struct{ tenant, owner uuid.UUID }

// crowds tells, by owner, whose runs are crowded: those of an owner with a crowd
// of their own, and those of a tenant's other owners if they make one between them.
func crowds(members []member) map[uuid.UUID]bool {
	own, shared := map[member]int{}, map[uuid.UUID]int{}
	for _, m := range members {
		own[m]++
	}
	for m, tasks := range own {
		if tasks < crowd {
			shared[m.tenant] += tasks
		}
	}
	crowded := make(map[uuid.UUID]bool, len(own))
	for m, tasks := range own {
		crowded[m.owner] = tasks >= crowd || shared[m.tenant] >= crowd
	}
	return crowded
}

// addBacklogged marks the owners whose crowd has built up little by little, as jitter makes it.
func addBacklogged(ctx context.Context, q *dbgen.Queries, crowded map[uuid.UUID]bool) error {
	var others []uuid.UUID
	for owner, is := range crowded {
		if !is {
			others = append(others, owner)
		}
	}
	if len(others) == 0 {
		return nil
	}
	backlogged, err := q.BackloggedOwners(ctx, others, crowd)
	for _, owner := range backlogged {
		crowded[owner] = true
	}
	return err
}

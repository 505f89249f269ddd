package policy

import "github.com/google/uuid"

// BulkSize is how many runs, that fire together or already wait, make new ones go to the bulk queue.
const BulkSize = 50

// A TaskOwner is the owner of one of the tasks that fire together.
type TaskOwner struct{ Tenant, Owner uuid.UUID }

// BulkOwners tells, by owner, whose runs go to the bulk queue: those of an owner who has BulkSize of
// them, and those of a tenant's remaining owners if they have as many between them.
func BulkOwners(members []TaskOwner) map[uuid.UUID]bool {
	own, shared := map[TaskOwner]int{}, map[uuid.UUID]int{}
	for _, m := range members {
		own[m]++
	}
	for m, tasks := range own {
		if tasks < BulkSize {
			shared[m.Tenant] += tasks
		}
	}
	bulk := make(map[uuid.UUID]bool, len(own))
	for m, tasks := range own {
		bulk[m.Owner] = tasks >= BulkSize || shared[m.Tenant] >= BulkSize
	}
	return bulk
}

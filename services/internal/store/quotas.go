package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// checkTaskQuota refuses one more task to a tenant that has all it may.
func checkTaskQuota(ctx context.Context, q *dbgen.Queries, tenant uuid.UUID) error {
	quota, err := q.LockTaskQuota(ctx, tenant)
	if err != nil || len(quota) == 0 {
		return err
	}
	have, err := q.CountTenantTasks(ctx, tenant)
	if err == nil && have >= quota[0] {
		return fault.TooMany("your tenant may have %d tasks: delete one, or ask an operator for more", quota[0])
	}
	return err
}

// throttle holds the new runs of tenants that have a quota on running ones. The
// relay lets them go as there is room. A retry keeps the place of the run that failed.
func (r *runRows) throttle(ctx context.Context, q *dbgen.Queries) error {
	owners := map[uuid.UUID]bool{}
	for _, owner := range r.OwnerIds {
		owners[owner] = true
	}
	throttled, err := q.ThrottledUsers(ctx, slices.Collect(maps.Keys(owners)))
	if err != nil || len(throttled) == 0 {
		return err
	}
	held := map[uuid.UUID]bool{}
	for i, owner := range r.OwnerIds {
		if r.Retries[i] == 0 && slices.Contains(throttled, owner) {
			r.ReadyAts[i], held[r.Ids[i]] = time.Time{}, true
		}
	}
	r.offers = slices.DeleteFunc(r.offers, func(offer Offer) bool { return held[offer.RunID] })
	return nil
}

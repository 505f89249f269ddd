package scheduling

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// checkTaskQuota refuses a tenant that would be past its quota with more tasks than it has.
func checkTaskQuota(ctx context.Context, q *dbgen.Queries, tenant uuid.UUID, more int32) error {
	quota, err := q.LockTaskQuota(ctx, tenant)
	if err != nil || len(quota) == 0 {
		return err
	}
	have, err := q.CountTenantTasks(ctx, tenant)
	if err == nil && have+more > quota[0] {
		return fault.TooMany("your tenant may have %s: delete one, or ask an operator for more", text.Count(quota[0], "task"))
	}
	return err
}

// throttle holds the new runs of tenants that have a quota on running ones. The
// relay lets them go as there is room. A retry keeps the place of the run that failed.
func throttle(ctx context.Context, q *dbgen.Queries, runs []NewRun) error {
	owners := map[uuid.UUID]bool{}
	for _, run := range runs {
		owners[run.OwnerID] = true
	}
	throttled, err := q.ThrottledUsers(ctx, slices.Collect(maps.Keys(owners)))
	for i, run := range runs {
		runs[i].Held = run.Held || run.retries == 0 && slices.Contains(throttled, run.OwnerID)
	}
	return err
}

// ApplyQuota follows a change of a tenant's max_running. Runs that were written ahead were admitted with
// no quota, and are withdrawn, those that are being written included. A higher quota makes room for held runs.
func (s *Store) ApplyQuota(ctx context.Context, tenant uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := q.StopWritingAhead(ctx); err != nil {
			return err
		}
		tasks, err := q.LockTenantsTasksAhead(ctx, tenant)
		if err != nil {
			return err
		}
		return errors.Join(Withdraw(ctx, q, tasks), postgres.Signal(ctx, q, postgres.OutboxChanged))
	})
}

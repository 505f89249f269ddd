package dispatch

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// ReleaseHeld lets go of the held runs that now have room, up to about batch, and returns their number.
func (s *Store) ReleaseHeld(ctx context.Context, batch int) (int64, error) {
	// This is asked after every batch of outcomes, and the full question is slow even to plan.
	if held, err := s.db.Queries.AnyHeld(ctx); err != nil || !held {
		return 0, err
	}
	_, tasks, err := releasable(ctx, s.db.Queries, nil)
	if err != nil || len(tasks) == 0 {
		return 0, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int64, error) {
		locked, err := q.LockFreeTasks(ctx, tasks[:min(len(tasks), batch)])
		if err != nil || len(locked) == 0 {
			return 0, err
		}
		if err := q.LockReleases(ctx); err != nil {
			return 0, err
		}
		// The first answer only chose the tasks. This one holds until the commit.
		runs, _, err := releasable(ctx, q, locked)
		if err != nil {
			return 0, err
		}
		return q.ReleaseRuns(ctx, runs)
	})
}

// releasable returns the held runs that may start, and the task of each, of some tasks or of all if that is nil.
func releasable(ctx context.Context, q *dbgen.Queries, of []uuid.UUID) (runs, tasks []uuid.UUID, err error) {
	rows, err := q.HeldRuns(ctx, of == nil, of)
	taskOf := map[uuid.UUID]uuid.UUID{}
	runs = policy.Release(postgres.Map(rows, func(r dbgen.HeldRunsRow) policy.HeldRun {
		taskOf[r.ID] = r.TaskID
		return policy.HeldRun{ID: r.ID, Rules: r.Rules, Ahead: int(r.RunsAhead), TenantID: r.TenantID, Quota: int(r.Quota), TenantBusy: int(r.TenantRuns)}
	}))
	return runs, postgres.Map(runs, func(run uuid.UUID) uuid.UUID { return taskOf[run] }), err
}

// TakeQueued returns up to batch runs to publish now. Each comes again before a message with that TTL has expired.
func (s *Store) TakeQueued(ctx context.Context, ttl time.Duration, batch int32) ([]core.QueuedRun, error) {
	rows, err := s.db.Queries.TakeRunsToPublish(ctx, events.ShortestRepublish, min(events.LongestRepublish, ttl/2), batch)
	return postgres.Map(rows, func(r dbgen.TakeRunsToPublishRow) core.QueuedRun {
		return core.QueuedRun{RunRef: core.RunRef{RunID: r.ID, Generation: r.Generation}, Route: r.Route, Node: postgres.Value(r.NodeID), Bulk: r.Bulk}
	}), err
}

// UntilPublish returns how long it is until something is to be published.
func (s *Store) UntilPublish(ctx context.Context) (time.Duration, error) {
	next, err := s.db.Queries.NextPublish(ctx)
	return until(next.Now, next.At), err
}

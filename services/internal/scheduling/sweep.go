package scheduling

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A LeaseHolder is an executor's process that has running runs.
type LeaseHolder struct {
	NodeID string
	// Lease is how long its leases last. It is zero if the node has left, or another process has taken its name.
	Lease time.Duration
	// ExpiresAt is when the first of them ends.
	ExpiresAt time.Time
}

// LeaseHolders returns every executor that has running runs.
func (s *Store) LeaseHolders(ctx context.Context) ([]LeaseHolder, error) {
	rows, err := s.db.Queries.LeaseHolders(ctx)
	return postgres.Map(rows, func(r dbgen.LeaseHoldersRow) LeaseHolder { return LeaseHolder(r) }), err
}

// FailLapsed fails up to batch of a holder's runs whose lease had ended by a given time, and returns their number.
func (s *Store) FailLapsed(ctx context.Context, holder LeaseHolder, expiredBy time.Time, batch int32) (int, error) {
	outcome := core.Failure(vocab.ClassStuck, "The executor %s stopped answering during the run. The work may be partly done.", holder.NodeID)
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		runs, err := q.LockLapsedRuns(ctx, dbgen.LockLapsedRunsParams{NodeID: holder.NodeID, Lease: holder.Lease, ExpiredBy: expiredBy, Batch: batch})
		return finishAll(ctx, s, q, outcome, runs, err)
	})
}

// A Queue is the runs that wait for any executor with a route or, if they have a lane, for that one node.
type Queue struct{ Route, Lane string }

// OverdueQueues returns the queues in which a run has waited for the queueTTL, or whose node's lease has ended.
func (s *Store) OverdueQueues(ctx context.Context, queueTTL time.Duration) ([]Queue, error) {
	rows, err := s.db.Queries.OverdueQueues(ctx, queueTTL)
	return postgres.Map(rows, func(r dbgen.OverdueQueuesRow) Queue { return Queue(r) }), err
}

// FailQueued fails up to batch of a queue's runs that have waited at least so long, and returns their number.
func (s *Store) FailQueued(ctx context.Context, queue Queue, waited time.Duration, outcome core.Outcome, batch int32) (int, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		runs, err := q.LockQueuedRuns(ctx, dbgen.LockQueuedRunsParams{Route: queue.Route, Lane: queue.Lane, Waited: waited, Batch: batch})
		return finishAll(ctx, s, q, outcome, runs, err)
	})
}

// ReportLate has owners told, once, of the runs in a queue that have waited for the queue TTL.
func (s *Store) ReportLate(ctx context.Context, queue Queue, queueTTL time.Duration) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		tasks, err := q.MarkLateRuns(ctx, queue.Route, queue.Lane, queueTTL)
		if err != nil {
			return err
		}
		var late events.NotRun
		for _, task := range tasks {
			late.Add(task.TaskID, policy.NotRun{Reason: policy.ReasonLate, Slots: task.Runs, First: task.Since})
		}
		return late.Write(ctx, q)
	})
}

// FailUnapproved fails up to batch runs whose approval has expired, and returns their number.
func (s *Store) FailUnapproved(ctx context.Context, batch int32) (int, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		runs, err := q.LockExpiredRuns(ctx, batch)
		if err != nil {
			return 0, err
		}
		return len(runs), s.Finish(ctx, q, postgres.Map(runs, func(r dbgen.LockExpiredRunsRow) core.Completion {
			return core.Completion{
				RunRef:  core.RunRef{RunID: r.ID, Generation: r.Generation},
				Outcome: core.Failure(vocab.ClassApprovalExpired, "Nobody decided in time on the agent's call of %s, which was not made.", r.Tool),
			}
		}))
	})
}

// Reroute moves up to batch runs on from a primary that is gone.
func (s *Store) Reroute(ctx context.Context, batch int32) error {
	if moved, err := s.db.Queries.RerouteRuns(ctx, batch); err != nil || moved == 0 {
		return err
	}
	return postgres.Signal(ctx, s.db.Queries, postgres.OutboxChanged)
}

// RequestSweep has the dispatchers look for stuck runs now.
func (s *Store) RequestSweep(ctx context.Context) error {
	return postgres.Signal(ctx, s.db.Queries, postgres.SweepRequested)
}

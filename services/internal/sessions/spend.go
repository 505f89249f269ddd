package sessions

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/sqlc-dev/pqtype"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// chargeRise charges a turn's task for what its run has cost beyond the usage that was stored.
func chargeRise(ctx context.Context, q *dbgen.Queries, turn *Turn, stored pqtype.NullRawMessage, usage *pb.Usage) error {
	before, err := listing.UsageMessage(stored)
	if err != nil || usage.GetCostUsd() <= before.GetCostUsd() {
		return err
	}
	if err := q.LockTask(ctx, turn.TaskID, []uuid.UUID{turn.OwnerID}); err != nil {
		return err
	}
	return charge(ctx, q, turn.TaskID, usage.GetCostUsd()-before.GetCostUsd())
}

// charge adds to what a locked task has spent, and settles whether its budget is
// gone. The owner hears of that once, when it happens.
func charge(ctx context.Context, q *dbgen.Queries, id uuid.UUID, usd float64) error {
	row, err := q.GetTaskSpec(ctx, id)
	if err != nil {
		return err
	}
	now, err := q.Now(ctx)
	if err != nil {
		return err
	}
	if zone, err := schedule.LoadZone(row.Spec.Timezone); err == nil {
		now = now.In(zone)
	}
	if usd > 0 {
		if err := q.AddSpend(ctx, id, now.Format(time.DateOnly), usd); err != nil {
			return err
		}
	}
	spent, err := q.GetSpend(ctx, now.Format(time.DateOnly), id)
	if err != nil {
		return err
	}
	until, why := policy.Spent(row.Spec.Budget, spent.Today, spent.ThisMonth, now)
	if until.Equal(postgres.Value(row.ExhaustedUntil)) {
		return nil
	}
	if err := q.SettleRunsAhead(ctx, []uuid.UUID{id}); err != nil {
		return err
	}
	if err := q.SetExhausted(ctx, postgres.NullIfZero(until), id); err != nil || until.IsZero() || postgres.Value(row.ExhaustedUntil).After(now) {
		return err
	}
	return events.Raise(ctx, q, events.Event{Type: vocab.NotifyBudget, TaskID: id, Detail: why + " Its slots are skipped until " + until.Format("2 January 15:04 MST") + "."})
}

// BudgetSpent reports whether a task has used up its money for the day or month.
func (s *Store) BudgetSpent(ctx context.Context, task uuid.UUID) (bool, error) {
	return s.db.Queries.IsExhausted(ctx, task)
}

// JoinModelCallQueue puts a run last among those of its task that want to call a model.
func (s *Store) JoinModelCallQueue(ctx context.Context, turn *Turn) error {
	return claims.WhileClaimed(ctx, s.db, turn.RunRef, func(q *dbgen.Queries) error {
		if err := q.LockTask(ctx, turn.TaskID, []uuid.UUID{turn.OwnerID}); err != nil {
			return err
		}
		return q.JoinModelCallQueue(ctx, turn.RunID, turn.Generation, turn.TaskID)
	})
}

// FirstInModelCallQueue reports whether every run that joined earlier has left the queue, or has stopped running.
func (s *Store) FirstInModelCallQueue(ctx context.Context, turn *Turn) (bool, error) {
	return s.db.Queries.IsFirstInModelCallQueue(ctx, turn.RunID)
}

// LeaveModelCallQueue lets the next run call. The caller has stored its usage by now.
func (s *Store) LeaveModelCallQueue(ctx context.Context, turn *Turn) error {
	return s.db.Queries.LeaveModelCallQueue(ctx, turn.RunID, turn.Generation)
}

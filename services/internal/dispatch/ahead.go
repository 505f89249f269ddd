package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// The runs of a burst are written shortly before their slot, so that nothing is left to write when it comes.
// Until then they change nothing that anyone can see: answers leave them out, and whatever bears on their slot withdraws them first.

// Bursts returns the bursts that are in sight, the soonest first.
func (s *Store) Bursts(ctx context.Context) ([]policy.Burst, error) {
	rows, err := s.db.Queries.Bursts(ctx, policy.LongestLead, policy.SmallestBurst)
	return postgres.Map(rows, func(r dbgen.BurstsRow) policy.Burst {
		return policy.Burst{DueAt: r.DueAt, In: r.DueAt.Sub(r.Now), Tasks: int(r.Tasks)}
	}), err
}

// WriteAhead writes the runs of a burst, batch tasks to a transaction, until it is due. FireDue takes whatever it leaves.
// Even beside an error it returns the runs that it wrote, for the caller to publish when the burst is due.
func (s *Store) WriteAhead(ctx context.Context, burst policy.Burst, batch int) (written []core.QueuedRun, err error) {
	due := time.Now().Add(burst.In)
	tasks, err := s.db.Queries.TasksOfBurst(ctx, burst.DueAt, policy.LargestBurst)
	if err != nil || len(tasks) < policy.SmallestBurst {
		return nil, err
	}
	bulk := policy.BulkOwners(postgres.Map(tasks, func(t dbgen.TasksOfBurstRow) policy.TaskOwner {
		return policy.TaskOwner{Tenant: t.TenantID, Owner: t.OwnerID}
	}))
	for ids := range slices.Chunk(postgres.Map(tasks, func(t dbgen.TasksOfBurstRow) uuid.UUID { return t.ID }), batch) {
		if time.Now().After(due) {
			break
		}
		runs, err := postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) ([]core.QueuedRun, error) { return writeAhead(ctx, q, burst, ids, bulk) })
		if err != nil {
			return written, err
		}
		written = append(written, runs...)
	}
	return written, nil
}

func writeAhead(ctx context.Context, q *dbgen.Queries, burst policy.Burst, ids []uuid.UUID, bulk map[uuid.UUID]bool) ([]core.QueuedRun, error) {
	if allowed, err := q.ShareWritingAhead(ctx); err != nil || !allowed {
		return nil, err
	}
	ids, err := q.LockTasksOfBurst(ctx, ids, burst.DueAt)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	busy, err := scheduling.LaneLoads(ctx, q, 0, ids...)
	if err != nil {
		return nil, err
	}
	tasks, err := dueTasks(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	fired := firings{Batch: scheduling.Batch{Now: burst.DueAt, HeadStart: min(events.ShortestRepublish+burst.Drain(), events.LongestRepublish), Ahead: true}}
	for _, task := range tasks {
		// FireDue tells the owner of a schedule that cannot be read.
		if due, err := task.due(nil); err == nil && busy[task.ID] == nil {
			if firing := policy.Fire(due, nil, burst.DueAt); firing.Plain(due) {
				fired.add(task, bulk[task.OwnerID], firing, due.Timetable.Delay)
			}
		}
	}
	return fired.write(ctx, q)
}

// SettleOverdue looks after the runs that were written ahead and that no executor has claimed soon after their slot.
// The relay takes those over, unless no dispatcher was there for some seconds: then the catch-up rules decide anew.
// It returns how many tasks, up to batch, got their slot back.
func (s *Store) SettleOverdue(ctx context.Context, batch int32) (int, error) {
	if overdue, err := s.db.ByKey.AnyOverdueAhead(ctx); err != nil || !overdue {
		return 0, err
	}
	confirmed, err := s.db.Queries.ConfirmRunsAhead(ctx)
	if err == nil && confirmed > 0 {
		err = postgres.Signal(ctx, s.db.Queries, postgres.OutboxChanged)
	}
	if err != nil {
		return 0, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		tasks, err := q.LockTasksOfStaleRuns(ctx, batch)
		if err != nil || len(tasks) == 0 {
			return 0, err
		}
		return len(tasks), scheduling.Withdraw(ctx, q, tasks)
	})
}

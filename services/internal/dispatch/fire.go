package dispatch

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// never is the wait for something that is not planned.
const never = time.Duration(math.MaxInt64)

// Fired is what one call of FireDue did.
type Fired struct {
	Tasks int
	// Queued runs are for the caller to publish. The relay publishes those that are still unclaimed a little later.
	Queued []core.QueuedRun
	// InDoubt is whether some task had a run that the sweeper should look at.
	InDoubt bool
}

// FireDue takes about batch due tasks that no other dispatcher holds, writes
// the rows for their slots, and advances their schedules. If they are a burst, it calls onBurst as soon as it has them.
func (s *Store) FireDue(ctx context.Context, queueTTL time.Duration, batch int32, onBurst func()) (Fired, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (Fired, error) {
		ids, err := q.LockDueTasks(ctx, batch)
		if err != nil || len(ids) == 0 {
			return Fired{}, err
		}
		if len(ids) >= policy.SmallestBurst {
			onBurst()
		}
		loads, err := settledLoads(ctx, q, queueTTL, ids)
		if err != nil {
			return Fired{}, err
		}
		tasks, err := dueTasks(ctx, q, ids)
		if err != nil {
			return Fired{}, err
		}
		nodes, err := scheduling.OpenNodes(ctx, q)
		if err != nil {
			return Fired{}, err
		}
		now, err := q.Now(ctx)
		if err != nil {
			return Fired{}, err
		}
		restoredAt, err := q.LastRestore(ctx)
		if err != nil {
			return Fired{}, err
		}
		bulk := policy.BulkOwners(postgres.Map(tasks, func(t dueTask) policy.TaskOwner { return policy.TaskOwner{Tenant: t.TenantID, Owner: t.OwnerID} }))
		if err := addBacklogged(ctx, q, bulk); err != nil {
			return Fired{}, err
		}
		result, fired := Fired{Tasks: len(ids)}, firings{Batch: scheduling.Batch{Now: now, HeadStart: events.ShortestRepublish, Runs: make([]scheduling.NewRun, 0, len(tasks))}}
		calendars := catalog.Calendars{}
		for _, task := range tasks {
			due, err := task.due(loads[task.ID])
			if due.RestoredAt = restoredAt; err == nil {
				if due.Excepted, err = calendars.Load(ctx, q, task.OwnerID, due.Calendars); err != nil && !fault.Is(err, codes.FailedPrecondition) {
					return Fired{}, err
				}
			}
			firing := policy.Firing{PauseReason: vocab.PauseScheduleInvalid}
			if err == nil {
				firing = policy.Fire(due, nodes, now)
			} else if err := events.Raise(ctx, q, events.Event{Type: vocab.NotifyPaused, TaskID: task.ID, Detail: "Its schedule can no longer be read: " + err.Error()}); err != nil {
				return Fired{}, err
			}
			fired.add(task, bulk[task.OwnerID], firing, due.Timetable.Delay)
			for _, load := range due.Loads {
				result.InDoubt = result.InDoubt || load.InDoubt > 0
			}
		}
		if result.Queued, err = fired.write(ctx, q); err != nil {
			return Fired{}, err
		}
		return result, s.runs.AnnounceSkips(ctx, q, fired.Runs)
	})
}

// settledLoads is LaneLoads, once the tasks' runs that were written ahead have been withdrawn or confirmed.
func settledLoads(ctx context.Context, q *dbgen.Queries, queueTTL time.Duration, tasks []uuid.UUID) (map[uuid.UUID]map[string]policy.Load, error) {
	loads, err := scheduling.LaneLoads(ctx, q, queueTTL, tasks...)
	if err != nil || len(loads) == 0 {
		return nil, err
	}
	busy := slices.Collect(maps.Keys(loads))
	if err := q.SettleRunsAhead(ctx, busy); err != nil {
		return nil, err
	}
	return scheduling.LaneLoads(ctx, q, queueTTL, busy...)
}

// UntilDue returns how long it is until some task is due.
func (s *Store) UntilDue(ctx context.Context) (time.Duration, error) {
	next, err := s.db.Queries.NextDue(ctx)
	return until(next.Now, next.At), err
}

func until(now, at time.Time) time.Duration {
	if at.IsZero() {
		return never
	}
	return at.Sub(now)
}

// Depths counts what is unfinished.
type Depths struct {
	Ready, Held, Running, Awaiting, Events int64
	// NextDue is when the next task is due, or zero. Overdue is how long ago that was, if it has passed.
	NextDue time.Time
	Overdue time.Duration
}

// Depths returns them for the whole deployment.
func (s *Store) Depths(ctx context.Context) (Depths, error) {
	next, err := s.db.Queries.NextDue(ctx)
	if err != nil {
		return Depths{}, err
	}
	n, err := s.db.Queries.CountDepths(ctx)
	return Depths{n.Ready, n.Held, n.Running, n.Awaiting, n.Events, next.At, max(0, -until(next.Now, next.At))}, err
}

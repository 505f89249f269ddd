package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// FailLapsed fails those of the runs whose lease has lapsed.
func (s *Store) FailLapsed(ctx context.Context, runs []uuid.UUID) error {
	return s.tx(ctx, func(q *dbgen.Queries) error {
		lapsed, err := q.LockLapsedRuns(ctx, false, runs, int32(len(runs)))
		if err != nil {
			return err
		}
		return finish(ctx, q, mapped(lapsed, lapsedEnding))
	})
}

// Sweep fails up to batch runs whose lease has lapsed, and as many that nobody
// claimed or approved in time. It also moves runs on from a primary that is gone.
func (s *Store) Sweep(ctx context.Context, residency time.Duration, batch int32) (failed int, err error) {
	return txValue(ctx, s, func(q *dbgen.Queries) (int, error) {
		if moved, err := q.RerouteRuns(ctx, batch); err != nil {
			return 0, err
		} else if moved > 0 {
			if err := signal(ctx, q, OutboxChanged); err != nil {
				return 0, err
			}
		}
		lapsed, err := q.LockLapsedRuns(ctx, true, nil, batch)
		if err != nil {
			return 0, err
		}
		unclaimed, err := q.LockUnclaimedRuns(ctx, residency, batch)
		if err != nil {
			return 0, err
		}
		expired, err := q.LockExpiredRuns(ctx, batch)
		if err != nil {
			return 0, err
		}
		endings := mapped(lapsed, lapsedEnding)
		for _, run := range expired {
			outcome := Failure(vocab.ClassApprovalExpired, "Nobody decided in time on the agent's call of %s, which was not made.", run.Tool)
			endings = append(endings, Ending{Ticket{RunID: run.ID, Generation: run.Generation}, outcome})
		}
		for _, run := range unclaimed {
			outcome := Failure(vocab.ClassStuck, "The node %s stopped answering before it started the run.", run.Lane)
			if run.Outstayed {
				outcome = outstayed(residency, run.Route)
			}
			endings = append(endings, Ending{Ticket{RunID: run.ID, Generation: run.Generation}, outcome})
		}
		return len(endings), finish(ctx, q, endings)
	})
}

func lapsedEnding(run dbgen.LockLapsedRunsRow) Ending {
	return Ending{
		Ticket{RunID: run.ID, Generation: run.Generation},
		Failure(vocab.ClassStuck, "The executor %s stopped answering during the run. The work may be partly done.", value(run.NodeID)),
	}
}

func outstayed(residency time.Duration, route string) Outcome {
	return Failure(vocab.ClassStuck, "No executor took the run within %s. Check that one is up, has a free slot, and serves %s.", residency, route)
}

// runsInFlight is unfinishedRuns, once drafts have been withdrawn and stuck runs failed.
// After an outage nothing else may have come to them yet, and a slot must not be skipped for their sake.
func runsInFlight(ctx context.Context, q *dbgen.Queries, tasks []uuid.UUID, residency time.Duration) (map[uuid.UUID]map[string]int, error) {
	unfinished, err := unfinishedRuns(ctx, q, tasks...)
	if err != nil || len(unfinished) == 0 {
		return unfinished, err
	}
	busy := slices.Collect(maps.Keys(unfinished))
	if err := q.WithdrawDrafts(ctx, busy); err != nil {
		return nil, err
	}
	stuck, err := q.LockStuckRunsOf(ctx, busy, residency)
	if err != nil {
		return nil, err
	}
	err = finish(ctx, q, mapped(stuck, func(run dbgen.LockStuckRunsOfRow) Ending {
		if run.Status == vocab.Running {
			return lapsedEnding(dbgen.LockLapsedRunsRow{ID: run.ID, Generation: run.Generation, NodeID: run.NodeID})
		}
		return Ending{Ticket{RunID: run.ID, Generation: run.Generation}, outstayed(residency, run.Route)}
	}))
	if err != nil {
		return nil, err
	}
	return unfinishedRuns(ctx, q, tasks...)
}

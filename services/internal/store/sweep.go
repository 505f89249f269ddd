package store

import (
	"context"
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
// claimed in time. It also moves runs on from a primary that is gone.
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
		endings := mapped(lapsed, lapsedEnding)
		for _, run := range unclaimed {
			outcome := Failure(vocab.ClassStuck, "The node %s stopped answering before it started the run.", run.Lane)
			if run.Outstayed {
				outcome = Failure(vocab.ClassStuck, "No executor took the run within %s. Check that one is up, has a free slot, and serves %s.", residency, run.Route)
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

package monitors

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	// UptimeInterval is how often an api notes that it can take pings.
	UptimeInterval = 2 * time.Second
	// longestStep is the most time between two such notes that still counts as uptime.
	longestStep = 5 * time.Second
	// keepUptimes is well over the longest wait for a ping.
	keepUptimes = 100 * 24 * time.Hour
)

// NoteUptime extends a stretch of time in which the caller could take pings. After a gap it begins another. It returns the one to extend next.
func (s *Store) NoteUptime(ctx context.Context, stretch uuid.UUID) (uuid.UUID, error) {
	if extended, err := s.db.Queries.ExtendUptime(ctx, stretch, longestStep); err != nil || extended > 0 {
		return stretch, err
	}
	stretch = postgres.NewID()
	return stretch, s.db.Queries.BeginUptime(ctx, stretch, keepUptimes)
}

// EndOverdue ends up to batch runs whose job has not reported in time, and returns their number.
func (s *Store) EndOverdue(ctx context.Context, batch int32) (int, error) {
	if awaited, err := s.db.Queries.AnyPingAwaited(ctx); err != nil || !awaited {
		return 0, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		last, err := q.LastUptime(ctx)
		if err != nil {
			return 0, err
		}
		// After this moment, it is not yet known whether an api was up.
		known := last.Now.Add(-longestStep)
		if last.SeenAt.After(known) {
			known = last.SeenAt
		}
		overdue, err := q.LockOverduePings(ctx, known, batch)
		if err != nil || len(overdue) == 0 {
			return 0, err
		}
		uptimes, err := q.Uptimes(ctx)
		if err != nil {
			return 0, err
		}
		var notRun events.NotRun
		completions := postgres.Map(overdue, func(r dbgen.LockOverduePingsRow) core.Completion {
			outcome := silence(r, uptimes)
			if outcome.Status == vocab.Skipped {
				notRun.Add(r.TaskID, policy.NotRun{Reason: policy.ReasonUnwatched, Slots: 1, First: postgres.Value(cmp.Or(r.ScheduledFor, r.StartedAt))})
			}
			return core.Completion{RunRef: core.RunRef{RunID: r.ID, Generation: r.Generation}, Outcome: outcome}
		})
		return len(overdue), errors.Join(s.scheduling.Finish(ctx, q, completions), notRun.Write(ctx, q))
	})
}

// silence returns what it means that a run has heard nothing. The job is blamed only if its ping could not have been lost here.
func silence(r dbgen.LockOverduePingsRow, uptimes []dbgen.UptimesRow) core.Outcome {
	switch since := postgres.Value(cmp.Or(r.StartedAt, r.ScheduledFor)); {
	case r.Unwanted:
		return core.Outcome{Status: vocab.Cancelled, Summary: "Belfry stopped waiting for the job's ping."}
	case !covers(uptimes, since, r.PingBy):
		return core.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipMissed, Summary: "Belfry was down for some of the time in which the ping was due, so the job may have run."}
	case r.StartedAt != nil:
		return core.Failure(vocab.ClassNoPing, "The job started, and did not report its end within %s.", r.PingBy.Sub(since).Round(time.Second))
	default:
		return core.Failure(vocab.ClassNoPing, "No ping came within %s of the slot.", r.PingBy.Sub(since).Round(time.Second))
	}
}

// covers reports whether some api was up at each moment between two times. The uptimes are in the order of their starts.
func covers(uptimes []dbgen.UptimesRow, from, to time.Time) bool {
	for _, up := range uptimes {
		if !up.BeganAt.After(from) && up.SeenAt.After(from) {
			from = up.SeenAt
		}
	}
	return !from.Before(to)
}

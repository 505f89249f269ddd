package monitors

import (
	"bytes"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const (
	// runsConsidered is how many finished runs are searched for a ping's slot or rid.
	runsConsidered   = 100
	offSlotPerMinute = 60
	// Past either of these, a run takes no more log pings.
	maxLogBytes = 1 << 20
	maxLogPings = 1000
)

// Record applies a ping to one of an owner's monitors.
func (s *Store) Record(ctx context.Context, owner, id uuid.UUID, p Ping) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := q.LockTask(ctx, id, []uuid.UUID{owner}); err != nil {
			return err
		}
		task, err := q.GetTaskWithoutSpec(ctx, id, []uuid.UUID{owner})
		if err != nil || task.Kind != vocab.KindMonitor {
			return fault.First(postgres.Found("monitor", err), fault.NotFound("monitor"))
		}
		m := monitor{nextRunAt: postgres.Value(task.Task.NextRunAt)}
		if m.table, err = task.Rules.Timetable(id); err != nil {
			return taskspec.ScheduleFault(err)
		}
		if m.runs, err = q.PingableRuns(ctx, id, runsConsidered); err != nil {
			return err
		}
		now, err := q.Now(ctx)
		if err != nil {
			return err
		}
		r, pingBy := m.match(p, now), now.Add(task.Rules.Grace)
		if r.ID == uuid.Nil {
			if r.ID, err = enqueue(ctx, q, task, r, now, pingBy); err != nil {
				return err
			}
			r.Generation = 1
		}
		return s.apply(ctx, q, r, p, pingBy)
	})
}

// enqueue writes a run that match has planned.
func enqueue(ctx context.Context, q *dbgen.Queries, task dbgen.GetTaskWithoutSpecRow, r run, now, pingBy time.Time) (uuid.UUID, error) {
	template := scheduling.Template{
		TaskID: task.Task.ID, OwnerID: task.Task.OwnerID, Revision: task.Task.Revision, Route: policy.RouteMonitor,
		Input: core.RunInput{Trigger: vocab.TriggerScheduled}, PriorAttempts: max(0, r.Attempt-1),
	}
	if r.ScheduledFor == nil {
		template.Input.Trigger = vocab.TriggerURL
		if recent, err := q.CountTriggered(ctx, task.Task.ID); err != nil || recent >= offSlotPerMinute {
			return uuid.Nil, fault.First(err, fault.TooMany("a monitor takes %d pings a minute that are on no slot", offSlotPerMinute))
		}
	}
	runs := template.Runs(policy.Awaited(postgres.Value(r.ScheduledFor), pingBy))
	_, err := scheduling.Enqueue(ctx, q, scheduling.Batch{Now: now, Runs: runs})
	return runs[0].ID, err
}

func (s *Store) apply(ctx context.Context, q *dbgen.Queries, r run, p Ping, pingBy time.Time) error {
	if err := appendLog(ctx, q, r.ID, p); err != nil {
		return err
	}
	var outcome core.Outcome
	switch {
	case p.Signal == vocab.PingStart:
		return q.StartPingedRun(ctx, p.RID, &pingBy, r.ID)
	case p.Signal == vocab.PingLog && r.Status != "":
		return nil
	case p.Signal == vocab.PingLog:
		// The monitor has no run yet, and a log tells nothing of success or failure.
		outcome = core.Outcome{Status: vocab.Cancelled, Summary: "The job sent only a log, on no slot."}
	case r.ScheduledFor == nil:
		outcome = p.outcome("The ping was on no slot.")
	case r.Attempt > 1:
		outcome = p.outcome("The ping was late.")
	default:
		outcome = p.outcome("")
	}
	return s.scheduling.Finish(ctx, q, []core.Completion{{RunRef: core.RunRef{RunID: r.ID, Generation: r.Generation}, Outcome: outcome}})
}

// appendLog adds a ping's body to a run's log, on lines of its own. A full log still takes the body of the ping that ends the run.
func appendLog(ctx context.Context, q *dbgen.Queries, id uuid.UUID, p Ping) error {
	if len(p.Body) == 0 {
		return nil
	}
	size, err := q.LogSize(ctx, id)
	if err != nil {
		return err
	}
	if !p.ends() && (size.Bytes >= maxLogBytes || size.Chunks >= maxLogPings) {
		return fault.TooMany("a run's log takes %d pings, of %d bytes in all", maxLogPings, maxLogBytes)
	}
	lines := append(bytes.Clone(bytes.TrimSuffix(p.Body, []byte("\n"))), '\n')
	return q.InsertLogChunks(ctx, dbgen.InsertLogChunksParams{RunID: id, Starts: []int64{size.Bytes}, Streams: []string{vocab.Stdout}, Contents: [][]byte{lines}})
}

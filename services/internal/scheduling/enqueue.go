package scheduling

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// A Template is what the new runs of one task have in common.
type Template struct {
	TaskID, OwnerID uuid.UUID
	Revision        int32
	Route           string
	Input           core.RunInput
	// PriorAttempts is how many rows the slot has already.
	PriorAttempts int32
	Bulk          bool

	// These are zero except for a retry, which stays in its first attempt's trace.
	retries     int32
	delay       time.Duration
	firstQueued time.Time
	trace       string
}

// A NewRun is a row of run history that is about to be written: a run, or a skip.
type NewRun struct {
	ID uuid.UUID
	Template
	policy.Entry
}

// Runs returns a new run for each entry.
func (t Template) Runs(entries ...policy.Entry) []NewRun {
	return postgres.Map(entries, func(entry policy.Entry) NewRun { return NewRun{postgres.NewID(), t, entry} })
}

// A Batch is runs that are written together.
type Batch struct {
	Now  time.Time
	Runs []NewRun

	// HeadStart keeps the relay off the runs for a while, for a caller who will publish them.
	HeadStart time.Duration
	// Ahead marks runs that are written before Now has come.
	Ahead bool
}

// Enqueue is the one way in which runs come to be. It returns those that can be claimed at once.
// The caller holds the lock of each run's task, or else has no need of its concurrency rule.
func Enqueue(ctx context.Context, q *dbgen.Queries, batch Batch) (ready []core.QueuedRun, err error) {
	if len(batch.Runs) == 0 {
		return nil, nil
	}
	if err := throttle(ctx, q, batch.Runs); err != nil {
		return nil, err
	}
	observe(ctx, batch.Runs)
	p := dbgen.InsertRunsParams{Now: batch.Now, HeadStart: batch.HeadStart, Ahead: batch.Ahead}
	var calls dbgen.InsertTriggerBodiesParams
	for _, run := range batch.Runs {
		var readyAt time.Time
		if run.SkipReason == "" && !run.Held {
			readyAt = batch.Now.Add(run.delay)
		}
		if readyAt.Equal(batch.Now) {
			ready = append(ready, core.QueuedRun{RunRef: core.RunRef{RunID: run.ID, Generation: 1}, Route: run.Route, Node: run.Node, Bulk: run.Bulk})
		}
		if core.Trigger(run.Input.Trigger).HasBody {
			// pgx would write a nil slice as NULL.
			calls.Bodies, calls.Headers = append(calls.Bodies, append([]byte{}, run.Input.Body...)), append(calls.Headers, append([]byte{}, run.Input.Headers...))
			calls.RunIds, calls.Events = append(calls.RunIds, run.ID), append(calls.Events, run.Input.Event)
		}
		addRow(&p, run, readyAt)
	}
	if err := postgres.ReusingPlansIfMany(ctx, q, len(p.Ids), func() error { return q.InsertRuns(ctx, p) }); err != nil {
		return nil, err
	}
	if len(calls.RunIds) > 0 {
		if err := q.InsertTriggerBodies(ctx, calls); err != nil {
			return nil, err
		}
	}
	return ready, postgres.Signal(ctx, q, postgres.OutboxChanged)
}

// AnnounceSkips tells the hooks of the runs that were written as skips.
func (s *Store) AnnounceSkips(ctx context.Context, q *dbgen.Queries, runs []NewRun) error {
	var skips []NewRun
	for _, run := range runs {
		if run.SkipReason != "" && run.SkipReason != vocab.SkipNotPrimary {
			skips = append(skips, run)
		}
	}
	for _, hook := range s.hooks {
		if hook.Skipped != nil && len(skips) > 0 {
			if err := hook.Skipped(ctx, q, skips); err != nil {
				return err
			}
		}
	}
	return nil
}

// Admit locks a task, and returns the entries of a run that starts when the task has room. It is for the hooks.
func Admit(ctx context.Context, q *dbgen.Queries, task, owner uuid.UUID, rules policy.Rules) ([]policy.Entry, error) {
	if err := q.LockTask(ctx, task, []uuid.UUID{owner}); err != nil {
		return nil, err
	}
	if err := Withdraw(ctx, q, []uuid.UUID{task}); err != nil {
		return nil, err
	}
	places, loads, err := placesOf(ctx, q, task, rules)
	return postgres.Map(places, func(place policy.Place) policy.Entry { return rules.Admit(core.Wait, place, loads[place.Lane]) }), err
}

// LastAttempt returns the highest attempt that a slot has. It locks the task, so that the next number stays free.
func LastAttempt(ctx context.Context, q *dbgen.Queries, task, owner uuid.UUID, slot time.Time) (int32, error) {
	if err := q.LockTask(ctx, task, []uuid.UUID{owner}); err != nil {
		return 0, err
	}
	return q.LastAttempt(ctx, task, &slot)
}

// LoadInput completes what a run's row says of its input with what is stored beside the row.
func LoadInput(ctx context.Context, q *dbgen.Queries, run uuid.UUID, input core.RunInput) (core.RunInput, error) {
	if !core.Trigger(input.Trigger).HasBody {
		return input, nil
	}
	call, err := q.GetTriggerBody(ctx, run)
	input.Body, input.Event, input.Headers = call.Body, call.Event, call.Headers
	return input, err
}

func addRow(p *dbgen.InsertRunsParams, run NewRun, readyAt time.Time) {
	p.Ids = append(p.Ids, run.ID)
	p.TaskIds = append(p.TaskIds, run.TaskID)
	p.Revisions = append(p.Revisions, run.Revision)
	p.OwnerIds = append(p.OwnerIds, run.OwnerID)
	p.TriggerSources = append(p.TriggerSources, run.Input.Trigger)
	p.SessionIds = append(p.SessionIds, run.Input.SessionID)
	p.RootRunIds = append(p.RootRunIds, run.Input.RootRunID)
	p.Params = append(p.Params, run.Input.Params.JSON())
	p.DryRuns = append(p.DryRuns, run.Input.DryRun)
	p.Attempts = append(p.Attempts, run.PriorAttempts+1)
	p.Retries = append(p.Retries, run.retries)
	p.Slots = append(p.Slots, run.Slot)
	p.SlotCounts = append(p.SlotCounts, int32(run.Slots))
	p.Lanes = append(p.Lanes, run.Lane)
	p.NodeIds = append(p.NodeIds, run.Node)
	p.SkipReasons = append(p.SkipReasons, run.SkipReason)
	p.ReadyAts = append(p.ReadyAts, readyAt)
	p.PingBys = append(p.PingBys, run.PingBy)
	p.Traces = append(p.Traces, run.trace)
	p.Bulk = append(p.Bulk, run.Bulk)
	p.FirstQueuedAts = append(p.FirstQueuedAts, cmp.Or(run.firstQueued, p.Now))
}

// observe counts the skips, and gives each run its trace: that of the request in ctx, or else a new one.
func observe(ctx context.Context, runs []NewRun) {
	skips := map[telemetry.Outcome]int64{}
	for i, run := range runs {
		if run.SkipReason != "" {
			skips[telemetry.Outcome{Status: vocab.Skipped, SkipReason: run.SkipReason}]++
		} else if telemetry.Tracing() {
			queued, span := telemetry.Span(telemetry.Under(ctx, run.trace), "queue run",
				"belfry.run.id", run.ID.String(), "belfry.task.id", run.TaskID.String(), "belfry.trigger", run.Input.Trigger)
			runs[i].trace = telemetry.Parent(queued)
			span.End()
		}
	}
	telemetry.Ended(ctx, skips)
}

// LaneLoads returns the tasks that have unfinished runs, with the load of each such lane.
func LaneLoads(ctx context.Context, q *dbgen.Queries, queueTTL time.Duration, tasks ...uuid.UUID) (map[uuid.UUID]map[string]policy.Load, error) {
	rows, err := q.CountUnfinished(ctx, queueTTL, tasks)
	loads := map[uuid.UUID]map[string]policy.Load{}
	for _, row := range rows {
		if loads[row.TaskID] == nil {
			loads[row.TaskID] = map[string]policy.Load{}
		}
		loads[row.TaskID][row.Lane] = policy.Load{Unfinished: int(row.Runs), InDoubt: int(row.InDoubt), Backlog: row.Backlog}
	}
	return loads, err
}

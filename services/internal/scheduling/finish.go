package scheduling

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// FinishRuns records outcomes. One for a run that has already ended changes nothing.
// One that the database rejects fails its own run, and holds up no other.
func (s *Store) FinishRuns(ctx context.Context, completions []core.Completion) error {
	commit := func(completions ...core.Completion) error {
		return s.db.Tx(ctx, func(q *dbgen.Queries) error { return s.Finish(ctx, q, completions) })
	}
	if err := commit(completions...); !postgres.Rejected(err) {
		return err
	}
	for _, completion := range completions {
		err := commit(completion)
		if postgres.Rejected(err) {
			s.db.Log.Error("an outcome could not be stored", "run", completion.RunID, "error", err)
			err = commit(core.Completion{RunRef: completion.RunRef, Outcome: core.Failure(vocab.ClassExecutor, "The run ended as %s, but its outcome could not be stored.", completion.Status)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A FinishedRun is a run that has just ended.
type FinishedRun struct {
	core.Completion
	TaskID, OwnerID uuid.UUID
	Trigger         string
	// SessionID is nil for a run that has no session.
	SessionID *uuid.UUID
	DryRun    bool
	// Retried is set on a failure that has been given another attempt.
	Retried bool
	// Reported is set on a failure whose chain has already had one.
	Reported bool
	// PausedAfter is how many failures in a row there have been, if this one has paused its task.
	PausedAfter int32
	// Recovered is set on a success that ends its task's failures, and StillPaused if those had paused the task.
	Recovered, StillPaused bool
}

// Finish is the one way in which runs end. Whatever follows from an end is written in the same transaction, so none of it can be lost.
func (s *Store) Finish(ctx context.Context, q *dbgen.Queries, completions []core.Completion) (err error) {
	for _, hook := range s.hooks {
		if hook.BeforeFinish != nil {
			if completions, err = hook.BeforeFinish(ctx, q, completions); err != nil {
				return err
			}
		}
	}
	runs, err := record(ctx, q, completions)
	if err != nil || len(runs) == 0 {
		return err
	}
	for _, hook := range s.hooks {
		if hook.AfterFinish != nil {
			if err := hook.AfterFinish(ctx, q, runs); err != nil {
				return err
			}
		}
	}
	return postgres.Signal(ctx, q, postgres.OutboxChanged)
}

// record writes the completions of the runs that have not ended yet, and returns those runs.
func record(ctx context.Context, q *dbgen.Queries, completions []core.Completion) ([]*FinishedRun, error) {
	if len(completions) == 0 {
		return nil, nil
	}
	var p dbgen.FinishRunsParams
	byRef := make(map[core.RunRef]core.Completion, len(completions))
	for _, c := range completions {
		c.ErrorDetail = text.Clip(text.Clean(c.ErrorDetail), core.MaxDetailBytes)
		byRef[c.RunRef] = c
		p.Ids = append(p.Ids, c.RunID)
		p.Generations = append(p.Generations, c.Generation)
		p.Statuses = append(p.Statuses, c.Status)
		p.Summaries = append(p.Summaries, text.Summary(c.Summary))
		p.ErrorClasses = append(p.ErrorClasses, c.ErrorClass)
		p.ErrorDetails = append(p.ErrorDetails, c.ErrorDetail)
		p.SkipReasons = append(p.SkipReasons, c.SkipReason)
		p.Results = append(p.Results, encodeResult(c.Result))
	}
	rows, err := q.FinishRuns(ctx, p)
	counts := map[telemetry.Outcome]int64{}
	defer telemetry.Ended(ctx, counts)
	return postgres.Map(rows, func(r dbgen.FinishRunsRow) *FinishedRun {
		c := byRef[core.RunRef{RunID: r.ID, Generation: r.Generation}]
		counts[telemetry.Outcome{Status: c.Status, ErrorClass: c.ErrorClass, SkipReason: c.SkipReason}]++
		return &FinishedRun{Completion: c, TaskID: r.TaskID, OwnerID: r.OwnerID, Trigger: r.TriggerSource, SessionID: r.SessionID, DryRun: r.DryRun}
	}), err
}

// withStatus returns the runs that ended in one of some ways, by ID, and their IDs. A way is a status or a reason for a skip.
// It leaves out dry runs, of which nothing follows.
func withStatus(runs []*FinishedRun, ways ...string) (byID map[uuid.UUID]*FinishedRun, ids []uuid.UUID) {
	byID = map[uuid.UUID]*FinishedRun{}
	for _, run := range runs {
		if !run.DryRun && (slices.Contains(ways, run.Status) || slices.Contains(ways, run.SkipReason)) {
			byID[run.RunID], ids = run, append(ids, run.RunID)
		}
	}
	return byID, ids
}

// uncountSkips keeps a slot that an executor skipped from counting toward max_executions.
func (s *Store) uncountSkips(ctx context.Context, q *dbgen.Queries, runs []*FinishedRun) error {
	_, skipped := withStatus(runs, vocab.Skipped)
	if len(skipped) == 0 {
		return nil
	}
	tasks, err := q.UncountSlots(ctx, skipped)
	for _, row := range tasks {
		if !row.AtLimit {
			continue
		}
		task, err := s.lockState(ctx, q, []uuid.UUID{row.OwnerID}, row.ID)
		// A task that still may not go on, as when its limit was lowered, stays paused.
		if err == nil && task.resume(ctx) == nil {
			err = task.save(ctx)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// A lockedRun is a row of any of the queries that lock runs in order to end them.
type lockedRun interface {
	~struct {
		ID         uuid.UUID
		Generation int32
	}
}

// finishAll ends runs with one outcome, and returns their number. Its last argument is the error of the query that locked them.
func finishAll[Row lockedRun](ctx context.Context, s *Store, q *dbgen.Queries, outcome core.Outcome, rows []Row, err error) (int, error) {
	if err != nil {
		return 0, err
	}
	return len(rows), s.Finish(ctx, q, postgres.Map(rows, func(row Row) core.Completion {
		run := dbgen.LockLaneRow(row)
		return core.Completion{RunRef: core.RunRef{RunID: run.ID, Generation: run.Generation}, Outcome: outcome}
	}))
}

func cancelled(summary string) core.Outcome {
	return core.Outcome{Status: vocab.Cancelled, Summary: summary}
}

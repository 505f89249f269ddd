package chains

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A chainRun is what has followed from one root run, with the tasks as they are now.
type chainRun struct {
	policy.ChainRun
	root uuid.UUID
	// first is the latest run of the task that began it, which has the slot and the params.
	first dbgen.Run
	rows  []dbgen.ChainRunsRow
	tasks map[uuid.UUID]dbgen.ChainTasksRow
}

// lock keeps two runs that end together from each waiting for the other.
func lock(ctx context.Context, q *dbgen.Queries, root uuid.UUID) (*chainRun, error) {
	if err := q.LockChain(ctx, root); err != nil {
		return nil, err
	}
	return load(ctx, q, root)
}

func load(ctx context.Context, q *dbgen.Queries, root uuid.UUID) (*chainRun, error) {
	rows, err := q.ChainRuns(ctx, root)
	if err != nil || len(rows) == 0 {
		return nil, fault.First(err, fault.NotFound("run"))
	}
	first := rows[max(0, slices.IndexFunc(rows, func(r dbgen.ChainRunsRow) bool { return r.Run.TriggerSource != vocab.TriggerAfter }))].Run
	c := &chainRun{root: root, first: first, rows: rows}
	c.Start, c.Runs, c.Paused = first.TaskID, map[uuid.UUID]policy.StepRun{}, map[uuid.UUID]bool{}
	for _, row := range rows {
		run := row.Run
		c.Runs[run.TaskID] = policy.StepRun{Status: run.Status, SkipReason: postgres.Value(run.SkipReason), CancelRequested: run.CancelRequested, QueuedAt: run.QueuedAt}
	}
	if !first.DryRun {
		if c.Links, err = linksAround(ctx, q, c.Start); err != nil {
			return nil, err
		}
	}
	c.tasks, err = tasksOf(ctx, q, first.OwnerID, c.Links.From(c.Start))
	for id, task := range c.tasks {
		c.Paused[id] = task.Paused || task.Deleted
	}
	return c, err
}

func (c *chainRun) row(task uuid.UUID) (dbgen.ChainRunsRow, bool) {
	if i := slices.IndexFunc(c.rows, func(r dbgen.ChainRunsRow) bool { return r.Run.TaskID == task }); i >= 0 {
		return c.rows[i], true
	}
	return dbgen.ChainRunsRow{}, false
}

func (c *chainRun) finished() bool {
	return !slices.ContainsFunc(c.rows, func(r dbgen.ChainRunsRow) bool { return r.Run.FinishedAt == nil })
}

// start writes the rows of steps.
func (c *chainRun) start(ctx context.Context, q *dbgen.Queries, steps []policy.Step) (_ []scheduling.NewRun, err error) {
	if len(steps) == 0 {
		return nil, nil
	}
	var batch scheduling.Batch
	var quiet []uuid.UUID
	for _, step := range steps {
		runs, err := c.runsOf(ctx, q, step)
		if err != nil {
			return nil, err
		}
		if batch.Runs = append(batch.Runs, runs...); step.SkipReason == vocab.SkipUnchanged {
			quiet = append(quiet, runs[0].ID)
		}
	}
	if batch.Now, err = q.Now(ctx); err == nil {
		_, err = scheduling.Enqueue(ctx, q, batch)
	}
	if err != nil || len(quiet) == 0 {
		return batch.Runs, err
	}
	return batch.Runs, q.MergeQuietChecks(ctx, quiet)
}

func (c *chainRun) runsOf(ctx context.Context, q *dbgen.Queries, step policy.Step) (_ []scheduling.NewRun, err error) {
	task, slot := c.tasks[step.Task], postgres.Value(c.first.ScheduledFor)
	input := core.RunInput{Trigger: vocab.TriggerAfter, RootRunID: c.root, Params: core.Params{}}
	maps.Copy(input.Params, task.Rules.Defaults)
	maps.Copy(input.Params, core.ReadParams(c.first.Params.RawMessage))
	if task.ID == c.Start {
		input.Trigger = c.first.TriggerSource
		if input, err = scheduling.LoadInput(ctx, q, c.first.ID, input); err != nil {
			return nil, err
		}
	}
	entries := []policy.Entry{{Slots: int(c.first.SlotCount), SkipReason: step.SkipReason}}
	if step.SkipReason == "" {
		if entries, err = scheduling.Admit(ctx, q, task.ID, task.OwnerID, task.Rules); err != nil {
			return nil, err
		}
	}
	template := scheduling.Template{TaskID: task.ID, OwnerID: task.OwnerID, Revision: task.Revision, Route: task.Rules.Route, Input: input}
	if !slot.IsZero() {
		if template.PriorAttempts, err = scheduling.LastAttempt(ctx, q, task.ID, task.OwnerID, slot); err != nil {
			return nil, err
		}
		// The first attempt is kept for the task's own schedule, if that has the same slot.
		if own, err := task.Rules.Timetable(task.ID); err == nil && own.Next(slot.Add(-time.Nanosecond)).Equal(slot) {
			template.PriorAttempts = max(template.PriorAttempts, 1)
		}
	}
	for i := range entries {
		entries[i].Slot = slot
	}
	return template.Runs(entries...), nil
}

// advance starts the next steps in the chains of some runs, whose IDs runs maps to their tasks. It calls look with each chain first.
func advance(ctx context.Context, q *dbgen.Queries, runs map[uuid.UUID]uuid.UUID, look func(*chainRun)) error {
	links, err := linksAround(ctx, q, slices.Collect(maps.Values(runs))...)
	if err != nil || len(links) == 0 {
		return err
	}
	linked := links.Tasks()
	maps.DeleteFunc(runs, func(_, task uuid.UUID) bool { return !slices.Contains(linked, task) })
	roots, err := q.RootsOfRuns(ctx, slices.Collect(maps.Keys(runs)))
	if err != nil {
		return err
	}
	for _, root := range roots {
		c, err := lock(ctx, q, root)
		if err != nil {
			return err
		}
		look(c)
		if _, err := c.start(ctx, q, c.Next()); err != nil {
			return err
		}
	}
	return nil
}

func followSkips(ctx context.Context, q *dbgen.Queries, skips []scheduling.NewRun) error {
	runs := map[uuid.UUID]uuid.UUID{}
	for _, skip := range skips {
		runs[skip.ID] = skip.TaskID
	}
	return advance(ctx, q, runs, func(*chainRun) {})
}

func followEnds(ctx context.Context, q *dbgen.Queries, finished []*scheduling.FinishedRun) error {
	runs, failures := map[uuid.UUID]uuid.UUID{}, map[uuid.UUID]*scheduling.FinishedRun{}
	for _, run := range finished {
		if !run.Retried && !run.DryRun {
			if runs[run.RunID] = run.TaskID; run.Status == vocab.Failed {
				failures[run.RunID] = run
			}
		}
	}
	return advance(ctx, q, runs, func(c *chainRun) { c.ringOnce(failures) })
}

// ringOnce marks as reported each new failure but the chain's first.
func (c *chainRun) ringOnce(fresh map[uuid.UUID]*scheduling.FinishedRun) {
	var reported bool
	for task, run := range c.Current() {
		row, _ := c.row(task)
		reported = reported || run.Status == vocab.Failed && fresh[row.Run.ID] == nil
	}
	for _, row := range c.rows {
		if run := fresh[row.Run.ID]; run != nil {
			run.Reported, reported = reported, true
		}
	}
}

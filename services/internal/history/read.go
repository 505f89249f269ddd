package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	tasksPerSnapshot = 500
	// runsPerRead bounds the runs of several tasks that are read together, and maxAuditedRuns those of one.
	runsPerRead    = 20_000
	maxAuditedRuns = 1_000_000
)

// A Filter chooses the tasks and the window, [From, To), of an audit.
type Filter struct {
	// Who is nil for every user's tasks.
	Who            *core.Caller
	TaskID         *uuid.UUID
	ExcludeBuiltIn bool
	From, To       time.Time
}

// A TaskHistory is what is known of one task's slots, all as of Now.
type TaskHistory struct {
	TaskID uuid.UUID
	Name   string
	Now    time.Time
	// NextRunAt and PrunedThrough are zero where the task has none.
	NextRunAt, PrunedThrough time.Time
	Periods                  []Period
	// Rows are in the order of their slots.
	Rows []SlotRow
}

// A Period is a time for which a task was on the schedule. Its slots are those in (Began, Ended].
type Period struct {
	policy.Timing
	// Ended is zero while the task still is.
	Began, Ended time.Time
}

// A SlotRow is a run's row, as far as the audit is concerned.
type SlotRow struct {
	TaskID       uuid.UUID
	ID           uuid.UUID
	ScheduledFor time.Time
	SlotCount    int32
	Lane         string
	StartedAt    *time.Time
	FinishedAt   *time.Time
	Scope        string
	Parallel     bool
	// Planned is false for a retry or a backfill.
	Planned bool
	// SkipReason is empty for a run.
	SkipReason string
	// LastSlot is set if the row stands for several checks that found nothing changed.
	LastSlot *time.Time
	// Silent is set for a monitor's slot of which nothing was heard.
	Silent bool
}

// EachHistory calls visit for each task that the filter chooses, in no set order. Visit must be quick, and must not use the store.
func (s *Store) EachHistory(ctx context.Context, filter Filter, visit func(TaskHistory) error) error {
	choice := dbgen.TaskIDsToAuditParams{Since: filter.From, Everyone: filter.Who == nil, TaskID: filter.TaskID, ExcludeBuiltIn: filter.ExcludeBuiltIn}
	if filter.Who != nil {
		choice.Owners = filter.Who.Owners()
	}
	if filter.TaskID != nil {
		if owns, err := s.db.Queries.OwnsTask(ctx, *filter.TaskID, choice.Owners); err != nil || !owns {
			return fault.First(err, fault.NotFound("task"))
		}
	}
	chosen, err := s.db.Queries.TaskIDsToAudit(ctx, choice)
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(chosen, tasksPerSnapshot) {
		// One snapshot, so that neither a slot that fires nor retention falls between two reads.
		err := s.db.Snapshot(ctx, func(q *dbgen.Queries) error {
			tasks, err := q.TasksToAudit(ctx, ids, choice.Everyone, choice.Owners)
			if err != nil {
				return err
			}
			return visitHistories(ctx, q, filter, tasks, visit)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func visitHistories(ctx context.Context, q *dbgen.Queries, filter Filter, tasks []dbgen.TasksToAuditRow, visit func(TaskHistory) error) error {
	rows, err := q.PeriodsToAudit(ctx, postgres.Map(tasks, func(t dbgen.TasksToAuditRow) uuid.UUID { return t.ID }), filter.To, filter.From)
	if err != nil {
		return err
	}
	periods := map[uuid.UUID][]Period{}
	for _, s := range rows {
		periods[s.TaskID] = append(periods[s.TaskID], Period{s.Rules.Timing, s.BeganAt, postgres.Value(s.EndedAt)})
	}
	var runs [][]SlotRow
	for i, task := range tasks {
		if len(runs) == 0 {
			if runs, err = readRuns(ctx, q, filter, tasks[i:]); err != nil {
				return err
			}
		}
		// The run that was written ahead for a task's last slot has closed its period too soon.
		if last := len(periods[task.ID]) - 1; task.AheadFor != nil && last >= 0 && periods[task.ID][last].Ended.Equal(*task.AheadFor) {
			periods[task.ID][last].Ended = time.Time{}
		}
		err = visit(TaskHistory{
			TaskID: task.ID, Name: task.Name, Now: task.Now, NextRunAt: postgres.Value(cmp.Or(task.AheadFor, task.NextRunAt)), PrunedThrough: postgres.Value(task.PrunedThrough),
			Periods: periods[task.ID], Rows: runs[0],
		})
		if runs = runs[1:]; err != nil {
			return err
		}
	}
	return nil
}

// readRuns returns the runs of each of the first few tasks: of as many as have runsPerRead between them, and of one at least.
func readRuns(ctx context.Context, q *dbgen.Queries, filter Filter, tasks []dbgen.TasksToAuditRow) (runs [][]SlotRow, err error) {
	most := runsPerRead
	if len(tasks) == 1 {
		most = maxAuditedRuns
	}
	ids := postgres.Map(tasks, func(t dbgen.TasksToAuditRow) uuid.UUID { return t.ID })
	rows, err := q.RunsToAudit(ctx, dbgen.RunsToAuditParams{TaskIds: ids, Since: filter.From, Until: filter.To, Most: int32(most) + 1})
	if err != nil {
		return nil, err
	}
	if len(rows) > most {
		// The last task's runs may be cut short.
		switch ids = ids[:slices.Index(ids, rows[most].TaskID)]; {
		case len(tasks) == 1:
			return nil, fault.Invalid("from", "%q has more than %d runs in the window: narrow it", tasks[0].Name, maxAuditedRuns)
		case len(ids) == 0:
			return readRuns(ctx, q, filter, tasks[:1])
		}
	}
	byTask := map[uuid.UUID][]SlotRow{}
	for _, row := range rows {
		byTask[row.TaskID] = append(byTask[row.TaskID], SlotRow(row))
	}
	return postgres.Map(ids, func(id uuid.UUID) []SlotRow { return byTask[id] }), nil
}

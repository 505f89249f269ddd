package dispatch

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A dueTask is a task that this transaction has locked in order to fire it.
type dueTask struct {
	*dbgen.GetDueTasksRow
	Rules *policy.Rules
}

// dueTasks decodes equal rules only once. Tasks that are due together mostly have the same.
func dueTasks(ctx context.Context, q *dbgen.Queries, ids []uuid.UUID) ([]dueTask, error) {
	var rows []dbgen.GetDueTasksRow
	err := postgres.ReusingPlansIfMany(ctx, q, len(ids), func() (err error) { rows, err = q.GetDueTasks(ctx, ids); return err })
	tasks, decoded := make([]dueTask, len(rows)), map[string]*policy.Rules{}
	for i, row := range rows {
		if decoded[row.StoredRules] == nil {
			decoded[row.StoredRules] = &policy.Rules{}
			if err := json.Unmarshal([]byte(row.StoredRules), decoded[row.StoredRules]); err != nil {
				return nil, err
			}
		}
		tasks[i] = dueTask{&rows[i], decoded[row.StoredRules]}
	}
	return tasks, err
}

// due fails if the task's schedule can no longer be read.
func (t dueTask) due(loads map[string]policy.Load) (policy.Due, error) {
	table, err := t.Rules.Timetable(t.ID)
	return policy.Due{
		Rules: *t.Rules, Timetable: table, NextRunAt: postgres.Value(t.NextRunAt), Executions: int(t.ExecutionCount),
		OwnerEnabled: t.EffectivelyEnabled, BudgetSpentUntil: postgres.Value(t.ExhaustedUntil), Loads: loads,
		Skips: policy.SkipStreak{Since: postgres.Value(t.SkippedSince), Reported: postgres.Value(t.SkipsReportedAt)},
	}, err
}

package listing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	nextRunsShown   = 3
	recentRunsShown = 12
)

// A TaskFilter narrows a list of tasks. Zero fields match everything.
type TaskFilter struct {
	GroupID            *uuid.UUID
	Kind, Status, Text string
	ExcludeBuiltIn     bool
}

// GetTask returns one of the caller's tasks.
func (s *Store) GetTask(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Task, error) {
	return GetTask(ctx, s.db.Queries, who, id)
}

// GetTask returns one of the caller's tasks.
func GetTask(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) (*pb.Task, error) {
	row, err := q.GetTask(ctx, id, who.Owners())
	if err != nil {
		return nil, postgres.Found("task", err)
	}
	row.Task = withoutRunAhead(row.Task, row.AheadFor)
	task := TaskMessage(row.Task, row.TaskRevision)
	if table, err := row.TaskRevision.Rules.Timetable(id); err == nil && row.Task.NextRunAt != nil {
		task.Warnings = table.Schedule.Warnings(row.Task.NextRunAt.Add(-time.Second))
	} else if err == nil {
		task.Warnings = table.Schedule.Warnings(row.Task.UpdatedAt)
	}
	if task.GetOnlyIfChanged() && len(task.After) > 0 {
		task.Warnings = append(task.Warnings, "As a step it runs whenever its chain does, changed or not. To skip the whole chain, set only_if_changed on its first task.")
	}
	return task, errors.Join(passOverCalendars(ctx, q, catalog.Calendars{}, task, row.Task, row.TaskRevision.Rules), addLastRuns(ctx, q, task))
}

// GetTaskRevision returns the definition that one of the caller's tasks had, without its state. The task may be deleted.
func (s *Store) GetTaskRevision(ctx context.Context, who core.Caller, id uuid.UUID, revision int32) (*pb.Task, error) {
	row, err := s.db.Queries.GetTaskRevision(ctx, id, who.Owners(), revision)
	if err != nil {
		return nil, postgres.Found("revision of a task", err)
	}
	task := row.Spec
	task.Id, task.Revision, task.Kind, task.CronExpression, task.UpdatedAt = id.String(), revision, row.Kind, row.Rules.Cron, timestamppb.New(row.CreatedAt)
	return task, nil
}

// ListTasks returns a page of the caller's tasks.
func (s *Store) ListTasks(ctx context.Context, who core.Caller, filter TaskFilter, page postgres.PageRequest) ([]*pb.Task, *string, error) {
	rows, err := postgres.PerOwner(who, func(owner uuid.UUID) ([]dbgen.ListTasksRow, error) {
		return s.db.Queries.ListTasks(ctx, dbgen.ListTasksParams{
			OwnerID: owner, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch(), OnlyIds: who.Scope.Tasks,
			GroupID: filter.GroupID, Kind: filter.Kind, Status: filter.Status, Words: postgres.SearchPatterns(filter.Text), ExcludeBuiltIn: filter.ExcludeBuiltIn,
		})
	})
	if err != nil {
		return nil, nil, err
	}
	rows, next := postgres.CutBySize(page, rows,
		func(r dbgen.ListTasksRow) (time.Time, uuid.UUID) { return r.Task.CreatedAt, r.Task.ID },
		func(r dbgen.ListTasksRow) int { return proto.Size(r.TaskRevision.Spec) })
	var items []*pb.Task
	calendars := catalog.Calendars{}
	for _, row := range rows {
		task := TaskMessage(withoutRunAhead(row.Task, row.AheadFor), row.TaskRevision)
		if err := passOverCalendars(ctx, s.db.Queries, calendars, task, row.Task, row.TaskRevision.Rules); err != nil {
			return nil, nil, err
		}
		items = append(items, task)
	}
	return items, next, addLastRuns(ctx, s.db.Queries, items...)
}

func addLastRuns(ctx context.Context, q *dbgen.Queries, tasks ...*pb.Task) error {
	ids := postgres.Map(tasks, func(t *pb.Task) uuid.UUID { return uuid.MustParse(t.Id) })
	rows, err := q.LastRuns(ctx, ids)
	if err != nil {
		return err
	}
	recent, err := q.RecentStatuses(ctx, recentRunsShown, ids)
	if err != nil {
		return err
	}
	statuses := map[string][]string{}
	for _, row := range recent {
		statuses[row.ID.String()] = row.Statuses
	}
	last := map[string]*pb.Run{}
	for _, row := range rows {
		row.Run.Result.Valid = false
		if last[row.Run.TaskID.String()], err = RunMessage(row.Run, row.TaskName, row.Kind); err != nil {
			return err
		}
	}
	for _, task := range tasks {
		task.LastRun, task.RecentStatuses = last[task.Id], statuses[task.Id]
	}
	return nil
}

// TaskMessage returns a task's row and one of its revisions as the API has them.
func TaskMessage(t dbgen.Task, v dbgen.TaskRevision) *pb.Task {
	task := proto.CloneOf(v.Spec)
	task.Id, task.Kind, task.GroupId, task.DeclaredBy = t.ID.String(), v.Kind, postgres.IDText(t.GroupID), t.DeclaredBy
	task.CreatedAt, task.UpdatedAt = timestamppb.New(t.CreatedAt), timestamppb.New(t.UpdatedAt)
	task.CronExpression, task.NextRunAt, task.ExecutionCount = v.Rules.Cron, postgres.Timestamp(t.NextRunAt), t.ExecutionCount
	task.BudgetExhaustedUntil, task.HasTrigger, task.Revision = postgres.Timestamp(t.ExhaustedUntil), t.TriggerHash != nil, v.Revision
	task.Status, task.PauseReason, task.PausedUntil = vocab.TaskActive, t.PauseReason, postgres.Timestamp(t.PausedUntil)
	if t.PauseReason != nil {
		task.Status = vocab.TaskPaused
	}

	// A task whose schedule no longer parses can still be read, and so mended.
	rules := v.Rules
	if table, err := rules.Timetable(t.ID); err == nil {
		task.HumanReadableSchedule = describeSchedule(table.Schedule, len(task.After))
		if t.NextRunAt != nil {
			task.NextRuns = append(task.NextRuns, task.NextRunAt)
			for _, slot := range table.Upcoming(*t.NextRunAt, nextRunsShown-1) {
				if !rules.Exhausted(int(t.ExecutionCount) + len(task.NextRuns)) {
					task.NextRuns = append(task.NextRuns, timestamppb.New(slot))
				}
			}
		}
	}
	return task
}

// describeSchedule says when a task runs. Earlier is how many tasks it follows.
func describeSchedule(s *schedule.Schedule, earlier int) string {
	switch {
	case !s.IsManual() || earlier == 0:
		return s.Description()
	case earlier == 1:
		return "After another task"
	default:
		return fmt.Sprintf("After %d other tasks", earlier)
	}
}

// passOverCalendars leaves the slots that calendars skip out of a task's next runs. If the next mostSlots are all skipped, it changes nothing.
func passOverCalendars(ctx context.Context, q *dbgen.Queries, calendars catalog.Calendars, task *pb.Task, row dbgen.Task, rules policy.Rules) error {
	const mostSlots = 2000
	if len(rules.Calendars) == 0 || len(task.NextRuns) == 0 {
		return nil
	}
	table, err := rules.Timetable(row.ID)
	if err != nil {
		return err
	}
	set, err := calendars.Load(ctx, q, row.OwnerID, rules.Calendars)
	var next []*timestamppb.Timestamp
	for slot, n := task.NextRunAt.AsTime(), 0; !slot.IsZero() && n < mostSlots && len(next) < len(task.NextRuns); slot, n = table.Next(slot), n+1 {
		if !table.InCalendar(set, slot) {
			next = append(next, timestamppb.New(slot))
		}
	}
	if len(next) > 0 {
		task.NextRunAt, task.NextRuns = next[0], next
	}
	return err
}

// withoutRunAhead returns a task's row as it would be without its provisional run, if it has one for that slot.
func withoutRunAhead(task dbgen.Task, slot *time.Time) dbgen.Task {
	if slot != nil {
		task.NextRunAt, task.ExecutionCount = slot, task.ExecutionCount-1
	}
	return task
}

// Package overview sums up what needs an owner's attention.
package overview

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/calendar"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	overviewEntries = 50
	overviewResults = 10
	// attentionWindow lets a Monday morning show the weekend.
	attentionWindow = 72 * time.Hour
	timelineReach   = 24 * time.Hour
	timelinePeriod  = 20 * time.Minute
)

// A Store reads what an overview shows.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// An overview is one that is being filled in.
type overview struct {
	*pb.Overview
	q   *dbgen.Queries
	who core.Caller
	now time.Time
}

// Overview sums up the caller's tasks. Of the tasks that plugins declare, it shows an operator only those that fail.
func (s *Store) Overview(ctx context.Context, who core.Caller) (*pb.Overview, error) {
	now, err := s.db.Queries.Now(ctx)
	if err != nil {
		return nil, err
	}
	o := overview{Overview: &pb.Overview{Now: timestamppb.New(now)}, q: s.db.Queries, who: who, now: now}
	for _, add := range []func(context.Context) error{o.addFailing, o.addNotRun, o.addUndelivered, o.addResults, o.addTimeline, o.addSpend} {
		if err := add(ctx); err != nil {
			return nil, err
		}
	}
	return o.Overview, nil
}

func (o overview) addFailing(ctx context.Context) error {
	tasks, err := o.q.FailingTasks(ctx, o.who.Owners(), overviewEntries)
	if err != nil {
		return err
	}
	rows, err := o.q.LastFailures(ctx, postgres.Map(tasks, func(t dbgen.FailingTasksRow) uuid.UUID { return t.ID }))
	if err != nil {
		return err
	}
	failures := map[uuid.UUID]*pb.Run{}
	for _, row := range rows {
		row.Run.Result.Valid = false
		if failures[row.Run.TaskID], err = listing.RunMessage(row.Run, row.TaskName, row.Kind); err != nil {
			return err
		}
	}
	o.Failing = postgres.Map(tasks, func(t dbgen.FailingTasksRow) *pb.FailingTask {
		return &pb.FailingTask{TaskId: t.ID.String(), TaskName: t.Name, FailureStreak: t.FailureStreak, PauseReason: t.PauseReason, LastFailure: failures[t.ID]}
	})
	return nil
}

func (o overview) addNotRun(ctx context.Context) error {
	rows, err := o.q.SkippedSlots(ctx, o.who.OwnerID, o.now.Add(-attentionWindow), overviewEntries)
	o.NotRun = postgres.Map(rows, func(r dbgen.SkippedSlotsRow) *pb.SkippedSlots {
		return &pb.SkippedSlots{TaskId: r.ID.String(), TaskName: r.Name, SkipReason: r.Reason, SlotCount: r.Slots, LastAt: timestamppb.New(r.LastAt)}
	})
	return err
}

func (o overview) addUndelivered(ctx context.Context) error {
	rows, err := o.q.UndeliveredMessages(ctx, o.who.OwnerID, o.now.Add(-attentionWindow), overviewEntries)
	o.Undelivered = postgres.Map(rows, func(r dbgen.UndeliveredMessagesRow) *pb.UndeliveredMessages {
		return &pb.UndeliveredMessages{ChannelId: r.ID.String(), ChannelName: r.Name, Count: r.Messages, LastError: r.LastError, LastAt: timestamppb.New(r.LastAt)}
	})
	return err
}

func (o overview) addResults(ctx context.Context) error {
	rows, err := o.q.LatestResults(ctx, o.who.OwnerID, overviewResults)
	for _, row := range rows {
		row.Run.Result.Valid = false
		run, err := listing.RunMessage(row.Run, row.TaskName, row.Kind)
		if err != nil {
			return err
		}
		o.LatestResults = append(o.LatestResults, run)
	}
	return err
}

func (o overview) addTimeline(ctx context.Context) error {
	since, until := o.now.Add(-timelineReach), o.now.Add(timelineReach)
	tasks, err := o.q.TimelineTasks(ctx, dbgen.TimelineTasksParams{OwnerID: o.who.OwnerID, Since: since, Until: until, Most: overviewEntries})
	if err != nil {
		return err
	}
	rows, err := o.q.TimelineMarks(ctx, postgres.Map(tasks, func(t dbgen.TimelineTasksRow) uuid.UUID { return t.Task.ID }), since, timelinePeriod)
	past := map[uuid.UUID][]*pb.TimelineMark{}
	for _, row := range rows {
		past[row.TaskID] = append(past[row.TaskID], &pb.TimelineMark{At: timestamppb.New(row.At), Status: &row.Status, RunId: postgres.IDText(&row.RunID), RunCount: row.Runs})
	}
	calendars := catalog.Calendars{}
	for _, t := range tasks {
		excepted, err := calendars.Load(ctx, o.q, t.Task.OwnerID, t.Rules.Calendars)
		if err != nil {
			return err
		}
		marks := slices.Concat(past[t.Task.ID], comingMarks(t.Task, t.Rules, excepted, until))
		o.Timeline = append(o.Timeline, &pb.TimelineRow{TaskId: t.Task.ID.String(), TaskName: t.Name, Marks: marks})
	}
	return err
}

// comingMarks returns the first slot that is to run in each period before until.
func comingMarks(task dbgen.Task, rules policy.Rules, excepted calendar.Set, until time.Time) (marks []*pb.TimelineMark) {
	table, err := rules.Timetable(task.ID)
	if err != nil {
		return nil
	}
	// Walked bounds the slots that are taken one by one: toward a limit on runs, and through calendars.
	const walked = 2000
	left := rules.MaxExecutions - int(task.ExecutionCount)
	counted := rules.MaxExecutions > 0 && left <= walked
	var marked time.Time
	var skipped int
	for slot := postgres.Value(task.NextRunAt); !slot.IsZero() && slot.Before(until) && (!counted || left > 0); slot = table.Next(slot) {
		if table.InCalendar(excepted, slot) {
			if skipped++; skipped > walked {
				slot = endOf(slot, time.Minute)
			}
			continue
		}
		if slot.After(marked) {
			marks, marked = append(marks, &pb.TimelineMark{At: timestamppb.New(slot)}), endOf(slot, timelinePeriod)
		}
		if counted {
			left--
		} else {
			slot = marked
		}
	}
	return marks
}

func endOf(t time.Time, period time.Duration) time.Time {
	return t.Truncate(period).Add(period - time.Nanosecond)
}

func (o overview) addSpend(ctx context.Context) error {
	rows, err := o.q.SpendByTask(ctx, o.who.OwnerID, overviewEntries)
	o.Spend = postgres.Map(rows, func(r dbgen.SpendByTaskRow) *pb.TaskSpend {
		if r.ID == o.who.OwnerID {
			r.Name = "Your sessions"
			if o.who.InTeam() {
				r.Name = "The team's sessions"
			}
		}
		return &pb.TaskSpend{TaskId: core.VisibleTask(r.ID, o.who.OwnerID), TaskName: r.Name, WeekUsd: r.WeekUsd, MonthUsd: r.MonthUsd}
	})
	return err
}

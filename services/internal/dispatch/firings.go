package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// firings gathers what a batch of due tasks writes: rows for their slots, and the advance of their schedules.
type firings struct {
	scheduling.Batch
	advance dbgen.AdvanceTasksParams
	ended   []uuid.UUID
	endedAt []time.Time
	paused  []uuid.UUID
	notRun  events.NotRun
}

// add takes the firing of a task that is due delay after each of its slots.
func (f *firings) add(task dueTask, bulk bool, firing policy.Firing, delay time.Duration) {
	template := scheduling.Template{
		TaskID: task.ID, OwnerID: task.OwnerID, Revision: task.Revision, Route: task.Rules.Route, Bulk: bulk,
		Input: core.RunInput{Trigger: vocab.TriggerScheduled, Params: task.Rules.Defaults},
	}
	f.Runs = append(f.Runs, template.Runs(firing.Entries...)...)
	var dueAt time.Time
	if firing.Next.IsZero() {
		// The slots up to here have their rows, and there will be no more until someone acts.
		f.ended, f.endedAt = append(f.ended, task.ID), append(f.endedAt, f.Now.Add(-delay))
		if firing.PauseReason != "" {
			f.paused = append(f.paused, task.ID)
		}
	} else {
		dueAt = firing.Next.Add(delay)
	}
	a := &f.advance
	a.Ids = append(a.Ids, task.ID)
	a.NextRunAts = append(a.NextRunAts, firing.Next)
	a.DueAts = append(a.DueAts, dueAt)
	a.Fired = append(a.Fired, int32(firing.Fired))
	a.PauseReasons = append(a.PauseReasons, firing.PauseReason)
	a.SkippedSinces = append(a.SkippedSinces, firing.Skips.Since)
	a.SkipsReportedAts = append(a.SkipsReportedAts, firing.Skips.Reported)
	f.notRun.Add(task.ID, firing.NotRun...)
}

// write returns the runs that can be claimed at f.Now.
func (f *firings) write(ctx context.Context, q *dbgen.Queries) ([]core.QueuedRun, error) {
	ready, err := scheduling.Enqueue(ctx, q, f.Batch)
	if err == nil && len(f.ended) > 0 {
		err = q.ClosePeriods(ctx, f.ended, f.endedAt)
	}
	if err != nil {
		return nil, err
	}
	advance := func() error { return q.AdvanceTasks(ctx, f.advance) }
	return ready, errors.Join(f.notRun.Write(ctx, q), postgres.ReusingPlansIfMany(ctx, q, len(f.advance.Ids), advance), changes.RecordPauses(ctx, q, f.paused))
}

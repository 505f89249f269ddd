package store

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// RunNow queues a manual run, or answers with the one that already waits. For an
// all_node task it does so on each node.
func (s *Store) RunNow(ctx context.Context, who Caller, id uuid.UUID, key string) (*pb.RunTaskNowResponse, error) {
	return txValue(ctx, s, func(q *dbgen.Queries) (*pb.RunTaskNowResponse, error) {
		task, err := lockTask(ctx, q, who.owners(), id)
		if err != nil {
			return nil, err
		}
		runs, err := task.runNow(ctx, who, key)
		if err != nil {
			return nil, err
		}
		first, err := getRun(ctx, q, who, runs[0])
		return &pb.RunTaskNowResponse{RunId: first.GetId(), Status: first.GetStatus(), RunIds: mapped(runs, uuid.UUID.String)}, err
	})
}

func (t *lockedTask) runNow(ctx context.Context, who Caller, key string) ([]uuid.UUID, error) {
	if err := t.checkRunnable(ctx); err != nil {
		return nil, err
	}
	nodes, err := openNodes(ctx, t.q)
	if err != nil {
		return nil, err
	}
	waiting, err := t.q.WaitingManualRuns(ctx, t.ID)
	if err != nil {
		return nil, err
	}
	unfinished, err := unfinishedRuns(ctx, t.q, t.ID)
	if err != nil {
		return nil, err
	}
	waitingLanes, newest := map[string]bool{}, map[string]uuid.UUID{}
	for _, run := range waiting {
		waitingLanes[run.Lane], newest[run.Lane] = true, run.ID
	}
	rows := newRunRows(t.now)
	rows.add(t.origin(vocab.TriggerManual), policy.RunNow(t.rules, nodes, unfinished[t.ID], waitingLanes)...)
	for i, lane := range rows.Lanes {
		newest[lane] = rows.Ids[i]
	}

	places, _ := t.rules.Places(nodes)
	answer := mapped(places, func(place policy.Place) uuid.UUID { return newest[place.Lane] })
	if first, err := remember(ctx, t.q, who, "run "+t.ID.String(), key, nil, answer...); err != nil || !slices.Equal(first, answer) {
		return first, err
	}
	return answer, rows.insert(ctx, t.q)
}

// Backfill queues a run for each slot in [from, to) that has not run, to go in order.
func (s *Store) Backfill(ctx context.Context, who Caller, id uuid.UUID, from, to time.Time) (*pb.BackfillTaskResponse, error) {
	return txValue(ctx, s, func(q *dbgen.Queries) (*pb.BackfillTaskResponse, error) {
		task, err := lockTask(ctx, q, who.owners(), id)
		if err != nil {
			return nil, err
		}
		slots, err := task.pastSlots(from, to)
		if err != nil {
			return nil, err
		}
		return task.backfill(ctx, slots)
	})
}

func (t *lockedTask) pastSlots(from, to time.Time) ([]time.Time, error) {
	if to.After(t.now) {
		return nil, fault.Invalid("to", "is in the future")
	}
	if t.PrunedThrough != nil && !from.After(*t.PrunedThrough) {
		return nil, fault.Invalid("from", "must be after %s: retention has deleted earlier runs, so a slot that ran could be repeated",
			t.PrunedThrough.UTC().Format(time.RFC3339))
	}
	// Slots from next_run_at on are the dispatcher's to account for.
	if t.NextRunAt != nil && t.NextRunAt.Before(to) {
		to = *t.NextRunAt
	}
	table, err := t.rules.Timetable(t.ID)
	if err != nil {
		return nil, taskspec.ScheduleFault(err)
	}
	slots := table.Between(from, to, policy.MaxCatchUp+1)
	if len(slots) > policy.MaxCatchUp {
		return nil, fault.Invalid("from", "the range has more than %d slots: backfill it in parts", policy.MaxCatchUp)
	}
	return slots, nil
}

func (t *lockedTask) backfill(ctx context.Context, slots []time.Time) (*pb.BackfillTaskResponse, error) {
	if err := t.checkRunnable(ctx); err != nil {
		return nil, err
	}
	nodes, err := openNodes(ctx, t.q)
	if err != nil {
		return nil, err
	}
	unfinished, err := unfinishedRuns(ctx, t.q, t.ID)
	if err != nil {
		return nil, err
	}
	history, err := t.q.SlotHistory(ctx, t.ID, slots)
	if err != nil {
		return nil, err
	}
	past := map[int64]dbgen.SlotHistoryRow{}
	for _, row := range history {
		past[row.Slot.Unix()] = row
	}

	answer, rows := &pb.BackfillTaskResponse{}, newRunRows(t.now)
	places, _ := t.rules.Places(nodes)
	for _, slot := range slots {
		if past[slot.Unix()].Ran {
			answer.AlreadyRan++
			continue
		}
		answer.Queued++
		from := t.origin(vocab.TriggerBackfill)
		from.priorAttempts = past[slot.Unix()].LastAttempt
		for _, place := range places {
			if unfinished[t.ID][place.Lane] >= policy.MaxCatchUp {
				return nil, fault.Conflict("%d runs of the task are already waiting: let them finish first", policy.MaxCatchUp)
			}
			rows.add(from, policy.Entry{Slot: slot, Slots: 1, Place: place, Held: true})
		}
	}
	return answer, rows.insert(ctx, t.q)
}

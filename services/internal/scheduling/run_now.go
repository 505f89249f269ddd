package scheduling

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/idempotency"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

var errMonitor = fault.Conflict("the task is a monitor: its job runs elsewhere, and Belfry cannot start it")

// Requested is the answer to a request for a run. An all_node task has a run for each node.
type Requested struct {
	RunIDs []uuid.UUID
	// Status is that of the first.
	Status string
}

// RunNow queues a run that someone has asked for, or answers with the one that already waits, as its kind of trigger says.
// A repeat of an idempotency key is answered with the first run, whatever has become of the task since.
func (s *Store) RunNow(ctx context.Context, who core.Caller, id uuid.UUID, input core.RunInput, key string) (Requested, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (Requested, error) {
		task, err := s.lockTask(ctx, q, who.Owners(), id)
		if err != nil {
			return Requested{}, err
		}
		runs, err := task.request(ctx, who, input, key)
		if err != nil {
			return Requested{}, err
		}
		first, err := listing.GetRun(ctx, q, who, runs[0])
		return Requested{runs, first.GetStatus()}, err
	})
}

func (t *lockedTask) request(ctx context.Context, who core.Caller, input core.RunInput, key string) ([]uuid.UUID, error) {
	kind := core.Trigger(input.Trigger)
	places, loads, err := placesOf(ctx, t.q, t.ID, t.rules)
	if err == nil {
		input.Params, err = taskspec.RunParams(t.saved.Spec, input.Params)
	}
	if err != nil {
		return nil, err
	}
	waiting := map[string]uuid.UUID{}
	if kind.WhenBusy == core.Merge {
		rows, err := t.q.UnstartedRuns(ctx, dbgen.UnstartedRunsParams{TaskID: t.ID, TriggerSource: kind.Name, DryRun: input.DryRun, Params: input.Params.JSON()})
		if err != nil {
			return nil, err
		}
		for _, run := range rows {
			waiting[run.Lane] = run.ID
		}
	}
	if input.DryRun {
		// The loads leave dry runs out, so only the release of held runs can keep their number within bounds.
		kind.WhenBusy = core.Queue
	}
	var runs []NewRun
	answer := postgres.Map(places, func(place policy.Place) uuid.UUID {
		entry := t.rules.Admit(kind.WhenBusy, place, loads[place.Lane])
		if earlier, merges := waiting[place.Lane]; merges && entry.Held {
			return earlier
		}
		runs = append(runs, t.template(input).Runs(entry)...)
		return runs[len(runs)-1].ID
	})
	scope, check := "run ", t.checkRunnable
	if kind.HasBody {
		scope, check = "trigger ", func(ctx context.Context) error { return t.checkTriggerLimits(ctx, loads) }
	} else if input.DryRun {
		scope = "dry run "
	}
	if first, err := idempotency.Remember(ctx, t.q, who, scope+t.ID.String(), key, wrapperspb.Bytes(slices.Concat(input.Body, []byte(input.Params.JSON()))), answer...); err != nil || !slices.Equal(first, answer) {
		return first, err
	}
	if err := check(ctx); err != nil {
		return nil, err
	}
	return answer, t.enqueueRequested(ctx, runs)
}

// enqueueRequested writes runs that say who asked for them.
func (t *lockedTask) enqueueRequested(ctx context.Context, runs []NewRun) error {
	if err := t.enqueue(ctx, runs); err != nil {
		return err
	}
	return changes.StartedRuns(ctx, t.q, postgres.Map(runs, func(run NewRun) uuid.UUID { return run.ID })...)
}

// placesOf returns where a run of a task would happen now, and the load of each lane.
func placesOf(ctx context.Context, q *dbgen.Queries, task uuid.UUID, rules policy.Rules) ([]policy.Place, map[string]policy.Load, error) {
	nodes, err := OpenNodes(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	places, _ := rules.Places(nodes)
	loads, err := LaneLoads(ctx, q, 0, task)
	return places, loads[task], err
}

// Backfilled counts the slots of a backfill.
type Backfilled struct{ Queued, AlreadyRan int32 }

// Backfill queues a run for each slot in [from, to) that has not run, to go in order.
func (s *Store) Backfill(ctx context.Context, who core.Caller, id uuid.UUID, from, to time.Time, params core.Params) (*Backfilled, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*Backfilled, error) {
		task, err := s.lockTask(ctx, q, who.Owners(), id)
		if err != nil {
			return nil, err
		}
		slots, err := task.pastSlots(ctx, from, to)
		if err != nil {
			return nil, err
		}
		if params, err = taskspec.RunParams(task.saved.Spec, params); err != nil {
			return nil, err
		}
		return task.backfill(ctx, slots, params)
	})
}

func (t *lockedTask) pastSlots(ctx context.Context, from, to time.Time) ([]time.Time, error) {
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
	return t.outsideCalendars(ctx, slots, table.Schedule.Location())
}

func (t *lockedTask) backfill(ctx context.Context, slots []time.Time, params core.Params) (*Backfilled, error) {
	if err := t.checkRunnable(ctx); err != nil {
		return nil, err
	}
	places, loads, err := placesOf(ctx, t.q, t.ID, t.rules)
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

	var runs []NewRun
	answer, template := &Backfilled{}, t.template(core.RunInput{Trigger: vocab.TriggerBackfill, Params: params})
	for _, slot := range slots {
		if past[slot.Unix()].Ran {
			answer.AlreadyRan++
			continue
		}
		answer.Queued++
		template.PriorAttempts = past[slot.Unix()].LastAttempt
		for _, place := range places {
			if loads[place.Lane].Unfinished >= policy.MaxCatchUp {
				return nil, fault.Conflict("%d runs of the task are already waiting: let them finish first", policy.MaxCatchUp)
			}
			entry := t.rules.Admit(core.Trigger(vocab.TriggerBackfill).WhenBusy, place, loads[place.Lane])
			entry.Slot = slot
			runs = append(runs, template.Runs(entry)...)
		}
	}
	return answer, t.enqueueRequested(ctx, runs)
}

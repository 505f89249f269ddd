package store

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// The runs of a herd are written shortly before their slot, as drafts, so that
// firing them costs one write for each plan and none for each run. A draft changes
// nothing that anyone can see: answers leave it out, and whatever bears on its slot withdraws it first.

// planLife is how late a plan may still be fired.
const planLife = 5 * time.Second

// Herds returns the herds that are in sight, the soonest first.
func (s *Store) Herds(ctx context.Context) ([]policy.Herd, error) {
	rows, err := s.q.Herds(ctx, policy.LongestLead, policy.SmallestHerd)
	return mapped(rows, func(r dbgen.HerdsRow) policy.Herd {
		return policy.Herd{DueAt: r.DueAt, In: r.DueAt.Sub(r.Now), Tasks: int(r.Tasks)}
	}), err
}

// DraftHerd writes the drafts of a herd, batch tasks to a transaction, until it is due. FireDue takes whatever it leaves.
func (s *Store) DraftHerd(ctx context.Context, herd policy.Herd, batch int) error {
	due := time.Now().Add(herd.In)
	tasks, err := s.q.TasksToDraft(ctx, herd.DueAt, policy.LargestHerd)
	if err != nil || len(tasks) < policy.SmallestHerd {
		return err
	}
	crowded := crowds(mapped(tasks, func(t dbgen.TasksToDraftRow) member { return member{t.TenantID, t.OwnerID} }))
	for ids := range slices.Chunk(mapped(tasks, func(t dbgen.TasksToDraftRow) uuid.UUID { return t.ID }), batch) {
		if time.Now().After(due) {
			break
		}
		if err := s.tx(ctx, func(q *dbgen.Queries) error { return draft(ctx, q, herd, ids, crowded) }); err != nil {
			return err
		}
	}
	return nil
}

func draft(ctx context.Context, q *dbgen.Queries, herd policy.Herd, ids []uuid.UUID, crowded map[uuid.UUID]bool) error {
	if err := q.ShareDrafting(ctx); err != nil {
		return err
	}
	ids, err := q.LockTasksToDraft(ctx, ids, herd.DueAt)
	if err != nil || len(ids) == 0 {
		return err
	}
	if ids, err = q.StillDraftable(ctx, ids); err != nil {
		return err
	}
	tasks, err := q.GetDueTasks(ctx, ids)
	if err != nil {
		return err
	}

	type queue struct {
		route   string
		crowded bool
	}
	plans := map[queue]*dbgen.InsertPlanParams{}
	drafts := newFirings(herd.DueAt, min(shortestRepublish+herd.Drain(), longestRepublish))
	for _, task := range tasks {
		due, err := dueTask(task, nil, nil)
		if err != nil {
			continue // FireDue tells the owner.
		}
		firing := policy.Fire(due, nil, herd.DueAt)
		if !firing.Plain(due) {
			continue
		}
		from := scheduled(task, crowded[task.OwnerID])
		to := queue{from.route, from.crowded}
		plan := plans[to]
		if plan == nil {
			plan = &dbgen.InsertPlanParams{ID: newID(), DueAt: herd.DueAt, ExpiresAt: herd.DueAt.Add(planLife), Route: to.route, Crowded: to.crowded}
			plans[to] = plan
		}
		from.plan = plan.ID
		drafts.add(from, firing, due.Timetable.Delay)
	}
	for _, offer := range drafts.rows.offers {
		plan := plans[queue{offer.Route, offer.Crowded}]
		plan.RunIds = append(plan.RunIds, offer.RunID)
	}
	for _, plan := range plans {
		if err := q.InsertPlan(ctx, *plan); err != nil {
			return err
		}
	}
	return inTurn(
		func() error { return drafts.rows.write(ctx, q) },
		func() error { return drafts.advanceTasks(ctx, q) },
		func() error { return signal(ctx, q, ScheduleChanged) },
	)
}

// FirePlans turns the drafts of up to batch plans that are due into runs. As with FireDue, the caller publishes them.
func (s *Store) FirePlans(ctx context.Context, batch int32) (offers []Offer, err error) {
	plans, err := s.q.FirePlans(ctx, batch)
	for _, plan := range plans {
		for _, id := range plan.RunIds {
			offers = append(offers, Offer{Ticket: Ticket{RunID: id, Generation: 1}, Route: plan.Route, Crowded: plan.Crowded})
		}
	}
	return offers, err
}

// expirePlans expires every plan, including those that are being written.
func expirePlans(ctx context.Context, q *dbgen.Queries) error {
	return inTurn(
		func() error { return q.StopDrafting(ctx) },
		func() error { return q.ExpirePlans(ctx) },
		func() error { return signal(ctx, q, PlansExpired) },
	)
}

// DropExpiredPlans gives the slots of up to batch expired plans back to FireDue, and returns how many plans are gone.
func (s *Store) DropExpiredPlans(ctx context.Context, batch int32) (dropped int64, err error) {
	plans, err := s.q.ExpiredPlans(ctx, batch)
	if err != nil {
		return 0, err
	}
	for _, plan := range plans {
		gone, err := txValue(ctx, s, func(q *dbgen.Queries) (int64, error) { return dropPlan(ctx, q, plan) })
		if err != nil {
			return dropped, err
		}
		dropped += gone
	}
	return dropped, nil
}

// dropPlan leaves the plan for another time if someone else holds one of its tasks.
func dropPlan(ctx context.Context, q *dbgen.Queries, plan dbgen.ExpiredPlansRow) (int64, error) {
	tasks, err := q.LockTasksOfDrafts(ctx, plan.RunIds)
	if err != nil {
		return 0, err
	}
	if err := q.WithdrawDrafts(ctx, tasks); err != nil {
		return 0, err
	}
	if err := signal(ctx, q, ScheduleChanged); err != nil {
		return 0, err
	}
	return q.DeleteEmptyPlan(ctx, plan.ID, plan.RunIds)
}

// undrafted returns a task's row as it would be without its draft, if it has one for that slot.
func undrafted(task dbgen.Task, slot *time.Time) dbgen.Task {
	if slot != nil {
		task.NextRunAt, task.ExecutionCount = slot, task.ExecutionCount-1
	}
	return task
}

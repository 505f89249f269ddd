package catalog

import (
	"context"
	"slices"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A Removal is of something that tasks may use.
type Removal struct {
	// Kind is secret, calendar, group, channel, integration or plugin, and Key is the name or ID by which tasks refer to it.
	Kind, Key string
	Force     bool
}

// Check refuses a removal that tasks would notice, unless it is forced. It names only the caller's own tasks.
func (r Removal) Check(ctx context.Context, q *dbgen.Queries, who core.Caller) error {
	if r.Force {
		return nil
	}
	rows, err := q.TasksUsing(ctx, dbgen.TasksUsingParams{Kind: r.Kind, Key: r.Key, OwnerID: who.OwnerID, TenantID: who.TenantID})
	if err != nil {
		return err
	}
	var own []fault.Task
	for _, row := range rows {
		if row.OwnerID == who.OwnerID && len(own) < fault.MaxTasksNamed {
			own = append(own, fault.Task{ID: row.ID.String(), Name: row.Name})
		}
	}
	return fault.InUse(r.Kind, own, len(rows)-len(own))
}

// Added returns the references that an edit brings in.
func Added(now, before []string) []string {
	return slices.DeleteFunc(slices.Clone(now), func(ref string) bool { return slices.Contains(before, ref) })
}

// CheckTask refuses a task that refers to what its owner cannot use. What it
// referred to before may have been removed since, and that must not keep it from being edited.
func CheckTask(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, task, before *pb.Task) error {
	if err := checkHandler(ctx, q, owner, task.Handler, before.Handler); err != nil {
		return err
	}
	if err := checkSecrets(ctx, q, owner, task, before); err != nil {
		return err
	}
	if err := checkInputs(ctx, q, owner, task.Inputs, before.Inputs); err != nil {
		return err
	}
	if err := requireCalendars(ctx, q, owner, Added(task.ExceptCalendars, before.ExceptCalendars)); err != nil {
		return err
	}
	if secret := task.Trigger.GetSecret(); secret != "" && secret != before.Trigger.GetSecret() {
		if err := requireSecrets(ctx, q, owner, "trigger.secret", []string{secret}); err != nil {
			return err
		}
	}
	return CheckAgent(ctx, q, owner, task, before)
}

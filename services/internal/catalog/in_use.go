package catalog

import (
	"context"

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

package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// declare saves a plugin's handlers, and makes its declared tasks what it now says. The caller holds the plugin's row.
func declare(ctx context.Context, q *dbgen.Queries, spec pluginspec.Spec) error {
	for _, handler := range spec.Handlers {
		row := dbgen.UpsertHandlerParams{Ref: spec.Ref(handler.Name), Plugin: spec.Name, Description: handler.Description, OperatorsOnly: handler.OperatorsOnly}
		if row.ParamsSchema.Valid = handler.ParamsSchema != nil; row.ParamsSchema.Valid {
			var err error
			if row.ParamsSchema.RawMessage, err = encodeJSON.Marshal(handler.ParamsSchema); err != nil {
				return err
			}
		}
		if err := q.UpsertHandler(ctx, row); err != nil {
			return err
		}
	}
	if err := q.RefreshHandlers(ctx); err != nil {
		return err
	}

	wanted := map[uuid.UUID]taskspec.Spec{}
	for _, task := range spec.TaskSpecs {
		wanted[uuid.NewSHA1(systemUser, []byte(spec.Name+":"+task.Task.Name))] = task
	}
	existing, err := q.DeclaredTasks(ctx, spec.Name)
	if err != nil {
		return err
	}
	for _, row := range existing {
		if task, still := wanted[row.ID]; still {
			err = redeclare(ctx, q, row, task)
		} else if !row.Deleted {
			err = undeclare(ctx, q, row.ID)
		}
		if err != nil {
			return err
		}
		delete(wanted, row.ID)
	}
	for id, task := range wanted {
		if _, err := insertTask(ctx, q, dbgen.InsertTaskParams{ID: id, TenantID: firstTenant, OwnerID: systemUser, DeclaredBy: &spec.Name}, task); err != nil {
			return err
		}
	}
	return nil
}

// redeclare leaves the task's status alone, since that is for people to set.
func redeclare(ctx context.Context, q *dbgen.Queries, row dbgen.DeclaredTasksRow, spec taskspec.Spec) error {
	if row.Deleted {
		if err := q.UndeleteTask(ctx, row.ID); err != nil {
			return err
		}
	}
	task, err := lockTask(ctx, q, []uuid.UUID{systemUser}, row.ID)
	if err != nil || !row.Deleted && !task.changes(spec) {
		return err
	}
	if err := task.revise(ctx, spec); err != nil {
		return err
	}
	if err := task.start(ctx); err != nil {
		return err
	}
	if err := task.followPlugin(ctx); err != nil {
		return err
	}
	return task.save(ctx)
}

func undeclare(ctx context.Context, q *dbgen.Queries, id uuid.UUID) error {
	task, err := lockTask(ctx, q, []uuid.UUID{systemUser}, id)
	if err != nil {
		return err
	}
	return task.delete(ctx)
}

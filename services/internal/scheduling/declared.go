package scheduling

import (
	"context"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// DeclarePlugin records a plugin that is built into an executor, with its handlers and tasks.
func (s *Store) DeclarePlugin(ctx context.Context, kind string, spec pluginspec.Spec) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := catalog.DeclarePlugin(ctx, q, kind, spec); err != nil {
			return err
		}
		return s.declareTasks(ctx, q, spec)
	})
}

// PluginLoaded makes an install's handlers and tasks the plugin's, if this is the first executor to load it.
func (s *Store) PluginLoaded(ctx context.Context, install catalog.Install, spec pluginspec.Spec) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if first, err := catalog.MarkLoaded(ctx, q, install, spec); err != nil || !first {
			return err
		}
		return s.declareTasks(ctx, q, spec)
	})
}

// declareTasks makes a plugin's declared tasks what it now says. The caller holds the plugin's row.
func (s *Store) declareTasks(ctx context.Context, q *dbgen.Queries, spec pluginspec.Spec) error {
	wanted := map[uuid.UUID]taskspec.Spec{}
	for _, task := range spec.TaskSpecs {
		wanted[uuid.NewSHA1(core.SystemUser, []byte(spec.Name+":"+task.Task.Name))] = task
	}
	return s.declare(ctx, q, spec.Name, wanted, func(id uuid.UUID) bool { return id != core.HeartbeatTask })
}

// declare creates or updates a plugin's wanted tasks. Of its others, it deletes those that the caller manages.
func (s *Store) declare(ctx context.Context, q *dbgen.Queries, plugin string, wanted map[uuid.UUID]taskspec.Spec, manages func(uuid.UUID) bool) error {
	existing, err := q.DeclaredTasks(ctx, plugin)
	if err != nil {
		return err
	}
	for _, row := range existing {
		if task, still := wanted[row.ID]; still {
			err = s.redeclare(ctx, q, row, task)
		} else if !row.Deleted && manages(row.ID) {
			err = s.undeclare(ctx, q, row.ID)
		}
		if err != nil {
			return err
		}
		delete(wanted, row.ID)
	}
	for id, task := range wanted {
		if _, err := s.insertTask(ctx, q, dbgen.InsertTaskParams{ID: id, TenantID: core.FirstTenant, OwnerID: core.SystemUser, DeclaredBy: &plugin}, task); err != nil {
			return err
		}
	}
	return nil
}

// DeclareHeartbeat makes [core.HeartbeatTask] what spec says, or removes it if spec is nil.
func (s *Store) DeclareHeartbeat(ctx context.Context, spec *taskspec.Spec) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		wanted := map[uuid.UUID]taskspec.Spec{}
		if spec != nil {
			wanted[core.HeartbeatTask] = *spec
		}
		return s.declare(ctx, q, pluginspec.Host, wanted, func(id uuid.UUID) bool { return id == core.HeartbeatTask })
	})
}

// redeclare leaves the task's status alone, since that is for people to set.
func (s *Store) redeclare(ctx context.Context, q *dbgen.Queries, row dbgen.DeclaredTasksRow, spec taskspec.Spec) error {
	if row.Deleted {
		if err := q.UndeleteTask(ctx, row.ID); err != nil {
			return err
		}
	}
	task, err := s.lockTask(ctx, q, []uuid.UUID{core.SystemUser}, row.ID)
	if err != nil || !row.Deleted && !task.changes(spec) {
		return err
	}
	if row.Deleted {
		task.verb = vocab.WasRestored
	}
	if err := task.revise(ctx, spec); err != nil {
		return err
	}
	if err := task.start(ctx, task.now); err != nil {
		return err
	}
	if err := task.followPlugin(ctx); err != nil {
		return err
	}
	return task.save(ctx)
}

func (s *Store) undeclare(ctx context.Context, q *dbgen.Queries, id uuid.UUID) error {
	task, err := s.lockState(ctx, q, []uuid.UUID{core.SystemUser}, id)
	if err != nil {
		return err
	}
	return task.delete(ctx)
}

package scheduling

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// A Change creates a task if it has no ID, deletes one if it has no Define, and otherwise replaces one.
type Change struct {
	ID uuid.UUID
	// NewID, if set, is the ID of the task that is created.
	NewID uuid.UUID
	// Define returns what the task is to be, given what is saved, if anything. It must not use the store.
	Define func(saved *pb.Task) (taskspec.Spec, error)
	// Group, if set, names the task's group, which is made if it is missing.
	Group string
}

var errDryRun = errors.New("a dry run is rolled back")

// ApplyTasks makes all of the changes or none. A dry run makes them too, so that it meets every refusal, and then rolls back.
func (s *Store) ApplyTasks(ctx context.Context, who core.Caller, changes []Change, dryRun bool) ([]*pb.TaskChangeResult, error) {
	results := make([]*pb.TaskChangeResult, len(changes))
	err := s.db.Tx(ctx, func(q *dbgen.Queries) (err error) {
		a := applier{store: s, q: q, who: who, groups: map[string]uuid.UUID{}}
		for i, change := range changes {
			if results[i], err = a.apply(ctx, change); err != nil {
				return fault.InItem("changes", i, err)
			}
			if dryRun && change.ID == uuid.Nil {
				results[i].Id = ""
			}
		}
		if who.InTeam() {
			if err := a.refuseTwins(ctx); err != nil {
				return err
			}
		}
		if a.added > 0 {
			err = checkTaskQuota(ctx, q, who.TenantID, 0)
		}
		if err == nil && dryRun {
			return errDryRun
		}
		return err
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return nil, err
	}
	return results, nil
}

type applier struct {
	store  *Store
	q      *dbgen.Queries
	who    core.Caller
	groups map[string]uuid.UUID
	// added is how many more tasks there are than before.
	added   int
	created []uuid.UUID
}

// refuseTwins keeps two members who apply the same files at the same moment from each creating the tasks.
func (a *applier) refuseTwins(ctx context.Context) error {
	if len(a.created) == 0 {
		return nil
	}
	if err := a.q.LockChain(ctx, a.who.OwnerID); err != nil {
		return err
	}
	twins, err := a.q.FindTwins(ctx, a.created, a.who.OwnerID)
	if len(twins) > 0 {
		return fault.Conflict("the team already has the task “%s”, which someone may just have added: apply again", twins[0])
	}
	return err
}

func (a *applier) apply(ctx context.Context, change Change) (*pb.TaskChangeResult, error) {
	if change.ID == uuid.Nil {
		return a.create(ctx, change)
	}
	result := &pb.TaskChangeResult{Id: change.ID.String()}
	task, err := a.store.lockTask(ctx, a.q, a.who.Owners(), change.ID)
	if err != nil {
		return nil, err
	}
	if change.Define != nil {
		return result, task.edit(ctx, func(saved *pb.Task) (taskspec.Spec, error) { return a.define(ctx, change, saved) })
	}
	held, err := a.q.TaskHoldings(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	result.Loss = &pb.TaskLoss{Runs: held.Runs, MemoryFiles: held.MemoryFiles, Grants: held.Grants, Trigger: task.TriggerHash != nil}
	a.added--
	return result, task.deleteByHand(ctx)
}

// create takes a task whose schedule is over, because a file outlives the one-off tasks in it.
func (a *applier) create(ctx context.Context, change Change) (*pb.TaskChangeResult, error) {
	spec, err := a.define(ctx, change, nil)
	if err == nil {
		err = taskspec.CheckNew(spec.Rules.Timing)
	}
	if err != nil {
		return nil, err
	}
	task, err := a.store.insertTask(ctx, a.q, dbgen.InsertTaskParams{ID: cmp.Or(change.NewID, postgres.NewID()), TenantID: a.who.TenantID, OwnerID: a.who.OwnerID}, spec)
	if err != nil {
		return nil, err
	}
	a.added, a.created = a.added+1, append(a.created, task.ID)
	return &pb.TaskChangeResult{Id: task.ID.String(), NoSlotsLeft: hasSlots(task.rules.Timing, task.ID, task.now) != nil}, nil
}

func (a *applier) define(ctx context.Context, change Change, saved *pb.Task) (taskspec.Spec, error) {
	spec, err := change.Define(saved)
	if err != nil || change.Group == "" {
		return spec, err
	}
	id, known := a.groups[change.Group]
	if !known {
		id, err = catalog.EnsureGroup(ctx, a.q, a.who.OwnerID, change.Group)
		a.groups[change.Group] = id
	}
	spec.GroupID = &id
	return spec, err
}

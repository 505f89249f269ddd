// Package chains keeps which tasks follow which, and starts each step in the transaction that ends the runs before it.
package chains

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

// A Store reads and controls the runs of chains.
type Store struct {
	db   *postgres.DB
	runs *scheduling.Store
}

// New returns a store on db, which cancels through runs.
func New(db *postgres.DB, runs *scheduling.Store) *Store { return &Store{db, runs} }

// Hooks returns this package's part in the transactions of tasks and runs. It must come
// before those that report a failure, or that merge the rows of quiet checks.
func Hooks() scheduling.Hooks {
	return scheduling.Hooks{TaskSaved: relink, TaskDeleted: unlink, Skipped: followSkips, AfterFinish: followEnds}
}

// Get returns the chain that one of the caller's runs is part of.
func (s *Store) Get(ctx context.Context, who core.Caller, run uuid.UUID) (*pb.Chain, error) {
	c, err := find(ctx, s.db.Queries, who, run)
	if err != nil {
		return nil, err
	}
	return c.message()
}

// Cancel cancels each unfinished run of a chain. A run that is cancelled starts no step, but
// one that ends meanwhile may, so it looks again until none is left.
func (s *Store) Cancel(ctx context.Context, who core.Caller, run uuid.UUID) (*pb.Chain, error) {
	for {
		c, err := find(ctx, s.db.Queries, who, run)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(c.rows, func(r dbgen.ChainRunsRow) bool { return r.Run.FinishedAt == nil && !r.Run.CancelRequested })
		if i < 0 {
			return c.message()
		}
		if _, err := s.runs.CancelRun(ctx, who, c.rows[i].Run.ID); err != nil && !fault.Is(err, codes.FailedPrecondition) {
			return nil, err
		}
	}
}

// Rerun gives the first steps that failed or were cancelled another run. The steps after them follow as usual.
func (s *Store) Rerun(ctx context.Context, who core.Caller, run uuid.UUID) (*pb.Chain, error) {
	err := s.db.Tx(ctx, func(q *dbgen.Queries) error {
		c, err := find(ctx, q, who, run)
		if err == nil {
			c, err = lock(ctx, q, c.root)
		}
		if err != nil {
			return err
		}
		failures := c.FirstFailures()
		switch {
		case !c.finished():
			return fault.Conflict("the chain has not ended yet")
		case len(c.Current()) == 0:
			return fault.Conflict("retention has deleted the run that began the chain")
		case c.first.DryRun:
			return fault.Conflict("a dry run has no chain: start another")
		case len(failures) == 0:
			return fault.Conflict("no step has failed or been cancelled, or retention has deleted the runs before it")
		}
		for _, id := range failures {
			if task := c.tasks[id]; task.Deleted || task.ID != id {
				return fault.Conflict("the task that failed has been deleted")
			} else if task.Rules.Route == policy.RouteMonitor {
				return fault.Conflict("“%s” is a monitor, whose work Belfry cannot run: run that job again, and its ping will start the chain", task.Name)
			}
		}
		runs, err := c.start(ctx, q, postgres.Map(failures, func(task uuid.UUID) policy.Step { return policy.Step{Task: task} }))
		if err != nil {
			return err
		}
		return changes.StartedRuns(ctx, q, postgres.Map(runs, func(run scheduling.NewRun) uuid.UUID { return run.ID })...)
	})
	if err != nil {
		return nil, err
	}
	return s.Get(ctx, who, run)
}

func find(ctx context.Context, q *dbgen.Queries, who core.Caller, run uuid.UUID) (*chainRun, error) {
	row, err := q.GetRun(ctx, run, who.Owners())
	if err != nil {
		return nil, postgres.Found("run", err)
	}
	return load(ctx, q, *cmp.Or(row.Run.RootRunID, &row.Run.ID))
}

func (c *chainRun) message() (*pb.Chain, error) {
	chain, current := &pb.Chain{RootRunId: c.root.String(), Finished: c.finished()}, c.Current()
	for _, task := range c.Links.From(c.Start) {
		step := &pb.ChainStep{TaskId: task.String(), TaskName: c.tasks[task].Name, After: map[string]string{}}
		for earlier, condition := range c.Links[task] {
			if task != c.Start {
				step.After[earlier.String()] = condition
			}
		}
		row, has := c.row(task)
		if _, stands := current[task]; has && (stands || chain.Finished) {
			var err error
			if step.Run, err = listing.RunMessage(row.Run, row.TaskName, row.Kind); err != nil {
				return nil, err
			}
			step.TaskName, step.Run.Result = row.TaskName, nil
		} else if chain.Finished {
			continue // It was linked later.
		}
		chain.Steps = append(chain.Steps, step)
	}
	return chain, nil
}

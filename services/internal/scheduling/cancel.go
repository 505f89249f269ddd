package scheduling

import (
	"context"
	"errors"
	"strconv"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// CancelRun ends a run that waits, or asks the executor of a running one to stop it.
func (s *Store) CancelRun(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Run, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Run, error) {
		run, err := q.LockRun(ctx, id, who.Owners())
		switch {
		case err != nil:
			return nil, postgres.Found("run", err)
		case run.Status == vocab.Cancelled || run.Status == vocab.Running && run.CancelRequested:
			return listing.GetRun(ctx, q, who, id)
		case vocab.Finished(run.Status):
			return nil, fault.Conflict("the run has already ended as %s", run.Status)
		case run.Status == vocab.Running:
			err = errors.Join(q.RequestCancel(ctx, id), postgres.Signal(ctx, q, postgres.CancelRequested))
		default:
			completion := core.Completion{RunRef: core.RunRef{RunID: id, Generation: run.Generation}, Outcome: cancelled("")}
			err = errors.Join(q.RequestCancel(ctx, id), s.Finish(ctx, q, []core.Completion{completion}))
		}
		if err != nil {
			return nil, err
		}
		shown, err := listing.GetRun(ctx, q, who, id)
		if err != nil {
			return nil, err
		}
		return shown, changes.Record(ctx, q, changes.Change{
			Kind: vocab.OfRun, Verb: vocab.WasCancelled, ID: shown.Id, Name: shown.TaskName, Task: run.TaskID, Readers: changes.Readers{run.OwnerID},
		})
	})
}

// CancelWaitingRuns ends a task's runs that are queued or wait for an approval, and returns their number.
func (s *Store) CancelWaitingRuns(ctx context.Context, who core.Caller, id uuid.UUID) (int, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (int, error) {
		task, err := s.lockState(ctx, q, who.Owners(), id)
		if err != nil {
			return 0, err
		}
		runs, err := task.cancelWaiting(ctx, "It was cancelled with all of the task's waiting runs.")
		if err != nil || runs == 0 {
			return 0, err
		}
		change := changes.About(task.state(), vocab.OfRun, vocab.WasCancelled)
		change.Fields = []*pb.FieldChange{changes.Field("waiting_runs", strconv.Itoa(runs), "0")}
		return runs, changes.Record(ctx, q, change)
	})
}

func (t *lockedTask) cancelWaiting(ctx context.Context, why string) (int, error) {
	waiting, err := t.q.LockWaitingRuns(ctx, t.ID)
	return finishAll(ctx, t.store, t.q, cancelled(why), waiting, err)
}

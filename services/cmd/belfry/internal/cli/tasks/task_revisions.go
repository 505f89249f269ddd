package tasks

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/record"
)

type taskRollback struct {
	console.TaskArg
	Revision int32 `arg:"" help:"The revision to go back to, as task history shows it."`
}

func (c *taskRollback) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	task, err := r.Tasks.RollbackTask(ctx, &pb.RollbackTaskRequest{Id: id, Revision: c.Revision})
	if err != nil {
		return err
	}
	return printSaved(r, "Rolled back", task)
}

type taskRestore struct{ console.TaskArg }

func (c *taskRestore) Run(ctx context.Context, r *console.Remote) error {
	id, err := record.DeletedTaskID(ctx, r, c.Task)
	if err != nil {
		return err
	}
	task, err := r.Tasks.RestoreTask(ctx, &pb.RestoreTaskRequest{Id: id})
	if err != nil {
		return err
	}
	return printSaved(r, "Restored", task)
}

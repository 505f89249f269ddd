package cli

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type taskTrigger struct {
	TaskArg
	Remove bool `help:"End the task's trigger instead."`
}

func (c *taskTrigger) Run(ctx context.Context, r *remote) error {
	id, err := r.taskID(ctx, c.Task)
	if err != nil {
		return err
	}
	if c.Remove {
		answer, err := r.Tasks.DeleteTrigger(ctx, &pb.DeleteTriggerRequest{Id: id})
		if err != nil {
			return err
		}
		return r.confirm(answer, "The task has no trigger now.")
	}
	trigger, err := r.Tasks.CreateTrigger(ctx, &pb.CreateTriggerRequest{Id: id})
	if err != nil {
		return err
	}
	r.notef("A POST to this path, on Belfry's HTTP address, starts a run. It is shown once, and any earlier one has stopped working.")
	return r.confirm(trigger, "%s", trigger.Path)
}

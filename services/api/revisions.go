package api

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

func (s *taskService) RollbackTask(ctx context.Context, req *pb.RollbackTaskRequest) (*pb.Task, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	if req.Revision < 1 {
		return nil, fault.Invalid("revision", "must be the number of the revision to go back to")
	}
	earlier, err := s.store.Listing.GetTaskRevision(ctx, who, id, req.Revision)
	if err != nil {
		return nil, err
	}
	settings, err := s.store.Accounts.Settings(ctx)
	if err != nil {
		return nil, err
	}
	task, err := s.store.Scheduling.RollbackTask(ctx, who, id, func(saved *pb.Task) (taskspec.Spec, error) {
		earlier.GroupId = saved.GroupId
		return s.checkEdit(who, settings, saved, earlier, req.GetExpectedRevision())
	})
	return s.withPingPath(ctx, task, err)
}

func (s *taskService) RestoreTask(ctx context.Context, req *pb.RestoreTaskRequest) (*pb.Task, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	settings, err := s.store.Accounts.Settings(ctx)
	if err := fault.First(err, s.store.Ownership.GuardRestore(ctx, who, id)); err != nil {
		return nil, err
	}
	return s.store.Scheduling.RestoreTask(ctx, who, id, func(task *pb.Task) error {
		return fault.First(authorizeNewWork(who), authorizeShell(who, settings, task))
	})
}

package api

import (
	"context"

	"google.golang.org/grpc/codes"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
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
	channelGone, err := s.namesGoneChannel(ctx, who, earlier)
	if err != nil {
		return nil, err
	}
	task, err := s.store.Scheduling.RollbackTask(ctx, who, id, func(saved *pb.Task) (taskspec.Spec, error) {
		if earlier.GroupId = saved.GroupId; channelGone {
			earlier.Notify.ChannelIds = saved.Notify.GetChannelIds()
		}
		spec, err := s.checkEdit(who, settings, saved, earlier, req.GetExpectedRevision())
		if err != nil {
			return spec, err
		}
		return spec.Continuing(earlier, earlier.CronExpression), nil
	})
	if err == nil && channelGone {
		task.Warnings = append(task.Warnings, "That revision names a channel that is removed or another owner's, so the task keeps the channels that it had.")
	}
	return s.withPingPath(ctx, task, err)
}

func (s *taskService) RestoreTask(ctx context.Context, req *pb.RestoreTaskRequest) (*pb.Task, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	settings, err := s.store.Accounts.Settings(ctx)
	if err := fault.First(err, s.store.Ownership.GuardRestore(ctx, who, id)); err != nil {
		return nil, err
	}
	task, err := s.store.Scheduling.RestoreTask(ctx, who, id, func(task *pb.Task) error {
		return fault.First(authorizeNewWork(who), authorizeShell(who, settings, task))
	})
	if err != nil {
		return nil, err
	}
	channelGone, err := s.namesGoneChannel(ctx, who, task)
	if channelGone {
		task.Warnings = append(task.Warnings, "A channel that it reported to is gone: choose its channels again.")
	}
	return task, err
}

// namesGoneChannel reports whether a task names a channel that its owner does not have.
func (s *taskService) namesGoneChannel(ctx context.Context, who core.Caller, task *pb.Task) (bool, error) {
	for _, id := range task.Notify.GetChannelIds() {
		if _, err := s.store.Notify.GetChannel(ctx, who, rpc.ID(id)); fault.Is(err, codes.NotFound) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

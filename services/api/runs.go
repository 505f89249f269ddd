package api

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type runService struct{ store *stores.Stores }

func (s *runService) ListRuns(ctx context.Context, req *pb.ListRunsRequest) (*pb.ListRunsResponse, error) {
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	group, filterErr := checkFilter(req.GroupId, &req.Kind, req.Q)
	err := fault.First(pageErr, filterErr,
		fault.OneOf("status", &req.Status, "",
			vocab.Queued, vocab.Running, vocab.AwaitingApproval, vocab.Succeeded, vocab.Failed, vocab.Skipped, vocab.Cancelled),
		fault.OneOf("trigger_source", &req.TriggerSource, "", core.TriggerNames()...),
	)
	if err != nil {
		return nil, err
	}
	filter := listing.RunFilter{
		TaskID: rpc.OptionalID(req.TaskId), RootRunID: rpc.OptionalID(req.RootRunId), GroupID: group,
		Status: req.Status, Trigger: req.TriggerSource, Kind: req.Kind, Text: req.Q, ExcludeBuiltIn: req.ExcludeBuiltIn, Since: req.Since.AsTime(),
	}
	items, next, err := s.store.Listing.ListRuns(ctx, rpc.Caller(ctx), filter, page)
	if err == nil {
		err = s.store.Notify.AddFailedDeliveries(ctx, items...)
	}
	return &pb.ListRunsResponse{Items: items, NextCursor: next}, err
}

func (s *runService) ListTaskRuns(ctx context.Context, req *pb.ListTaskRunsRequest) (*pb.ListRunsResponse, error) {
	if req.TaskId == "" {
		return nil, fault.NotFound("task")
	}
	return s.ListRuns(ctx, &pb.ListRunsRequest{TaskId: req.TaskId, Limit: req.Limit, Cursor: req.Cursor, Status: req.Status, Since: req.Since})
}

func (s *runService) GetRun(ctx context.Context, req *pb.GetRunRequest) (*pb.Run, error) {
	run, err := s.store.Listing.GetRun(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
	if err != nil {
		return nil, err
	}
	return run, s.store.Notify.AddFailedDeliveries(ctx, run)
}

func (s *runService) GetRunLog(ctx context.Context, req *pb.GetRunLogRequest) (*pb.RunLog, error) {
	return s.store.Sessions.RunLog(ctx, rpc.Caller(ctx), rpc.ID(req.Id), req.Limit, req.Cursor)
}

func (s *runService) CancelRun(ctx context.Context, req *pb.CancelRunRequest) (*pb.Run, error) {
	return s.store.Scheduling.CancelRun(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *runService) CancelWaitingRuns(ctx context.Context, req *pb.CancelWaitingRunsRequest) (*pb.CancelWaitingRunsResponse, error) {
	cancelled, err := s.store.Scheduling.CancelWaitingRuns(ctx, rpc.Caller(ctx), rpc.ID(req.TaskId))
	return &pb.CancelWaitingRunsResponse{Cancelled: int32(cancelled)}, err
}

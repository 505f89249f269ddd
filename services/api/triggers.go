package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api/internal/gateway"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *taskService) CreateTrigger(ctx context.Context, req *pb.CreateTriggerRequest) (*pb.Trigger, error) {
	who := rpc.Caller(ctx)
	id, err := s.startable(ctx, who, req.Id)
	if err := fault.First(err, permitNewWork(who)); err != nil {
		return nil, err
	}
	secret, err := s.store.CreateTrigger(ctx, who, id)
	return &pb.Trigger{Path: gateway.TriggerPath + secret}, err
}

func (s *taskService) DeleteTrigger(ctx context.Context, req *pb.DeleteTriggerRequest) (*emptypb.Empty, error) {
	id, err := rpc.ID("task", req.Id)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.store.DeleteTrigger(ctx, rpc.Caller(ctx), id)
}

package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type groupService struct{ store *stores.Stores }

func (s *groupService) CreateGroup(ctx context.Context, req *pb.CreateGroupRequest) (*pb.Group, error) {
	if err := fault.Name("name", &req.Name); err != nil {
		return nil, err
	}
	return s.store.Catalog.CreateGroup(ctx, rpc.Caller(ctx), req.Name)
}

func (s *groupService) ListGroups(ctx context.Context, req *pb.ListGroupsRequest) (*pb.ListGroupsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Catalog.ListGroups(ctx, rpc.Caller(ctx), page)
	return &pb.ListGroupsResponse{Items: items, NextCursor: next}, err
}

func (s *groupService) RenameGroup(ctx context.Context, req *pb.RenameGroupRequest) (*pb.Group, error) {
	if err := fault.Name("name", &req.Name); err != nil {
		return nil, err
	}
	return s.store.Catalog.RenameGroup(ctx, rpc.Caller(ctx), rpc.ID(req.Id), req.Name)
}

func (s *groupService) DeleteGroup(ctx context.Context, req *pb.DeleteGroupRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Catalog.DeleteGroup(ctx, rpc.Caller(ctx), rpc.ID(req.Id), forced(req.Force))
}

package api

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *adminService) DeactivateUser(ctx context.Context, req *pb.DeactivateUserRequest) (*pb.Deactivation, error) {
	user, err := rpc.ID("user", req.Id)
	if err != nil {
		return nil, err
	}
	var team *uuid.UUID
	if req.TransferToTeamId != "" {
		id, err := rpc.ID("team", req.TransferToTeamId)
		if err != nil {
			return nil, err
		}
		team = &id
	}
	return s.store.Leaving.Deactivate(ctx, rpc.Caller(ctx), user, team, req.DryRun)
}

func (s *adminService) ReactivateUser(ctx context.Context, req *pb.ReactivateUserRequest) (*pb.User, error) {
	user, err := rpc.ID("user", req.Id)
	if err != nil {
		return nil, err
	}
	return s.store.Leaving.Reactivate(ctx, rpc.Caller(ctx), user)
}

package api

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/leaving"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *adminService) DeactivateUser(ctx context.Context, req *pb.DeactivateUserRequest) (*pb.Deactivation, error) {
	user, err := rpc.ID("user", req.Id)
	if err != nil {
		return nil, err
	}
	opts := leaving.Options{KeepIssuedTokens: req.KeepIssuedTokens, DryRun: req.DryRun}
	if req.TransferToTeamId != "" {
		id, err := rpc.ID("team", req.TransferToTeamId)
		if err != nil {
			return nil, err
		}
		opts.Team = &id
	}
	return s.store.Leaving.Deactivate(ctx, rpc.Caller(ctx), user, opts)
}

func (s *adminService) ReactivateUser(ctx context.Context, req *pb.ReactivateUserRequest) (*pb.User, error) {
	user, err := rpc.ID("user", req.Id)
	if err != nil {
		return nil, err
	}
	return s.store.Leaving.Reactivate(ctx, rpc.Caller(ctx), user)
}

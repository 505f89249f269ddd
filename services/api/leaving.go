package api

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/leaving"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *adminService) DeactivateUser(ctx context.Context, req *pb.DeactivateUserRequest) (*pb.Deactivation, error) {
	opts := leaving.Options{Team: rpc.OptionalID(req.TransferToTeamId), KeepIssuedTokens: req.KeepIssuedTokens, DryRun: req.DryRun}
	return s.store.Leaving.Deactivate(ctx, rpc.Caller(ctx), rpc.ID(req.Id), opts)
}

func (s *adminService) ReactivateUser(ctx context.Context, req *pb.ReactivateUserRequest) (*pb.User, error) {
	return s.store.Leaving.Reactivate(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

package api

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *runService) GetChain(ctx context.Context, req *pb.GetChainRequest) (*pb.Chain, error) {
	return s.store.Chains.Get(ctx, rpc.Caller(ctx), rpc.ID(req.RunId))
}

func (s *runService) CancelChain(ctx context.Context, req *pb.CancelChainRequest) (*pb.Chain, error) {
	return s.store.Chains.Cancel(ctx, rpc.Caller(ctx), rpc.ID(req.RunId))
}

// RerunChain leaves it to the executor to refuse a command that its owner may no longer run, as for any step.
func (s *runService) RerunChain(ctx context.Context, req *pb.RerunChainRequest) (*pb.Chain, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.RunId)
	if err := authorizeNewWork(who); err != nil {
		return nil, err
	}
	return s.store.Chains.Rerun(ctx, who, id)
}

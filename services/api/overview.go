package api

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type overviewService struct{ store *stores.Stores }

func (s *overviewService) GetOverview(ctx context.Context, _ *pb.GetOverviewRequest) (*pb.Overview, error) {
	return s.store.Overview.Overview(ctx, rpc.Caller(ctx))
}

package dispatcher

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type service struct{ *sweeper }

func (s service) GetStatus(ctx context.Context, _ *pb.GetStatusRequest) (*pb.GetStatusResponse, error) {
	depths, err := s.store.Dispatch.Depths(ctx)
	status := &pb.GetStatusResponse{QueuedRuns: int32(depths.Ready + depths.Held), RunningRuns: int32(depths.Running), PendingEvents: int32(depths.Events)}
	if !depths.NextDue.IsZero() {
		status.NextRunAt = timestamppb.New(depths.NextDue)
	}
	return status, err
}

func (s service) Sweep(ctx context.Context, _ *pb.SweepRequest) (*pb.SweepResponse, error) {
	failed, _, err := s.sweep(ctx)
	return &pb.SweepResponse{FailedRuns: int32(failed)}, err
}

package executor

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type service struct{ *executor }

func (s service) ListActiveRuns(context.Context, *pb.ListActiveRunsRequest) (*pb.ListActiveRunsResponse, error) {
	jobs := s.jobs.list()
	slices.SortFunc(jobs, func(a, b *job) int { return a.StartedAt.Compare(b.StartedAt) })
	list := &pb.ListActiveRunsResponse{NodeId: s.node, Draining: s.intake.Err() != nil}
	for _, job := range jobs {
		list.Runs = append(list.Runs, &pb.ActiveRun{RunId: job.RunID.String(), TaskId: job.TaskID.String(), StartedAt: timestamppb.New(job.StartedAt)})
	}
	return list, nil
}

func (s service) Drain(context.Context, *pb.DrainRequest) (*pb.DrainResponse, error) {
	s.drain()
	return &pb.DrainResponse{ActiveRuns: int32(s.jobs.unfinished())}, nil
}

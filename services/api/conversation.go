package api

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

func (s *sessionService) CreateSession(ctx context.Context, req *pb.CreateSessionRequest) (*pb.Session, error) {
	who := rpc.Caller(ctx)
	if budget := req.Budget; budget != nil && cmp.Or(budget.DailyUsd, budget.MonthlyUsd) != nil {
		return nil, fault.Invalid("budget", "a session has limits for each turn only, not by day or month")
	}
	spec, err := taskspec.ForTurn(&pb.Task{
		Timezone: cmp.Or(req.Timezone, s.defaultZone), Model: req.Model, AgentId: req.AgentId, ToolPolicy: req.ToolPolicy, Budget: req.Budget,
		AllowedHosts: req.AllowedHosts, Integrations: req.Integrations,
	})
	name := cmp.Or(req.Name, text.Summary(req.Content))
	nameErr := fault.Name("name", &name)
	if nameErr != nil && req.Name == "" {
		name, nameErr = "New session", nil
	}
	if err := fault.First(authorizeNewWork(who), nameErr, err); err != nil {
		return nil, err
	}
	if req.Content != "" {
		if err := fault.Required("content", req.Content, taskspec.MaxPromptBytes); err != nil {
			return nil, err
		}
	}
	return s.store.Sessions.CreateSession(ctx, who, name, spec, req.Content, req.IdempotencyKey)
}

func (s *sessionService) DeleteSession(ctx context.Context, req *pb.DeleteSessionRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Sessions.DeleteSession(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *sessionService) SendMessage(ctx context.Context, req *pb.SendMessageRequest) (*pb.SendMessageResponse, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.SessionId)
	if err := fault.First(authorizeNewWork(who), fault.Required("content", req.Content, taskspec.MaxPromptBytes)); err != nil {
		return nil, err
	}
	if err := s.store.Ownership.GuardFollowUp(ctx, who, id); err != nil {
		return nil, err
	}
	sent, err := s.store.Sessions.SendMessage(ctx, who, id, req.Content, req.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	return &pb.SendMessageResponse{RunId: sent.RunID.String(), Seq: sent.Seq}, nil
}

func (s *sessionService) ListFiles(ctx context.Context, req *pb.ListFilesRequest) (*pb.ListFilesResponse, error) {
	items, err := s.store.Sessions.ListFiles(ctx, rpc.Caller(ctx), rpc.ID(req.SessionId))
	return &pb.ListFilesResponse{Items: items}, err
}

func (s *sessionService) GetFile(ctx context.Context, req *pb.GetFileRequest) (*pb.File, error) {
	return s.store.Sessions.GetFile(ctx, rpc.Caller(ctx), rpc.ID(req.SessionId), req.Path)
}

package api

import (
	"cmp"
	"context"
	"strconv"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

const (
	anyOrigin           = "ALL"
	transcriptPageBytes = 2 << 20
)

type sessionService struct {
	store       *stores.Stores
	watchers    *watchers
	defaultZone string
}

func (s *sessionService) ListSessions(ctx context.Context, req *pb.ListSessionsRequest) (*pb.ListSessionsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	originErr := fault.OneOf("origin", &req.Origin, vocab.OriginInteractive, vocab.OriginInteractive, vocab.OriginScheduled, anyOrigin)
	if err := fault.First(err, originErr); err != nil {
		return nil, err
	}
	if req.Origin == anyOrigin {
		req.Origin = ""
	}
	items, next, err := s.store.Sessions.ListSessions(ctx, rpc.Caller(ctx), req.Origin, page)
	return &pb.ListSessionsResponse{Items: items, NextCursor: next}, err
}

func (s *sessionService) GetSession(ctx context.Context, req *pb.GetSessionRequest) (*pb.Session, error) {
	return s.store.Sessions.GetSession(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *sessionService) ListMessages(ctx context.Context, req *pb.ListMessagesRequest) (*pb.ListMessagesResponse, error) {
	id := rpc.ID(req.SessionId)
	// This checks that the session is the caller's, which Messages does not.
	if _, err := s.store.Sessions.GetSession(ctx, rpc.Caller(ctx), id); err != nil {
		return nil, err
	}
	after, err := strconv.ParseUint(cmp.Or(req.Cursor, "0"), 10, 31)
	if err != nil {
		return nil, fault.Invalid("cursor", "must be a next_cursor or a message's seq")
	}
	messages, more, err := s.store.Sessions.Messages(ctx, id, int32(after), transcriptPageBytes)
	if err != nil {
		return nil, err
	}
	list := &pb.ListMessagesResponse{Messages: messages}
	if more {
		list.NextCursor = new(strconv.Itoa(int(messages[len(messages)-1].Seq)))
	}
	return list, nil
}

func (s *sessionService) GetScheduledRunContext(ctx context.Context, req *pb.GetScheduledRunContextRequest) (*pb.ScheduledRunContext, error) {
	run, err := s.store.Sessions.SessionRun(ctx, rpc.Caller(ctx), rpc.ID(req.SessionId))
	if err != nil {
		return nil, err
	}
	return &pb.ScheduledRunContext{
		RunId: run.Id, TaskId: run.TaskId, TaskName: run.TaskName, Status: run.Status, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt,
	}, nil
}

package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

const maxReasonBytes, maxPatternBytes = 2000, 200

type approvalService struct{ store *stores.Stores }

func (s *approvalService) ListApprovals(ctx context.Context, req *pb.ListApprovalsRequest) (*pb.ListApprovalsResponse, error) {
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	session, sessionErr := rpc.FilterID("session_id", req.SessionId)
	grant, grantErr := rpc.FilterID("grant_id", req.GrantId)
	if err := fault.First(pageErr, sessionErr, grantErr, fault.OneOf("status", &req.Status, vocab.Pending, vocab.Pending, "ALL")); err != nil {
		return nil, err
	}
	items, next, err := s.store.Sessions.ListApprovals(ctx, rpc.Caller(ctx), sessions.ApprovalFilter{Pending: req.Status == vocab.Pending, SessionID: session, GrantID: grant}, page)
	return &pb.ListApprovalsResponse{Items: items, NextCursor: next}, err
}

func (s *approvalService) GetApproval(ctx context.Context, req *pb.GetApprovalRequest) (*pb.Approval, error) {
	return s.store.Sessions.GetApproval(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *approvalService) DecideApproval(ctx context.Context, req *pb.DecideApprovalRequest) (*pb.Approval, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	err := fault.First(authorizeNewWork(who),
		fault.OneOf("decision", &req.Decision, "", vocab.Approved, vocab.Rejected), fault.MaxBytes("reason", req.Reason, maxReasonBytes),
		fault.MaxBytes("pattern", req.Pattern, maxPatternBytes))
	switch {
	case err != nil:
		return nil, err
	case req.Decision == "":
		return nil, fault.Invalid("decision", "must be APPROVED or REJECTED")
	case req.Always && req.Decision == vocab.Rejected:
		return nil, fault.Invalid("always", "goes with APPROVED only: to refuse for good, set the target to DENY in the task's tool_policy")
	case req.Reason != "" && req.Decision == vocab.Approved:
		return nil, fault.Invalid("reason", "goes with REJECTED only: an approval allows the call as it is, and can set no condition")
	case req.Pattern != "" && !req.Always:
		return nil, fault.Invalid("pattern", "goes with always only")
	}
	return s.store.Sessions.Decide(ctx, who, id, sessions.Decision{Verdict: req.Decision, Always: req.Always, Pattern: req.Pattern, Reason: req.Reason})
}

func (s *approvalService) ListGrants(ctx context.Context, req *pb.ListGrantsRequest) (*pb.ListGrantsResponse, error) {
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	task, taskErr := rpc.FilterID("task_id", req.TaskId)
	if err := fault.First(pageErr, taskErr); err != nil {
		return nil, err
	}
	items, next, err := s.store.Sessions.ListGrants(ctx, rpc.Caller(ctx), task, page)
	return &pb.ListGrantsResponse{Items: items, NextCursor: next}, err
}

func (s *approvalService) RevokeGrant(ctx context.Context, req *pb.RevokeGrantRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Sessions.RevokeGrant(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

package teams

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/ownership"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type ownershipService struct{ store *stores.Stores }

// NewOwnership returns the service of who owns which task.
func NewOwnership(store *stores.Stores) pb.OwnershipServiceServer {
	return &ownershipService{store: store}
}

func (s *ownershipService) TransferTask(ctx context.Context, req *pb.TransferTaskRequest) (*pb.Transfer, error) {
	who := rpc.Caller(ctx)
	var err error
	transfer := ownership.Transfer{
		Tenant: who.TenantID, From: who.OwnerID, Tasks: []uuid.UUID{rpc.ID(req.Id)}, WithChains: req.WithChain, Force: req.Force, DryRun: req.DryRun,
	}
	switch {
	case !who.Enabled && !who.Admin:
		// The task would otherwise run again under its new owner.
		err = fault.Forbidden("Belfry is switched off for the task's owner: ask an admin to switch it on")
	case (req.TeamId == "") == (req.UserId == ""):
		err = fault.Invalid("", "give the new owner as either team_id or user_id")
	case req.TeamId != "":
		transfer.ToKind = vocab.OwnerTeam
		transfer.To, err = s.editableTeam(ctx, who, req.TeamId)
	default:
		transfer.ToKind = vocab.OwnerUser
		transfer.To = rpc.ID(req.UserId)
		transfer.Unasked = transfer.To != who.ID && !who.Admin
	}
	if err != nil {
		return nil, err
	}
	return s.store.Ownership.Transfer(ctx, transfer)
}

// editableTeam returns the ID of a team in which the caller could also have created the task.
func (s *ownershipService) editableTeam(ctx context.Context, who core.Caller, team string) (uuid.UUID, error) {
	member, err := s.store.Accounts.ActFor(ctx, who, team)
	if err == nil && member.Role < core.Editor {
		err = fault.Forbidden("only an editor of a team may transfer a task to it, and your role there is %s", member.Role)
	}
	return member.OwnerID, err
}

func (s *ownershipService) ListTenantTasks(ctx context.Context, req *pb.ListTenantTasksRequest) (*pb.ListTenantTasksResponse, error) {
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	owner, ownerErr := rpc.FilterID("owner_id", req.OwnerId)
	if err := fault.First(pageErr, ownerErr); err != nil {
		return nil, err
	}
	items, next, err := s.store.Ownership.ListTenantTasks(ctx, rpc.Caller(ctx).TenantID, owner, page)
	return &pb.ListTenantTasksResponse{Items: items, NextCursor: next}, err
}

func (s *ownershipService) StopTask(ctx context.Context, req *pb.StopTaskRequest) (*pb.TenantTask, error) {
	return s.store.Ownership.StopTask(ctx, rpc.Caller(ctx).TenantID, rpc.ID(req.Id))
}

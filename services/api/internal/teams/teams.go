// Package teams serves the calls about teams, their members, and who owns which task.
package teams

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/patch"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type service struct{ store *stores.Stores }

// New returns the service of teams and members.
func New(store *stores.Stores) pb.TeamServiceServer { return &service{store: store} }

func (s *service) CreateTeam(ctx context.Context, req *pb.CreateTeamRequest) (*pb.Team, error) {
	if err := fault.Name("name", &req.Name); err != nil {
		return nil, err
	}
	return s.store.Accounts.CreateTeam(ctx, rpc.Caller(ctx), req.Name)
}

func (s *service) ListTeams(ctx context.Context, _ *pb.ListTeamsRequest) (*pb.ListTeamsResponse, error) {
	items, err := s.store.Accounts.ListTeams(ctx, rpc.Caller(ctx))
	return &pb.ListTeamsResponse{Items: items}, err
}

func (s *service) GetTeam(ctx context.Context, req *pb.GetTeamRequest) (*pb.Team, error) {
	return s.store.Accounts.GetTeam(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *service) UpdateTeam(ctx context.Context, req *pb.UpdateTeamRequest) (*pb.Team, error) {
	return s.store.Accounts.UpdateTeam(ctx, rpc.Caller(ctx), rpc.ID(req.Id), func(team *pb.Team) error {
		return fault.First(patch.Apply(team, req.Team, patch.Paths(req.Team, req.UpdateMask)), fault.Name("name", &team.Name))
	})
}

func (s *service) DeleteTeam(ctx context.Context, req *pb.DeleteTeamRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Accounts.DeleteTeam(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s *service) SetMember(ctx context.Context, req *pb.SetMemberRequest) (*pb.Member, error) {
	if req.Role == "" {
		return nil, fault.Invalid("role", "is required: viewer, responder or editor")
	}
	if err := fault.OneOf("role", &req.Role, "", vocab.RoleViewer, vocab.RoleResponder, vocab.RoleEditor); err != nil {
		return nil, err
	}
	return s.store.Accounts.SetMember(ctx, rpc.Caller(ctx).TenantID, rpc.ID(req.TeamId), rpc.ID(req.UserId), core.RoleNamed(req.Role))
}

func (s *service) RemoveMember(ctx context.Context, req *pb.RemoveMemberRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Accounts.RemoveMember(ctx, rpc.Caller(ctx).TenantID, rpc.ID(req.TeamId), rpc.ID(req.UserId))
}

package api

import (
	"context"
	"regexp"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

const maxSkillBytes = 100_000

// A skill's name becomes a file's.
var skillName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

type skillService struct{ store *stores.Stores }

func (s *skillService) SetSkill(ctx context.Context, req *pb.SetSkillRequest) (*pb.Skill, error) {
	if !skillName.MatchString(req.Name) {
		return nil, fault.Invalid("name", "must be 1 to 64 of a-z, 0-9, _ and -, starting with a letter or digit, not %.80q", req.Name)
	}
	err := fault.Required("content", req.Content, maxSkillBytes)
	if err == nil && req.Description != "" {
		err = fault.Name("description", &req.Description)
	}
	if err != nil {
		return nil, err
	}
	if err := s.store.Ownership.GuardSkills(ctx, rpc.Caller(ctx)); err != nil {
		return nil, err
	}
	return s.store.Catalog.SetSkill(ctx, rpc.Caller(ctx), req)
}

func (s *skillService) GetSkill(ctx context.Context, req *pb.GetSkillRequest) (*pb.Skill, error) {
	return s.store.Catalog.GetSkill(ctx, rpc.Caller(ctx), req.Name)
}

func (s *skillService) ListSkills(ctx context.Context, _ *pb.ListSkillsRequest) (*pb.ListSkillsResponse, error) {
	skills, err := s.store.Catalog.Skills(ctx, rpc.Caller(ctx).OwnerID, false)
	return &pb.ListSkillsResponse{Items: skills}, err
}

func (s *skillService) DeleteSkill(ctx context.Context, req *pb.DeleteSkillRequest) (*emptypb.Empty, error) {
	if err := s.store.Ownership.GuardSkills(ctx, rpc.Caller(ctx)); err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.store.Catalog.DeleteSkill(ctx, rpc.Caller(ctx), req.Name)
}

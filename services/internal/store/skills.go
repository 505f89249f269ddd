package store

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

const maxSkills = 100

// SetSkill creates or replaces one of the caller's skills.
func (s *Store) SetSkill(ctx context.Context, who Caller, skill *pb.SetSkillRequest) (*pb.Skill, error) {
	row, err := s.q.SetSkill(ctx, dbgen.SetSkillParams{OwnerID: who.ID, Name: skill.Name, Description: skill.Description, Content: skill.Content, Most: maxSkills})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fault.Conflict("a user may keep at most %d skills", maxSkills)
	}
	return skillMessage(row), err
}

// GetSkill returns one of the caller's skills.
func (s *Store) GetSkill(ctx context.Context, who Caller, name string) (*pb.Skill, error) {
	row, err := s.q.GetSkill(ctx, who.ID, name)
	return skillMessage(row), found("skill", err)
}

// Skills returns all of a user's skills, with their content if whole is set.
func (s *Store) Skills(ctx context.Context, owner uuid.UUID, whole bool) ([]*pb.Skill, error) {
	rows, err := s.q.ListSkills(ctx, whole, owner)
	return mapped(rows, func(r dbgen.ListSkillsRow) *pb.Skill { return skillMessage(dbgen.Skill(r)) }), err
}

// DeleteSkill removes one of the caller's skills.
func (s *Store) DeleteSkill(ctx context.Context, who Caller, name string) error {
	rows, err := s.q.DeleteSkill(ctx, who.ID, name)
	return affected("skill", rows, err)
}

func skillMessage(s dbgen.Skill) *pb.Skill {
	return &pb.Skill{Name: s.Name, Description: s.Description, Content: s.Content, UpdatedAt: timestamppb.New(s.UpdatedAt)}
}

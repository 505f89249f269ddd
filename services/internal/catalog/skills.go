package catalog

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const maxSkills = 100

// SetSkill creates or replaces one of the caller's skills.
func (s *Store) SetSkill(ctx context.Context, who core.Caller, skill *pb.SetSkillRequest) (*pb.Skill, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Skill, error) {
		var before *pb.Skill
		if row, err := q.GetSkill(ctx, who.OwnerID, skill.Name); err == nil {
			before = skillMessage(row)
		} else if !errors.Is(err, pgx.ErrNoRows) {
			return nil, err
		}
		row, err := q.SetSkill(ctx, dbgen.SetSkillParams{OwnerID: who.OwnerID, Name: skill.Name, Description: skill.Description, Content: skill.Content, Most: maxSkills})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, fault.Conflict("a user may keep at most %d skills", maxSkills)
		} else if err != nil {
			return nil, err
		}
		after := skillMessage(row)
		return after, changes.Record(ctx, q, changes.Owned(who.OwnerID, vocab.OfSkill, row.Name, before, after))
	})
}

// GetSkill returns one of the caller's skills.
func (s *Store) GetSkill(ctx context.Context, who core.Caller, name string) (*pb.Skill, error) {
	row, err := s.db.Queries.GetSkill(ctx, who.OwnerID, name)
	return skillMessage(row), postgres.Found("skill", err)
}

// Skills returns all of a user's skills, with their content if whole is set.
func (s *Store) Skills(ctx context.Context, owner uuid.UUID, whole bool) ([]*pb.Skill, error) {
	rows, err := s.db.Queries.ListSkills(ctx, whole, owner)
	return postgres.Map(rows, func(r dbgen.ListSkillsRow) *pb.Skill { return skillMessage(dbgen.Skill(r)) }), err
}

// DeleteSkill removes one of the caller's skills.
func (s *Store) DeleteSkill(ctx context.Context, who core.Caller, name string) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		rows, err := q.DeleteSkill(ctx, who.OwnerID, name)
		if err := postgres.Affected("skill", rows, err); err != nil {
			return err
		}
		return changes.Record(ctx, q, changes.Owned(who.OwnerID, vocab.OfSkill, name, nil, nil))
	})
}

func skillMessage(s dbgen.Skill) *pb.Skill {
	return &pb.Skill{Name: s.Name, Description: s.Description, Content: s.Content, UpdatedAt: timestamppb.New(s.UpdatedAt)}
}

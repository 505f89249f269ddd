package accounts

import (
	"context"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// maxTeams bounds a tenant's teams, so that a list of them needs no pages.
const maxTeams = 500

// CreateTeam adds a team to the caller's tenant, with the caller as an editor.
func (s *Store) CreateTeam(ctx context.Context, who core.Caller, name string) (*pb.Team, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Team, error) {
		if _, err := q.LockTenant(ctx, who.TenantID); err != nil {
			return nil, err
		}
		if teams, err := q.CountTeams(ctx, who.TenantID); err != nil || teams >= maxTeams {
			return nil, fault.First(err, fault.Conflict("a tenant may have at most %d teams", maxTeams))
		}
		id := postgres.NewID()
		if err := q.InsertTeam(ctx, id, who.TenantID, name); err != nil {
			return nil, postgres.Named("team", name, err)
		}
		if err := recordTeam(ctx, q, who.TenantID, id, name, nil, &pb.Team{Name: name}); err != nil {
			return nil, err
		}
		if _, err := SetMember(ctx, q, who.TenantID, id, who.ID, core.Editor); err != nil {
			return nil, err
		}
		return getTeam(ctx, q, who, id)
	})
}

// ListTeams returns the caller's teams, or all of the tenant's to an admin.
func (s *Store) ListTeams(ctx context.Context, who core.Caller) ([]*pb.Team, error) {
	rows, err := s.db.Queries.ListTeams(ctx, dbgen.ListTeamsParams{TenantID: who.TenantID, UserID: who.ID, Every: who.Admin})
	return postgres.Map(rows, teamMessage), err
}

// GetTeam returns a team with its members, to one of them or to an admin.
func (s *Store) GetTeam(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Team, error) {
	return getTeam(ctx, s.db.Queries, who, id)
}

func getTeam(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) (*pb.Team, error) {
	rows, err := q.ListTeams(ctx, dbgen.ListTeamsParams{TenantID: who.TenantID, UserID: who.ID, Every: who.Admin, ID: &id})
	if err != nil || len(rows) == 0 {
		return nil, fault.First(err, fault.NotFound("team"))
	}
	members, err := q.ListMembers(ctx, id)
	team := teamMessage(rows[0])
	team.Members = postgres.Map(members, func(m dbgen.ListMembersRow) *pb.Member {
		return &pb.Member{UserId: m.UserID.String(), Name: m.Name, Role: m.Role}
	})
	return team, err
}

// UpdateTeam saves what edit makes of a team's name and switch.
func (s *Store) UpdateTeam(ctx context.Context, who core.Caller, id uuid.UUID, edit func(*pb.Team) error) (*pb.Team, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Team, error) {
		row, err := q.LockTeam(ctx, id, who.TenantID)
		if err != nil {
			return nil, postgres.Found("team", err)
		}
		team := &pb.Team{Name: row.Name, Enabled: row.Enabled}
		if err := edit(team); err != nil {
			return nil, err
		}
		if err := q.UpdateTeam(ctx, team.Name, team.Enabled, id); err != nil {
			return nil, postgres.Named("team", team.Name, err)
		}
		before, after := &pb.Team{Name: row.Name, Enabled: row.Enabled}, &pb.Team{Name: team.Name, Enabled: team.Enabled}
		if err := recordTeam(ctx, q, who.TenantID, id, team.Name, before, after); err != nil {
			return nil, err
		}
		return getTeam(ctx, q, who, id)
	})
}

// DeleteTeam removes a team that has no tasks, with what else it owns.
func (s *Store) DeleteTeam(ctx context.Context, who core.Caller, id uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		team, err := q.LockTeam(ctx, id, who.TenantID)
		if err != nil {
			return postgres.Found("team", err)
		}
		if tasks, err := q.CountOwnersTasks(ctx, id); err != nil || tasks > 0 {
			return fault.First(err, fault.Conflict("the team still has %s: transfer or delete what it has first", text.Count(tasks, "task")))
		}
		if err := q.DeleteTeam(ctx, id); err != nil {
			return err
		}
		return recordTeam(ctx, q, who.TenantID, id, team.Name, nil, nil)
	})
}

func recordTeam(ctx context.Context, q *dbgen.Queries, tenant, id uuid.UUID, name string, before, after *pb.Team) error {
	return changes.Record(ctx, q, changes.Change{Kind: vocab.OfTeam, ID: id.String(), Name: name, Readers: changes.Readers{id, tenant}, Before: before, After: after})
}

func teamMessage(row dbgen.ListTeamsRow) *pb.Team {
	a := row.Account
	return &pb.Team{
		Id: a.ID.String(), Name: a.Name, Enabled: a.Enabled, EffectivelyEnabled: a.EffectivelyEnabled,
		Role: row.MemberRole, MemberCount: row.MemberCount, CreatedAt: timestamppb.New(a.CreatedAt),
	}
}

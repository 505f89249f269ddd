package accounts

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// ActFor returns the caller as they are in a team. A team of which they are no member is not found, even for an admin.
func (s *Store) ActFor(ctx context.Context, who core.Caller, team string) (core.Caller, error) {
	id, err := uuid.Parse(team)
	if err != nil {
		return core.Caller{}, fault.NotFound("team")
	}
	member, err := s.db.Queries.GetMembership(ctx, id, who.ID)
	if err != nil {
		return core.Caller{}, postgres.Found("team", err)
	}
	who.OwnerID, who.Role, who.Enabled = id, min(who.Role, core.RoleNamed(member.Role)), who.Enabled && member.EffectivelyEnabled
	return who, nil
}

// SetMember adds a user of a tenant to one of its teams, or changes their role.
func (s *Store) SetMember(ctx context.Context, tenant, team, user uuid.UUID, role core.Role) (*pb.Member, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Member, error) { return SetMember(ctx, q, tenant, team, user, role) })
}

// SetMember is [Store.SetMember] within a transaction.
func SetMember(ctx context.Context, q *dbgen.Queries, tenant, team, user uuid.UUID, role core.Role) (*pb.Member, error) {
	if _, err := q.LockTeam(ctx, team, tenant); err != nil {
		return nil, postgres.Found("team", err)
	}
	person, err := getUser(ctx, q, tenant, user)
	if err != nil {
		return nil, err
	}
	return &pb.Member{UserId: person.Id, Name: person.Name, Role: role.String()}, q.SetMember(ctx, team, user, role.String())
}

// RemoveMember takes a user out of one of a tenant's teams.
func (s *Store) RemoveMember(ctx context.Context, tenant, team, user uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error { return RemoveMember(ctx, q, tenant, team, user) })
}

// RemoveMember is [Store.RemoveMember] within a transaction.
func RemoveMember(ctx context.Context, q *dbgen.Queries, tenant, team, user uuid.UUID) error {
	if _, err := q.LockTeam(ctx, team, tenant); err != nil {
		return postgres.Found("team", err)
	}
	rows, err := q.RemoveMember(ctx, team, user)
	return postgres.Affected("member", rows, err)
}

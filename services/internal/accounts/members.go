package accounts

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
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
	m, err := lockMembership(ctx, q, tenant, team, user)
	if err != nil {
		return nil, err
	}
	if err := checkActive(m.user); err != nil {
		return nil, err
	}
	if err := q.SetMember(ctx, team, user, role.String()); err != nil {
		return nil, err
	}
	return &pb.Member{UserId: m.user.Id, Name: m.user.Name, Role: role.String()}, m.changed(ctx, q, role.String())
}

// RemoveMember takes a user out of one of a tenant's teams.
func (s *Store) RemoveMember(ctx context.Context, tenant, team, user uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error { return RemoveMember(ctx, q, tenant, team, user) })
}

// RemoveMember is [Store.RemoveMember] within a transaction.
func RemoveMember(ctx context.Context, q *dbgen.Queries, tenant, team, user uuid.UUID) error {
	m, err := lockMembership(ctx, q, tenant, team, user)
	if err != nil {
		return err
	}
	rows, err := q.RemoveMember(ctx, team, user)
	if err := postgres.Affected("member", rows, err); err != nil {
		return err
	}
	return m.changed(ctx, q, "")
}

// A membership is a user's place in a team. The role is empty if they have none.
type membership struct {
	tenant, team   uuid.UUID
	user           *pb.User
	teamName, role string
}

func lockMembership(ctx context.Context, q *dbgen.Queries, tenant, team, user uuid.UUID) (m membership, err error) {
	locked, err := q.LockTeam(ctx, team, tenant)
	if err != nil {
		return m, postgres.Found("team", err)
	}
	if m.user, err = GetUser(ctx, q, tenant, user); err != nil {
		return m, err
	}
	member, err := q.GetMembership(ctx, team, user)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	m.tenant, m.team, m.teamName, m.role = tenant, team, locked.Name, member.Role
	return m, err
}

// changed records that the member now has a role, or none. A former editor's URLs end, since only editors may make them.
func (m membership) changed(ctx context.Context, q *dbgen.Queries, role string) error {
	verb := vocab.WasUpdated
	switch {
	case role == m.role:
		return nil
	case role == "":
		verb = vocab.WasRemoved
	case m.role == "":
		verb = vocab.WasAdded
	}
	user := uuid.MustParse(m.user.Id)
	fields := []*pb.FieldChange{changes.Field("team", "", m.teamName), changes.Field("role", m.role, role)}
	if core.RoleNamed(m.role) == core.Editor {
		ended, err := EndKnownURLs(ctx, q, user, &m.team, m.user.Name+" is no longer an editor")
		if err != nil {
			return err
		}
		if len(ended) > 0 {
			fields = append(fields, changes.Field("ended_triggers", "", strings.Join(postgres.Map(ended, (*pb.NamedTask).GetName), ", ")))
		}
	}
	return changes.Record(ctx, q, changes.Change{
		Kind: vocab.OfMember, Verb: verb, ID: m.user.Id, Name: m.user.Name, Readers: changes.Readers{m.team, m.tenant, user}, Fields: fields,
	})
}

package accounts

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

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

// SingleSignOnLifetime is short, because only a new sign-in tells of a change at the provider.
const SingleSignOnLifetime = 24 * time.Hour

// Why someone whom the provider vouches for is turned away.
var (
	ErrNotAdmitted = fault.Forbidden("this account has not been given access to Belfry")
	ErrDeactivated = fault.Forbidden("this user has been deactivated")
)

// An Identity is who someone is at a provider. No name or address is a part of it, since people can choose those.
type Identity struct{ Issuer, Subject string }

// An Arrival is someone whom a provider has vouched for, with what their groups entitle them to.
type Arrival struct {
	Identity
	// Name is for a user who is new.
	Name            string
	Admitted, Admin bool
	// Teams has a role for each team's ID or its name in lower case.
	Teams map[string]core.Role
}

// FindTenant returns the ID of the tenant with a name or an ID, or of the first one if that is empty.
func (s *Store) FindTenant(ctx context.Context, nameOrID string) (uuid.UUID, error) {
	if nameOrID == "" {
		return core.FirstTenant, nil
	}
	id, err := s.db.Queries.FindTenant(ctx, nameOrID)
	return id, postgres.Found("tenant", err)
}

// SignInAs returns a browser's token for an arrival, who becomes a user of the tenant if they are new and admitted.
// Their role and teams follow their groups, even when that ends in turning them away, which also ends their earlier sign-ins.
func (s *Store) SignInAs(ctx context.Context, tenant uuid.UUID, a Arrival) (string, error) {
	token, err := postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (string, error) {
		if _, err := q.LockTenant(ctx, tenant); err != nil {
			return "", err
		}
		known, err := q.GetIdentity(ctx, a.Issuer, a.Subject)
		if errors.Is(err, pgx.ErrNoRows) && a.Admitted {
			known.TenantID = tenant
			known.Identity.UserID, err = addArrival(ctx, q, tenant, a)
		}
		switch {
		case errors.Is(err, pgx.ErrNoRows), err == nil && known.TenantID != tenant:
			return "", ErrNotAdmitted
		case err != nil:
			return "", err
		case known.Deactivated:
			return "", ErrDeactivated
		}
		user := known.Identity.UserID
		if err := followAdminGroups(ctx, q, tenant, user, known.AdminByGroup, a.Admin); err != nil {
			return "", err
		}
		if err := s.followTeamGroups(ctx, q, tenant, user, a.Teams); err != nil {
			return "", err
		}
		if !a.Admitted && !known.Identity.Invited {
			return "", q.RevokeSingleSignOns(ctx, user)
		}
		if err := q.Vouch(ctx, SingleSignOnLifetime, a.Issuer, a.Subject); err != nil {
			return "", err
		}
		// The origin is the user, as it is for a sign-in link, so revoking a token never ends this sign-in.
		who := core.Caller{ID: user, TenantID: tenant, OriginID: user, Scope: core.FullScope}
		return signIn(core.WithActor(ctx, user), q, who, "single sign-on", SingleSignOnLifetime)
	})
	if err == nil && token == "" {
		return "", ErrNotAdmitted
	}
	return token, err
}

// addArrival makes a user with no token. If the name is taken, they get a number after it.
func addArrival(ctx context.Context, q *dbgen.Queries, tenant uuid.UUID, a Arrival) (uuid.UUID, error) {
	id, name := postgres.NewID(), a.Name
	for n := 2; ; n++ {
		if taken, err := q.UserNameIsTaken(ctx, tenant, name); err != nil {
			return id, err
		} else if !taken {
			break
		}
		name = fmt.Sprintf("%s (%d)", a.Name, n)
	}
	user := &pb.User{Id: id.String(), TenantId: tenant.String(), Name: name, Role: vocab.RoleUser}
	return id, postgres.InOrder(
		func() error {
			return q.InsertUser(ctx, dbgen.InsertUserParams{ID: id, TenantID: tenant, Name: name, Role: user.Role})
		},
		func() error {
			return q.SetIdentity(ctx, dbgen.SetIdentityParams{Issuer: a.Issuer, Subject: a.Subject, UserID: id})
		},
		func() error { return postgres.Signal(ctx, q, postgres.UsersChanged) },
		func() error {
			change := UserChange(nil, user)
			change.Fields = []*pb.FieldChange{changes.Field("subject", "", a.Subject)}
			return changes.Record(ctx, q, change)
		},
	)
}

// followAdminGroups gives the admin's role, or takes it back if a group gave it and the tenant has another admin.
func followAdminGroups(ctx context.Context, q *dbgen.Queries, tenant, user uuid.UUID, wasByGroup, admin bool) error {
	before, err := GetUser(ctx, q, tenant, user)
	if err != nil || admin && before.Role == vocab.RoleAdmin || !admin && !wasByGroup {
		return err
	}
	after := &pb.User{Id: before.Id, TenantId: before.TenantId, Name: before.Name, Enabled: before.Enabled, Role: vocab.RoleAdmin}
	if !admin {
		if admins, err := q.ListAdmins(ctx, tenant); err != nil || len(admins) == 1 && admins[0] == user {
			return err
		}
		after.Role = vocab.RoleUser
	}
	return postgres.InOrder(
		func() error {
			return q.UpdateUser(ctx, dbgen.UpdateUserParams{ID: user, Name: after.Name, Role: after.Role, Enabled: after.Enabled})
		},
		func() error { return q.SetAdminByGroup(ctx, admin, user) },
		func() error { return changes.Record(ctx, q, UserChange(before, after)) },
	)
}

// followTeamGroups leaves alone each membership that an admin has set.
func (s *Store) followTeamGroups(ctx context.Context, q *dbgen.Queries, tenant, user uuid.UUID, roles map[string]core.Role) error {
	places, err := q.ListPlacesInTeams(ctx, user, tenant)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	for _, place := range places {
		id, name := place.ID.String(), strings.ToLower(place.Name)
		exists[id], exists[name] = true, true
		switch role := max(roles[id], roles[name]); {
		case place.Role != "" && !place.ByGroup, role == core.RoleNamed(place.Role):
		case role == 0:
			err = RemoveMember(ctx, q, tenant, place.ID, user)
		default:
			if _, err = SetMember(ctx, q, tenant, place.ID, user, role); err == nil {
				err = q.MarkMemberByGroup(ctx, place.ID, user)
			}
		}
		if err != nil {
			return err
		}
	}
	for team := range roles {
		if !exists[team] {
			s.db.Log.WarnContext(ctx, "--oidc-team-groups names a team that does not exist", "team", team)
		}
	}
	return nil
}

// Subject returns who a user of a tenant is at a provider, or nothing if they are not linked to it.
func (s *Store) Subject(ctx context.Context, tenant, user uuid.UUID, issuer string) (string, error) {
	if _, err := s.GetUser(ctx, tenant, user); err != nil {
		return "", err
	}
	return s.db.Queries.GetSubject(ctx, user, issuer)
}

// Link lets an identity sign in as a user of a tenant, whatever its groups. An empty subject ends the link.
func (s *Store) Link(ctx context.Context, tenant, id uuid.UUID, identity Identity) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if _, err := q.LockTenant(ctx, tenant); err != nil {
			return err
		}
		user, err := GetUser(ctx, q, tenant, id)
		if err != nil {
			return err
		}
		before, err := q.GetSubject(ctx, id, identity.Issuer)
		switch {
		case err != nil:
			return err
		case before == identity.Subject:
			return invite(ctx, q, user, id, identity.Issuer)
		case identity.Subject == "":
			err = q.DeleteIdentity(ctx, id, identity.Issuer)
		default:
			err = q.SetIdentity(ctx, dbgen.SetIdentityParams{Issuer: identity.Issuer, Subject: identity.Subject, UserID: id, Invited: true})
		}
		if postgres.Duplicate(err) {
			return fault.Conflict("that subject already signs in as another user: unlink it there first")
		} else if err != nil {
			return err
		}
		if before != "" {
			if err := q.RevokeSingleSignOns(ctx, id); err != nil {
				return err
			}
		}
		change := UserChange(user, user)
		change.Fields = []*pb.FieldChange{changes.Field("subject", before, identity.Subject)}
		return changes.Record(ctx, q, change)
	})
}

// invite lets a user who came in through a group get in without one.
func invite(ctx context.Context, q *dbgen.Queries, user *pb.User, id uuid.UUID, issuer string) error {
	if invited, err := q.InviteIdentity(ctx, id, issuer); err != nil || invited == 0 {
		return err
	}
	change := UserChange(user, user)
	change.Fields = []*pb.FieldChange{changes.Field("needs_group", "true", "false")}
	return changes.Record(ctx, q, change)
}

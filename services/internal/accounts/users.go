package accounts

import (
	"context"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// EnsureOperator returns the oldest operator. If there is none it makes one, and
// hands the new token to keep before committing, so that a crash cannot leave an
// operator whose token nobody has. It waits for the database if that is away, and may then call keep again.
func (s *Store) EnsureOperator(ctx context.Context, keep func(token string) error) (uuid.UUID, error) {
	return postgres.TxValue(ctx, s.db.RidingOutOutages(ctx), func(q *dbgen.Queries) (uuid.UUID, error) {
		if _, err := q.LockTenant(ctx, core.FirstTenant); err != nil {
			return uuid.Nil, err
		}
		admins, err := q.ListAdmins(ctx, core.FirstTenant)
		if err != nil {
			return uuid.Nil, err
		}
		if len(admins) > 0 {
			return admins[0], nil
		}
		user, err := createUser(ctx, q, core.FirstTenant, "admin", vocab.RoleAdmin)
		if err != nil {
			return uuid.Nil, err
		}
		return uuid.MustParse(user.Id), keep(user.GetToken())
	})
}

// CreateUser adds a user, with a first token.
func (s *Store) CreateUser(ctx context.Context, tenant uuid.UUID, name, role string) (*pb.User, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.User, error) { return createUser(ctx, q, tenant, name, role) })
}

func createUser(ctx context.Context, q *dbgen.Queries, tenant uuid.UUID, name, role string) (*pb.User, error) {
	id := postgres.NewID()
	if err := q.InsertUser(ctx, dbgen.InsertUserParams{ID: id, TenantID: tenant, Name: name, Role: role}); err != nil {
		return nil, postgres.Named("user", name, err)
	}
	if err := postgres.Signal(ctx, q, postgres.UsersChanged); err != nil {
		return nil, err
	}
	token, err := issueToken(ctx, q, core.FullScope, dbgen.InsertTokenParams{UserID: id, Kind: "api", Name: "first token"})
	if err != nil {
		return nil, err
	}
	user, err := GetUser(ctx, q, tenant, id)
	if err != nil {
		return nil, err
	}
	user.Token = token.Token
	return user, changes.Record(ctx, q, UserChange(nil, user))
}

// UserChange returns a change to a user, which they and their tenant's admins can read.
func UserChange(before, after *pb.User) changes.Change {
	chosen := func(user *pb.User) *pb.User {
		if user == nil {
			return nil
		}
		return &pb.User{Name: user.Name, Role: user.Role, Enabled: user.Enabled}
	}
	return changes.Change{
		Kind: vocab.OfUser, ID: after.Id, Name: after.Name, Before: chosen(before), After: chosen(after),
		Readers: changes.Readers{uuid.MustParse(after.Id), uuid.MustParse(after.TenantId)},
	}
}

// GetUser returns a user of a tenant.
func (s *Store) GetUser(ctx context.Context, tenant, id uuid.UUID) (*pb.User, error) {
	return GetUser(ctx, s.db.Queries, tenant, id)
}

// GetUser is [Store.GetUser] within a transaction.
func GetUser(ctx context.Context, q *dbgen.Queries, tenant, id uuid.UUID) (*pb.User, error) {
	row, err := q.GetAccount(ctx, id, tenant)
	return userMessage(row), postgres.Found("user", err)
}

// checkActive refuses to give anything to a deactivated user.
func checkActive(user *pb.User) error {
	if user.GetDeactivatedAt() != nil {
		return fault.Conflict("%s is deactivated: reactivate them first", user.Name)
	}
	return nil
}

// ListUsers returns a page of a tenant's users.
func (s *Store) ListUsers(ctx context.Context, tenant uuid.UUID, page postgres.PageRequest) ([]*pb.User, *string, error) {
	rows, err := s.db.Queries.ListAccounts(ctx, dbgen.ListAccountsParams{TenantID: tenant, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(a dbgen.Account) (time.Time, uuid.UUID) { return a.CreatedAt, a.ID })
	return postgres.Map(rows, userMessage), next, err
}

// UpdateUser saves what edit makes of a user's name, role and switch. A tenant always keeps an admin.
func (s *Store) UpdateUser(ctx context.Context, tenant, id uuid.UUID, edit func(*pb.User) error) (*pb.User, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.User, error) {
		// Two admins must not demote each other at once.
		if _, err := q.LockTenant(ctx, tenant); err != nil {
			return nil, err
		}
		user, err := GetUser(ctx, q, tenant, id)
		if err != nil {
			return nil, err
		}
		before := proto.CloneOf(user)
		if err := edit(user); err != nil {
			return nil, err
		}
		if err := q.UpdateUser(ctx, dbgen.UpdateUserParams{ID: id, Name: user.Name, Role: user.Role, Enabled: user.Enabled}); err != nil {
			return nil, postgres.Named("user", user.Name, err)
		}
		if user.Role != before.Role {
			if err := q.SetAdminByGroup(ctx, false, id); err != nil {
				return nil, err
			}
		}
		if admins, err := q.ListAdmins(ctx, tenant); err != nil {
			return nil, err
		} else if len(admins) == 0 {
			return nil, fault.Conflict("%s is the only admin: make another one first", user.Name)
		}
		if user, err = GetUser(ctx, q, tenant, id); err != nil {
			return nil, err
		}
		return user, changes.Record(ctx, q, UserChange(before, user))
	})
}

func userMessage(a dbgen.Account) *pb.User {
	return &pb.User{
		Id: a.ID.String(), TenantId: a.TenantID.String(), Name: a.Name, Role: a.Role, Enabled: a.Enabled,
		EffectivelyEnabled: a.EffectivelyEnabled, Operator: a.Operator, CreatedAt: timestamppb.New(a.CreatedAt), DeactivatedAt: postgres.Timestamp(a.DeactivatedAt),
	}
}

// HasSeveralUsers reports whether more than one person can have tasks.
func (s *Store) HasSeveralUsers(ctx context.Context) (bool, error) {
	return s.db.Queries.HasSeveralUsers(ctx)
}

package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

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

// hashSecret needs no salt or stretching, because a token is 130 random bits.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// keepRevokedTokens is at least SignInLifetime, so that a sign-in never outlasts the record of what it was made from.
const keepRevokedTokens = SignInLifetime

// triggerPrefix tells a trigger's secret from a token.
const triggerPrefix = "bft_"

// NewTriggerSecret returns a secret for a trigger URL, and the hash that its task keeps.
func NewTriggerSecret() (secret string, hash []byte) {
	secret = triggerPrefix + rand.Text()
	return secret, hashSecret(secret)
}

// NewPingSecret returns a secret for a monitor's ping URL, and the hash that its task keeps. It is a random UUID, which clients of healthchecks.io insist on.
func NewPingSecret() (secret string, hash []byte) {
	secret = uuid.NewString()
	return secret, hashSecret(secret)
}

// Authenticate returns the user that a token, a sign-in link's code, or the secret of a trigger or a monitor stands for.
// They act for the team with the given ID, or for themselves if that is empty.
func (s *Store) Authenticate(ctx context.Context, secret, team string) (core.Caller, error) {
	who, err := s.findCaller(ctx, secret)
	if errors.Is(err, pgx.ErrNoRows) {
		return core.Caller{}, fault.Unauthenticated("the token is unknown, expired or revoked")
	}
	who.OwnerID, who.Role = who.ID, core.Editor
	if err != nil || team == "" {
		return who, err
	}
	return s.ActFor(ctx, who, team)
}

func (s *Store) findCaller(ctx context.Context, secret string) (core.Caller, error) {
	if strings.HasPrefix(secret, triggerPrefix) {
		t, err := s.db.Queries.FindTrigger(ctx, hashSecret(secret))
		return core.Caller{ID: t.OwnerID, TenantID: t.TenantID, Credential: core.ByTrigger, CredentialID: t.ID, Scope: core.FullScope, Enabled: t.EffectivelyEnabled}, err
	}
	if uuid.Validate(secret) == nil {
		t, err := s.db.Queries.FindMonitor(ctx, hashSecret(secret))
		return core.Caller{ID: t.OwnerID, TenantID: t.TenantID, Credential: core.ByPing, CredentialID: t.ID, Scope: core.FullScope, Enabled: t.EffectivelyEnabled}, err
	}
	row, err := s.db.Queries.Authenticate(ctx, hashSecret(secret))
	a := row.Account
	who := core.Caller{
		ID: a.ID, TenantID: a.TenantID, CredentialID: row.TokenID, OriginID: row.OriginID, Scope: core.Scope{Name: row.Scope, Tasks: row.TaskIds},
		Admin: a.Role == vocab.RoleAdmin, Enabled: a.EffectivelyEnabled, TokenExpires: row.OriginExpiresAt.UTC(),
	}
	if row.Kind == "link" {
		who.Credential = core.ByLink
	}
	if err == nil && who.Admin && !who.Enabled {
		who.Admin, err = s.db.Queries.MayAdminister(ctx, a.ID)
	}
	who.Operator = a.Operator && who.Admin
	return who, err
}

func issueToken(ctx context.Context, q *dbgen.Queries, scope core.Scope, p dbgen.InsertTokenParams) (*pb.Token, error) {
	secret := "bfy_" + rand.Text()
	p.ID, p.Hash, p.Scope, p.TaskIds = postgres.NewID(), hashSecret(secret), scope.Name, scope.Tasks
	p.MadeBy = postgres.NullIfZero(core.Actor(ctx))
	row, err := q.InsertToken(ctx, p)
	token := tokenMessage(row)
	token.Token = &secret
	return token, err
}

// CreateToken makes an API token. A zero expiry is none.
func (s *Store) CreateToken(ctx context.Context, user uuid.UUID, name string, scope core.Scope, expires time.Time) (*pb.Token, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Token, error) {
		now, err := q.Now(ctx)
		if err != nil {
			return nil, err
		}
		if !expires.IsZero() && !expires.After(now) {
			return nil, fault.Invalid("expires_at", "is in the past")
		}
		names, err := taskNames(ctx, q, user, scope.Tasks)
		if err != nil || len(names) < len(scope.Tasks) {
			return nil, fault.First(err, fault.Invalid("task_ids", "must be the IDs of tasks of the token's user, or of their teams"))
		}
		token, err := issueToken(ctx, q, scope, dbgen.InsertTokenParams{UserID: user, Kind: "api", Name: name, ExpiresAt: postgres.NullIfZero(expires)})
		if err != nil {
			return nil, err
		}
		token.TaskNames = names
		made, err := q.DescribeToken(ctx, uuid.MustParse(token.Id))
		if err != nil {
			return nil, err
		}
		holder, err := GetUser(ctx, q, made.TenantID, user)
		if err := fault.First(err, checkActive(holder)); err != nil {
			return nil, err
		}
		change := tokenChange(token.Id, made, vocab.WasCreated)
		change.After = &pb.Token{Scope: token.Scope, TaskIds: token.TaskIds, ExpiresAt: token.ExpiresAt}
		return token, changes.Record(ctx, q, change)
	})
}

func taskNames(ctx context.Context, q *dbgen.Queries, user uuid.UUID, tasks []uuid.UUID) ([]string, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	return q.NameTasksOfUser(ctx, tasks, user)
}

func tokenChange(id string, token dbgen.DescribeTokenRow, verb string) changes.Change {
	return changes.Change{
		Kind: vocab.OfToken, Verb: verb, ID: id, Name: token.Name, Readers: changes.Readers{token.UserID, token.TenantID},
		Fields: []*pb.FieldChange{changes.Field("user", "", token.UserName)},
	}
}

// Covers reports whether an ID is that of one of a scope's tasks, or of a run or session in a chain that one of them began.
func (s *Store) Covers(ctx context.Context, scope core.Scope, id uuid.UUID) (bool, error) {
	if slices.Contains(scope.Tasks, id) {
		return true, nil
	}
	return s.db.Queries.CameOfTasks(ctx, id, scope.Tasks)
}

// ListTokens returns a page of a user's tokens, without their secrets. It names only the tasks that the caller can see.
func (s *Store) ListTokens(ctx context.Context, who core.Caller, user uuid.UUID, page postgres.PageRequest) ([]*pb.Token, *string, error) {
	rows, err := s.db.Queries.ListTokens(ctx, dbgen.ListTokensParams{UserID: user, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(t dbgen.Token) (time.Time, uuid.UUID) { return t.CreatedAt, t.ID })
	items := postgres.Map(rows, tokenMessage)
	for i, row := range rows {
		if err == nil {
			items[i].TaskNames, err = taskNames(ctx, s.db.Queries, who.ID, row.TaskIds)
		}
	}
	return items, next, err
}

// RevokeToken ends one of the caller's tokens or, for an admin, any in the tenant.
func (s *Store) RevokeToken(ctx context.Context, who core.Caller, id uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error { return RevokeToken(ctx, q, who, id) })
}

// RevokeToken is [Store.RevokeToken] within a transaction.
func RevokeToken(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) error {
	token, err := q.DescribeToken(ctx, id)
	if err != nil {
		return postgres.Found("token", err)
	}
	rows, err := q.RevokeToken(ctx, dbgen.RevokeTokenParams{ID: id, CallerID: who.ID, Admin: who.Admin, TenantID: who.TenantID})
	if err := postgres.Affected("token", rows, err); err != nil || token.Revoked {
		return err
	}
	return changes.Record(ctx, q, tokenChange(id.String(), token, vocab.WasRevoked))
}

func tokenMessage(t dbgen.Token) *pb.Token {
	return &pb.Token{
		Id: t.ID.String(), UserId: t.UserID.String(), Name: t.Name, Scope: t.Scope, TaskIds: uuid.UUIDs(t.TaskIds).Strings(),
		CreatedAt: timestamppb.New(t.CreatedAt), ExpiresAt: postgres.Timestamp(t.ExpiresAt), RevokedAt: postgres.Timestamp(t.RevokedAt),
	}
}

// PruneTokens deletes expired sign-ins and tokens, and those that were revoked long ago.
func (s *Store) PruneTokens(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) {
		return s.db.Queries.DeleteDeadTokens(ctx, keepRevokedTokens, postgres.DeleteBatch)
	})
}

package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	// LinkLifetime is how long a sign-in link waits to be used.
	LinkLifetime = 15 * time.Minute
	// SignInLifetime is how long a browser stays signed in.
	SignInLifetime = 30 * 24 * time.Hour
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
		return core.Caller{ID: t.OwnerID, TenantID: t.TenantID, Credential: core.ByTrigger, CredentialID: t.ID, Enabled: t.EffectivelyEnabled}, err
	}
	if uuid.Validate(secret) == nil {
		t, err := s.db.Queries.FindMonitor(ctx, hashSecret(secret))
		return core.Caller{ID: t.OwnerID, TenantID: t.TenantID, Credential: core.ByPing, CredentialID: t.ID, Enabled: t.EffectivelyEnabled}, err
	}
	row, err := s.db.Queries.Authenticate(ctx, hashSecret(secret))
	a := row.Account
	who := core.Caller{
		ID: a.ID, TenantID: a.TenantID, CredentialID: row.TokenID, OriginID: row.OriginID,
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

func issueToken(ctx context.Context, q *dbgen.Queries, p dbgen.InsertTokenParams) (*pb.Token, error) {
	secret := "bfy_" + rand.Text()
	p.ID, p.Hash = postgres.NewID(), hashSecret(secret)
	row, err := q.InsertToken(ctx, p)
	token := tokenMessage(row)
	token.Token = &secret
	return token, err
}

// CreateToken makes an API token. A zero expiry is none.
func (s *Store) CreateToken(ctx context.Context, user uuid.UUID, name string, expires time.Time) (*pb.Token, error) {
	now, err := s.db.Queries.Now(ctx)
	if err != nil {
		return nil, err
	}
	if !expires.IsZero() && !expires.After(now) {
		return nil, fault.Invalid("expires_at", "is in the past")
	}
	return issueToken(ctx, s.db.Queries, dbgen.InsertTokenParams{UserID: user, Kind: "api", Name: name, ExpiresAt: postgres.NullIfZero(expires)})
}

// CreateLink returns the code of a one-time sign-in link.
func (s *Store) CreateLink(ctx context.Context, user uuid.UUID) (string, error) {
	now, err := s.db.Queries.Now(ctx)
	if err != nil {
		return "", err
	}
	link, err := issueToken(ctx, s.db.Queries, dbgen.InsertTokenParams{UserID: user, Kind: "link", Name: "sign-in link", ExpiresAt: new(now.Add(LinkLifetime))})
	return link.GetToken(), err
}

// SignIn trades the caller's token or link for a token that a browser keeps, so that signing out leaves the first alone.
func (s *Store) SignIn(ctx context.Context, who core.Caller) (string, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (string, error) {
		if who.Credential == core.ByLink {
			if spent, err := q.SpendLink(ctx, who.CredentialID); err != nil || spent == 0 {
				return "", fault.First(err, fault.Unauthenticated("the sign-in link was already used"))
			}
		}
		now, err := q.Now(ctx)
		if err != nil {
			return "", err
		}
		expires := now.Add(SignInLifetime)
		if !who.TokenExpires.IsZero() && who.TokenExpires.Before(expires) {
			expires = who.TokenExpires
		}
		token, err := issueToken(ctx, q, dbgen.InsertTokenParams{UserID: who.ID, Kind: "browser", Name: "browser sign-in", ExpiresAt: &expires, MadeFrom: &who.OriginID})
		return token.GetToken(), err
	})
}

// ListTokens returns a page of a user's tokens, without their secrets.
func (s *Store) ListTokens(ctx context.Context, user uuid.UUID, page postgres.PageRequest) ([]*pb.Token, *string, error) {
	rows, err := s.db.Queries.ListTokens(ctx, dbgen.ListTokensParams{UserID: user, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(t dbgen.Token) postgres.Position { return postgres.Position{At: t.CreatedAt, ID: t.ID} })
	return postgres.Map(rows, tokenMessage), next, err
}

// RevokeToken ends one of the caller's tokens or, for an admin, any in the tenant.
func (s *Store) RevokeToken(ctx context.Context, who core.Caller, id uuid.UUID) error {
	rows, err := s.db.Queries.RevokeToken(ctx, dbgen.RevokeTokenParams{ID: id, CallerID: who.ID, Admin: who.Admin, TenantID: who.TenantID})
	return postgres.Affected("token", rows, err)
}

func tokenMessage(t dbgen.Token) *pb.Token {
	return &pb.Token{
		Id: t.ID.String(), UserId: t.UserID.String(), Name: t.Name,
		CreatedAt: timestamppb.New(t.CreatedAt), ExpiresAt: postgres.Timestamp(t.ExpiresAt), RevokedAt: postgres.Timestamp(t.RevokedAt),
	}
}

// PruneTokens deletes expired sign-ins and tokens, and those that were revoked long ago.
func (s *Store) PruneTokens(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) {
		return s.db.Queries.DeleteDeadTokens(ctx, keepRevokedTokens, postgres.DeleteBatch)
	})
}

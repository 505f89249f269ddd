package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

const (
	// LinkLifetime is how long a sign-in link waits to be used.
	LinkLifetime = 15 * time.Minute
	// SignInLifetime is how long a browser stays signed in.
	SignInLifetime = 30 * 24 * time.Hour
)

// The rows that the first migration makes.
var (
	firstTenant = uuid.UUID{15: 1}
	systemUser  = uuid.UUID{15: 2}
)

// A Caller is an authenticated user.
type Caller struct {
	ID, TenantID uuid.UUID
	Admin        bool
	// Operator is an admin of the first tenant, who also manages the deployment.
	Operator bool
	// Enabled is false while Belfry is switched off for the user.
	Enabled bool
	// TokenExpires is when the API token that the caller came with expires, if it does.
	TokenExpires time.Time
}

// owners lists whose tasks and runs the caller sees.
func (c Caller) owners() []uuid.UUID {
	if c.Operator {
		return []uuid.UUID{c.ID, systemUser}
	}
	return []uuid.UUID{c.ID}
}

// hashToken needs no salt or stretching, because a token is 130 random bits.
func hashToken(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Authenticate returns the user that a token stands for.
func (s *Store) Authenticate(ctx context.Context, secret string) (Caller, error) {
	a, err := s.q.Authenticate(ctx, hashToken(secret))
	if errors.Is(err, pgx.ErrNoRows) {
		return Caller{}, fault.Unauthenticated("the token is unknown, expired or revoked")
	}
	who := Caller{ID: a.ID, TenantID: a.TenantID, Admin: a.Role == vocab.RoleAdmin, Operator: a.Operator, Enabled: a.EffectivelyEnabled}
	if a.Kind == "api" {
		who.TokenExpires = value(a.ExpiresAt)
	}
	return who, err
}

func issueToken(ctx context.Context, q *dbgen.Queries, user uuid.UUID, kind, name string, expires time.Time) (*pb.Token, error) {
	secret := "bfy_" + rand.Text()
	row, err := q.InsertToken(ctx, dbgen.InsertTokenParams{
		ID: newID(), UserID: user, Kind: kind, Name: name, Hash: hashToken(secret), ExpiresAt: nullIfZero(expires),
	})
	token := tokenMessage(row)
	token.Token = &secret
	return token, err
}

// issueTimed returns the secret of a new token that lasts for a while.
func issueTimed(ctx context.Context, q *dbgen.Queries, user uuid.UUID, kind string, lifetime time.Duration) (string, error) {
	now, err := q.Now(ctx)
	if err != nil {
		return "", err
	}
	token, err := issueToken(ctx, q, user, kind, kind+" sign-in", now.Add(lifetime))
	return token.GetToken(), err
}

// CreateToken makes an API token. A zero expiry is none.
func (s *Store) CreateToken(ctx context.Context, user uuid.UUID, name string, expires time.Time) (*pb.Token, error) {
	now, err := s.q.Now(ctx)
	if err != nil {
		return nil, err
	}
	if !expires.IsZero() && !expires.After(now) {
		return nil, fault.Invalid("expires_at", "is in the past")
	}
	return issueToken(ctx, s.q, user, "api", name, expires)
}

// CreateLink returns the code of a one-time sign-in link.
func (s *Store) CreateLink(ctx context.Context, user uuid.UUID) (string, error) {
	return issueTimed(ctx, s.q, user, "link", LinkLifetime)
}

// SpendLink trades a sign-in link's code for a browser's token.
func (s *Store) SpendLink(ctx context.Context, code string) (string, error) {
	return txValue(ctx, s, func(q *dbgen.Queries) (string, error) {
		user, err := q.SpendLink(ctx, hashToken(code))
		if errors.Is(err, pgx.ErrNoRows) {
			return "", fault.Unauthenticated("the sign-in link was already used, or has expired")
		} else if err != nil {
			return "", err
		}
		return issueTimed(ctx, q, user, "browser", SignInLifetime)
	})
}

// SignIn trades a token for one that a browser keeps, so that signing out leaves the first alone.
func (s *Store) SignIn(ctx context.Context, secret string) (string, error) {
	who, err := s.Authenticate(ctx, secret)
	if err != nil {
		return "", err
	}
	if who.TokenExpires.IsZero() {
		return issueTimed(ctx, s.q, who.ID, "browser", SignInLifetime)
	}
	now, err := s.q.Now(ctx)
	if err != nil {
		return "", err
	}
	// Only an API token hands its expiry on to the tokens that it makes.
	token, err := issueToken(ctx, s.q, who.ID, "api", "browser sign-in", now.Add(min(SignInLifetime, who.TokenExpires.Sub(now))))
	return token.GetToken(), err
}

// SignOut revokes a token, if there is such a one.
func (s *Store) SignOut(ctx context.Context, secret string) error {
	return s.q.RevokeTokenByHash(ctx, hashToken(secret))
}

// ListTokens returns a page of a user's tokens, without their secrets.
func (s *Store) ListTokens(ctx context.Context, user uuid.UUID, page Page) (*pb.ListTokensResponse, error) {
	rows, err := s.q.ListTokens(ctx, dbgen.ListTokensParams{UserID: user, Before: page.at, BeforeID: page.id, PageSize: page.fetch()})
	rows, next := cut(page, rows, func(t dbgen.Token) position { return position{t.CreatedAt, t.ID} })
	return &pb.ListTokensResponse{Items: mapped(rows, tokenMessage), NextCursor: next}, err
}

// RevokeToken ends one of the caller's tokens or, for an admin, any in the tenant.
func (s *Store) RevokeToken(ctx context.Context, who Caller, id uuid.UUID) error {
	rows, err := s.q.RevokeToken(ctx, dbgen.RevokeTokenParams{ID: id, CallerID: who.ID, Admin: who.Admin, TenantID: who.TenantID})
	return affected("token", rows, err)
}

func tokenMessage(t dbgen.Token) *pb.Token {
	return &pb.Token{
		Id: t.ID.String(), UserId: t.UserID.String(), Name: t.Name,
		CreatedAt: timestamppb.New(t.CreatedAt), ExpiresAt: stamp(t.ExpiresAt), RevokedAt: stamp(t.RevokedAt),
	}
}

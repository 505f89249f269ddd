package accounts

import (
	"context"
	"time"

	"github.com/google/uuid"
	"golang.org/x/oauth2"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	// LinkLifetime is how long a sign-in link waits to be used.
	LinkLifetime = 15 * time.Minute
	// SignInLifetime is how long a browser or a command line stays signed in.
	SignInLifetime = 30 * 24 * time.Hour
)

// CreateLink returns the code of a one-time sign-in link.
func (s *Store) CreateLink(ctx context.Context, user uuid.UUID) (string, error) {
	return s.createLink(ctx, core.Caller{Scope: core.FullScope}, dbgen.InsertTokenParams{UserID: user})
}

// CreateLoginCode returns a one-time code that signs in, as the caller, whoever also has the verifier of a PKCE challenge.
func (s *Store) CreateLoginCode(ctx context.Context, who core.Caller, challenge string) (string, error) {
	return s.createLink(ctx, who, dbgen.InsertTokenParams{UserID: who.ID, MadeFrom: &who.OriginID, Challenge: challenge})
}

func (s *Store) createLink(ctx context.Context, maker core.Caller, p dbgen.InsertTokenParams) (string, error) {
	now, err := s.db.Queries.Now(ctx)
	if err != nil {
		return "", err
	}
	p.Kind, p.Name, p.ExpiresAt = "link", "sign-in link", noLaterThanToken(maker, now.Add(LinkLifetime))
	link, err := issueToken(ctx, s.db.Queries, maker.Scope, p)
	return link.GetToken(), err
}

// SignIn trades the caller's token or link for a token of the same scope that a browser keeps, so that
// signing out leaves the first alone. With a verifier, it is for the command line.
func (s *Store) SignIn(ctx context.Context, who core.Caller, verifier string) (string, error) {
	name, challenge := "browser sign-in", ""
	if verifier != "" {
		name, challenge = "command-line sign-in", oauth2.S256ChallengeFromVerifier(verifier)
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (string, error) {
		if who.Credential == core.ByLink {
			if spent, err := q.SpendLink(ctx, who.CredentialID, challenge); err != nil || spent == 0 {
				return "", fault.First(err, fault.Unauthenticated("the sign-in link was already used, or is for another sign-in"))
			}
		}
		return signIn(ctx, q, who, name, SignInLifetime)
	})
}

// noLaterThanToken keeps what is made from a token from outliving it.
func noLaterThanToken(who core.Caller, expires time.Time) *time.Time {
	if !who.TokenExpires.IsZero() && who.TokenExpires.Before(expires) {
		return &who.TokenExpires
	}
	return &expires
}

func signIn(ctx context.Context, q *dbgen.Queries, who core.Caller, name string, lifetime time.Duration) (string, error) {
	now, err := q.Now(ctx)
	if err != nil {
		return "", err
	}
	expires := noLaterThanToken(who, now.Add(lifetime))
	token, err := issueToken(ctx, q, who.Scope, dbgen.InsertTokenParams{UserID: who.ID, Kind: "browser", Name: name, ExpiresAt: expires, MadeFrom: &who.OriginID})
	if err != nil {
		return "", err
	}
	return token.GetToken(), recordSignIn(ctx, q, who, vocab.WasSignedIn, changes.Field("token", "", name))
}

// SignOut ends the token that the caller came with.
func (s *Store) SignOut(ctx context.Context, who core.Caller) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if _, err := q.RevokeToken(ctx, dbgen.RevokeTokenParams{ID: who.CredentialID, CallerID: who.ID}); err != nil {
			return err
		}
		return recordSignIn(ctx, q, who, vocab.WasSignedOut)
	})
}

func recordSignIn(ctx context.Context, q *dbgen.Queries, who core.Caller, verb string, fields ...*pb.FieldChange) error {
	user, err := GetUser(ctx, q, who.TenantID, who.ID)
	if err != nil {
		return err
	}
	change := UserChange(user, user)
	change.Verb, change.Fields = verb, fields
	return changes.Record(ctx, q, change)
}

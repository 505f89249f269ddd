// Package account serves the calls about who a caller is: tokens, sign-ins and identities.
package account

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/api/internal/sso"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const maxScopeTasks = 100

type accountService struct {
	store *accounts.Store
	// sso is nil where single sign-on is not set up.
	sso *sso.Client
}

// Register adds AccountService and SignInService to a server.
func Register(server grpc.ServiceRegistrar, store *accounts.Store, provider *sso.Client, options *pb.SignInOptions) {
	pb.RegisterAccountServiceServer(server, &accountService{store: store, sso: provider})
	pb.RegisterSignInServiceServer(server, &signInService{store: store, options: options})
}

func (s *accountService) GetMe(ctx context.Context, _ *pb.GetMeRequest) (*pb.User, error) {
	who := rpc.Caller(ctx)
	return s.store.GetUser(ctx, who.TenantID, who.ID)
}

func (s *accountService) CreateToken(ctx context.Context, req *pb.CreateTokenRequest) (*pb.Token, error) {
	name := cmp.Or(req.Name, "API token")
	holder, holderErr := s.holder(ctx, req.UserId)
	expires, expiresErr := taskspec.Instant("expires_at", req.ExpiresAt)
	scope, scopeErr := scopeOf(req)
	if err := fault.First(holderErr, fault.Name("name", &name), expiresErr, scopeErr); err != nil {
		return nil, err
	}
	// A token cannot make one that outlasts it, or the expiry of a leaked token would protect nothing.
	if limit := rpc.Caller(ctx).TokenExpires; expires.IsZero() {
		expires = limit
	} else if !limit.IsZero() && expires.After(limit) {
		return nil, fault.Invalid("expires_at", "must not be later than that of the token that asks, %s", limit.UTC().Format(time.RFC3339))
	}
	return s.store.CreateToken(ctx, holder, name, scope, expires)
}

func scopeOf(req *pb.CreateTokenRequest) (core.Scope, error) {
	scope, implied := core.Scope{Name: req.Scope}, vocab.ScopeFull
	if len(req.TaskIds) > 0 {
		implied = vocab.ScopeRun
	}
	switch err := fault.OneOf("scope", &scope.Name, implied, vocab.ScopeFull, vocab.ScopeRead, vocab.ScopeRun); {
	case err != nil:
		return scope, err
	case scope.Name != vocab.ScopeRun && len(req.TaskIds) > 0:
		return scope, fault.Invalid("task_ids", "are only for the scope run")
	case scope.Name == vocab.ScopeRun && (len(req.TaskIds) == 0 || len(req.TaskIds) > maxScopeTasks):
		return scope, fault.Invalid("task_ids", "must name 1 to %d tasks for the scope run", maxScopeTasks)
	}
	for _, text := range req.TaskIds {
		id, err := uuid.Parse(text)
		if err != nil {
			return scope, fault.Invalid("task_ids", "%.80q is not the ID of a task", text)
		}
		if !slices.Contains(scope.Tasks, id) {
			scope.Tasks = append(scope.Tasks, id)
		}
	}
	return scope, nil
}

func (s *accountService) ListTokens(ctx context.Context, req *pb.ListTokensRequest) (*pb.ListTokensResponse, error) {
	holder, holderErr := s.holder(ctx, req.UserId)
	page, pageErr := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err := fault.First(holderErr, pageErr); err != nil {
		return nil, err
	}
	items, next, err := s.store.ListTokens(ctx, rpc.Caller(ctx), holder, page)
	return &pb.ListTokensResponse{Items: items, NextCursor: next}, err
}

func (s *accountService) RevokeToken(ctx context.Context, req *pb.RevokeTokenRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.RevokeToken(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

// holder returns whose tokens a request is about: the caller's or, for an admin, those of any user of the tenant.
func (s *accountService) holder(ctx context.Context, user string) (uuid.UUID, error) {
	who := rpc.Caller(ctx)
	if user == "" || user == who.ID.String() {
		return who.ID, nil
	}
	id := rpc.ID(user)
	if err := rpc.RequireAdmin(who); err != nil {
		return uuid.Nil, err
	}
	_, err := s.store.GetUser(ctx, who.TenantID, id)
	return id, err
}

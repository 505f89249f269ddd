package rpc

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// An Authenticator returns the caller that a secret stands for, acting for a team unless that is empty.
type Authenticator func(ctx context.Context, secret, team string) (core.Caller, error)

// isPublic reports whether a method needs no credential.
func isPublic(method string) bool {
	return strings.HasPrefix(method, "/grpc.health.") || strings.HasPrefix(method, "/grpc.reflection.") || method == pb.SignInService_GetSignInOptions_FullMethodName
}

// accepts reports whether a method may be called with a kind of credential.
func accepts(method string, credential core.Credential) bool {
	switch method {
	case pb.TriggerService_CallTrigger_FullMethodName:
		return credential == core.ByTrigger
	case pb.PingService_Ping_FullMethodName:
		return credential == core.ByPing
	case pb.SignInService_SignIn_FullMethodName:
		return credential == core.ByToken || credential == core.ByLink
	}
	return credential == core.ByToken
}

// bearer returns the secret in an Authorization header.
func bearer(authorization string) (string, error) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "bearer") {
		return "", fault.Unauthenticated("send a token, as Authorization: Bearer TOKEN")
	}
	return strings.TrimSpace(secret), nil
}

// authenticate returns ctx with the caller of the call that it belongs to, or refuses that call.
func authenticate(ctx context.Context, find Authenticator) (context.Context, error) {
	method, _ := grpc.Method(ctx)
	if isPublic(method) {
		return ctx, nil
	}
	secret, err := bearer(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""))
	if err != nil {
		return nil, err
	}
	rule, team := ruleOf(method), ""
	if rule.about == anOwner {
		team = strings.Join(metadata.ValueFromIncomingContext(ctx, vocab.TeamHeader), ",")
	}
	who, err := find(ctx, secret, team)
	if err != nil {
		return nil, err
	}
	if !accepts(method, who.Credential) {
		return nil, fault.Unauthenticated("this call takes another kind of token")
	}
	return core.WithCaller(core.WithActor(ctx, who.Person()), who), fault.First(checkScope(method, who.Scope), rule.check(who))
}

// Reauthenticate refuses a long call whose token has since expired or been revoked, or whose caller has left the team.
func Reauthenticate(ctx context.Context, find Authenticator) error {
	_, err := authenticate(ctx, find)
	return err
}

// Caller returns who made the call. Only a handler may ask.
func Caller(ctx context.Context) core.Caller {
	who, _ := core.CallerOf(ctx)
	return who
}

package rpc

import (
	"context"
	"strings"

	"google.golang.org/grpc/metadata"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// An Authenticator returns the caller that a secret stands for.
type Authenticator func(ctx context.Context, secret string) (core.Caller, error)

type callerKey struct{}

// isPublic reports whether a method needs no credential.
func isPublic(method string) bool {
	return strings.HasPrefix(method, "/grpc.health.") || strings.HasPrefix(method, "/grpc.reflection.")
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

func authenticate(find Authenticator) auth.AuthFunc {
	return func(ctx context.Context) (context.Context, error) {
		method, _ := grpc.Method(ctx)
		if isPublic(method) {
			return ctx, nil
		}
		secret, err := bearer(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""))
		if err != nil {
			return nil, err
		}
		who, err := find(ctx, secret)
		if err == nil && !accepts(method, who.Credential) {
			err = fault.Unauthenticated("this call takes another kind of token")
		}
		return context.WithValue(core.WithActor(ctx, who.Person()), callerKey{}, who), err
	}
}

// Reauthenticate refuses a long call whose token has since expired or been revoked.
func Reauthenticate(ctx context.Context, find Authenticator) error {
	_, err := authenticate(find)(ctx)
	return err
}

// Caller returns who made the call. Only a handler may ask.
func Caller(ctx context.Context) core.Caller { return ctx.Value(callerKey{}).(core.Caller) }

// Admin returns the caller, or refuses one who is not an admin.
func Admin(ctx context.Context) (core.Caller, error) {
	if who := Caller(ctx); who.Admin {
		return who, nil
	} else if !who.Enabled {
		return core.Caller{}, fault.Forbidden("only an admin may do this, and not while Belfry is switched off for them")
	}
	return core.Caller{}, fault.Forbidden("only an admin may do this")
}

// Operator returns the caller, or refuses one who does not manage the deployment.
func Operator(ctx context.Context) (core.Caller, error) {
	if who := Caller(ctx); who.Operator {
		return who, nil
	}
	return core.Caller{}, fault.Forbidden("only an admin of the first tenant may do this")
}

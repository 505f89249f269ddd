package rpc

import (
	"context"
	"strings"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

type callerKey struct{}

func authenticate(st *store.Store) auth.AuthFunc {
	return func(ctx context.Context) (context.Context, error) {
		method, _ := grpc.Method(ctx)
		if strings.HasPrefix(method, "/grpc.health.") || strings.HasPrefix(method, "/grpc.reflection.") {
			return ctx, nil
		}
		token, err := auth.AuthFromMD(ctx, "bearer")
		if err != nil {
			return nil, fault.Unauthenticated("send a token, as Authorization: Bearer TOKEN")
		}
		who, err := st.Authenticate(ctx, strings.TrimSpace(token))
		return context.WithValue(ctx, callerKey{}, who), err
	}
}

// Reauthenticate refuses a long call whose token has since expired or been revoked.
func Reauthenticate(ctx context.Context, st *store.Store) error {
	_, err := authenticate(st)(ctx)
	return err
}

// Caller returns who made the call. Only a handler may ask.
func Caller(ctx context.Context) store.Caller { return ctx.Value(callerKey{}).(store.Caller) }

// Admin returns the caller, or refuses one who is not an admin.
func Admin(ctx context.Context) (store.Caller, error) {
	if who := Caller(ctx); who.Admin {
		return who, nil
	}
	return store.Caller{}, fault.Forbidden("only an admin may do this")
}

// Operator returns the caller, or refuses one who does not manage the deployment.
func Operator(ctx context.Context) (store.Caller, error) {
	if who := Caller(ctx); who.Operator {
		return who, nil
	}
	return store.Caller{}, fault.Forbidden("only an admin of the first tenant may do this")
}

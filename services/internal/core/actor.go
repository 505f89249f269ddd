package core

import (
	"context"

	"github.com/google/uuid"
)

type actorKey struct{}

// WithActor returns a context whose changes are recorded as a user's. With uuid.Nil they are Belfry's own.
func WithActor(ctx context.Context, user uuid.UUID) context.Context {
	return context.WithValue(ctx, actorKey{}, user)
}

// Actor returns the user who answers for what is done under ctx, or uuid.Nil where Belfry acts by itself.
func Actor(ctx context.Context) uuid.UUID {
	user, _ := ctx.Value(actorKey{}).(uuid.UUID)
	return user
}

// Person returns the user who made a call. A trigger or ping URL stands for nobody, so that gives uuid.Nil.
func (c Caller) Person() uuid.UUID {
	if c.Credential == ByTrigger || c.Credential == ByPing {
		return uuid.Nil
	}
	return c.ID
}

// Package core has the few types and tables that every other package speaks in. It does no I/O.
package core

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// The rows that the first migration makes.
var (
	FirstTenant = uuid.UUID{15: 1}
	SystemUser  = uuid.UUID{15: 2}
)

// A Credential is a kind of secret with which a call can come.
type Credential int

// The credentials. Only a token is good for more than one method.
const (
	ByToken Credential = iota
	ByLink
	ByTrigger
	ByPing
)

// A Caller is an authenticated user.
type Caller struct {
	ID, TenantID uuid.UUID
	// OwnerID is whose tasks, secrets and other things the call is about. Package accounts alone decides it.
	OwnerID uuid.UUID
	// Role is what the caller may do with that owner's things. With their own, they are an editor.
	Role Role
	// Scope is how much of that the token allows.
	Scope      Scope
	Credential Credential
	// CredentialID is the ID of the token or the link, or of the task of a trigger or a ping.
	CredentialID uuid.UUID
	// OriginID is CredentialID too, except for a browser's sign-in, where it is that of what the sign-in was made from.
	OriginID uuid.UUID
	Admin    bool
	// Operator is an admin of the first tenant, who also manages the deployment.
	Operator bool
	// Enabled is false while Belfry is switched off for the user, or for the team that the call is about.
	Enabled bool
	// TokenExpires is when the API token that the caller came with expires, if it does.
	TokenExpires time.Time
}

type callerKey struct{}

// WithCaller returns the context of a call that who makes.
func WithCaller(ctx context.Context, who Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, who)
}

// CallerOf returns who made the call that ctx belongs to. Nobody did if Belfry acts by itself.
func CallerOf(ctx context.Context) (who Caller, known bool) {
	who, known = ctx.Value(callerKey{}).(Caller)
	return who, known
}

// InTeam reports whether the call is about a team's things rather than the caller's own.
func (c Caller) InTeam() bool { return c.OwnerID != c.ID }

// Owners lists whose tasks and runs the caller sees.
func (c Caller) Owners() []uuid.UUID {
	if c.Operator && !c.InTeam() {
		return []uuid.UUID{c.OwnerID, SystemUser}
	}
	return []uuid.UUID{c.OwnerID}
}

// VisibleTask returns a task's ID for an answer, or nil for the task of an owner's conversations, which has the owner's own ID.
func VisibleTask(task, owner uuid.UUID) *string {
	if task == owner {
		return nil
	}
	return new(task.String())
}

// Package changes keeps the record of who changed what. Whoever changes something calls [Record] in the same transaction.
package changes

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// Readers are who may see a change: owners, by their IDs, and the admins of tenants, by the tenants' IDs.
type Readers []uuid.UUID

// Operators are the readers of what belongs to the whole deployment.
var Operators = Readers{core.FirstTenant}

// A Change is what happened to one thing.
type Change struct {
	// Kind is one of [vocab.ChangeKinds].
	Kind string
	// Verb is one of [vocab.ChangeVerbs]. If it is empty, the thing was created if there is no Before,
	// deleted if there is no After, and otherwise updated.
	Verb string
	// ID and Name are the thing's. Some things have no ID.
	ID, Name string
	Readers  Readers
	// Task is the task that the thing belongs to, if any.
	Task uuid.UUID
	// Before and After are the thing as the API shows it. The record keeps the fields that differ, without credentials.
	Before, After proto.Message
	// Fields are further differences, which Before and After do not show.
	Fields []*pb.FieldChange

	revision int32
}

// Owned returns a change to something that its owner knows by name.
func Owned(owner uuid.UUID, kind, name string, before, after proto.Message) Change {
	return Change{Kind: kind, Name: name, Readers: Readers{owner}, Before: before, After: after}
}

// Hidden says that a field has changed whose value is a secret.
func Hidden(field string) *pb.FieldChange { return &pb.FieldChange{Field: field, Hidden: true} }

// Field says how a field has changed. An empty value is an unset one.
func Field(field, before, after string) *pb.FieldChange {
	return describe(field, postgres.NullIfZero(before), postgres.NullIfZero(after))
}

// Record writes a change as that of [core.Actor]. An update in which nothing differs is left out.
func Record(ctx context.Context, q *dbgen.Queries, change Change) error {
	fields, err := Compare(change.Before, change.After)
	if err != nil {
		return err
	}
	if slices.Contains(change.Readers, change.Task) {
		change.Task = uuid.Nil // It is the task of an owner's conversations, which no answer shows.
	}
	detail, verb := &pb.Change{}, change.verb()
	detail.Fields, detail.MoreFields = limit(slices.Concat(change.Fields, fields))
	if verb == vocab.WasUpdated && len(detail.Fields) == 0 && change.revision == 0 {
		return nil
	}
	return q.InsertChange(ctx, dbgen.InsertChangeParams{
		ID: postgres.NewID(), Readers: change.Readers, ActorID: postgres.NullIfZero(core.Actor(ctx)), Kind: change.Kind, Verb: verb,
		SubjectID: change.ID, SubjectName: change.Name, TaskID: postgres.NullIfZero(change.Task), Revision: change.revision, Detail: detail,
	})
}

func (c Change) verb() string {
	switch {
	case c.Verb != "":
		return c.Verb
	case absent(c.After):
		return vocab.WasDeleted
	case absent(c.Before):
		return vocab.WasCreated
	}
	return vocab.WasUpdated
}

// absent also holds for a nil pointer of a message's type.
func absent(m proto.Message) bool { return m == nil || !m.ProtoReflect().IsValid() }

// Automatic returns a context for what Belfry does by itself in the course of someone's call.
func Automatic(ctx context.Context) context.Context { return core.WithActor(ctx, uuid.Nil) }

// StartedRuns notes on new runs that the actor asked for them. It does nothing if no person did.
func StartedRuns(ctx context.Context, q *dbgen.Queries, runs ...uuid.UUID) error {
	if core.Actor(ctx) == uuid.Nil || len(runs) == 0 {
		return nil
	}
	return q.SetRunsStarter(ctx, core.Actor(ctx), runs)
}

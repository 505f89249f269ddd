package changes

import (
	"context"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// Retention is how long a change is kept, unless it made a revision of a task.
const Retention = 2 * 365 * 24 * time.Hour

// A Store reads and prunes the record.
type Store struct{ db *postgres.DB }

// New returns a store on db.
func New(db *postgres.DB) *Store { return &Store{db} }

// A Filter narrows a list of changes. Zero fields match everything.
type Filter struct {
	Task       *uuid.UUID
	Kind, Verb string
	// Actor and Subject are each an ID or a name.
	Actor, Subject string
	Since          time.Time
}

// List returns a page of the changes to what the call's owner has. An admin who does not act for a team also gets those of the tenant.
func (s *Store) List(ctx context.Context, who core.Caller, filter Filter, page postgres.PageRequest) ([]*pb.Change, *string, error) {
	readers := who.Owners()
	if who.Admin && !who.InTeam() {
		readers = append(readers, who.TenantID)
	}
	rows, err := s.db.Queries.ListChanges(ctx, dbgen.ListChangesParams{
		Readers: readers, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch(),
		TaskID: filter.Task, Kind: filter.Kind, Verb: filter.Verb, Actor: filter.Actor, Subject: filter.Subject, Since: filter.Since,
	})
	rows, next := postgres.CutBySize(page, rows,
		func(c dbgen.Change) (time.Time, uuid.UUID) { return c.At, c.ID },
		func(c dbgen.Change) int { return proto.Size(c.Detail) })
	return postgres.Map(rows, changeMessage), next, err
}

func changeMessage(row dbgen.Change) *pb.Change {
	c := row.Detail
	c.Id, c.At, c.Kind, c.Action = row.ID.String(), timestamppb.New(row.At), row.Kind, row.Kind+"."+row.Verb
	c.ActorId, c.ActorName, c.Automatic = postgres.IDText(row.ActorID), row.ActorName, row.ActorID == nil
	c.SubjectId, c.SubjectName, c.TaskId, c.Revision = row.SubjectID, row.SubjectName, postgres.IDText(row.TaskID), postgres.NullIfZero(row.Revision)
	return c
}

// Prune deletes the changes that are past their [Retention].
func (s *Store) Prune(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) { return s.db.Queries.DeleteOldChanges(ctx, Retention, postgres.DeleteBatch) })
}

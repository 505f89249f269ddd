package catalog

import (
	"context"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// CreateGroup adds a group of the caller's.
func (s *Store) CreateGroup(ctx context.Context, who core.Caller, name string) (*pb.Group, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Group, error) {
		row, err := q.InsertGroup(ctx, postgres.NewID(), who.OwnerID, name)
		if err != nil {
			return nil, postgres.Named("group", name, err)
		}
		return groupMessage(row), recordGroup(ctx, q, vocab.WasCreated, row)
	})
}

// EnsureGroup returns the ID of an owner's group of some name, which it makes if there is none.
func EnsureGroup(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, name string) (uuid.UUID, error) {
	row := dbgen.Group{ID: postgres.NewID(), OwnerID: owner, Name: name}
	id, err := q.EnsureGroup(ctx, row.ID, owner, name)
	if err != nil || id != row.ID {
		return id, err
	}
	return id, recordGroup(ctx, q, vocab.WasCreated, row)
}

func recordGroup(ctx context.Context, q *dbgen.Queries, verb string, g dbgen.Group, fields ...*pb.FieldChange) error {
	return changes.Record(ctx, q, changes.Change{Kind: vocab.OfGroup, Verb: verb, ID: g.ID.String(), Name: g.Name, Readers: changes.Readers{g.OwnerID}, Fields: fields})
}

// ListGroups returns a page of the caller's groups.
func (s *Store) ListGroups(ctx context.Context, who core.Caller, page postgres.PageRequest) ([]*pb.Group, *string, error) {
	rows, err := s.db.Queries.ListGroups(ctx, dbgen.ListGroupsParams{OwnerID: who.OwnerID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(g dbgen.Group) (time.Time, uuid.UUID) { return g.CreatedAt, g.ID })
	return postgres.Map(rows, groupMessage), next, err
}

// RenameGroup renames one of the caller's groups.
func (s *Store) RenameGroup(ctx context.Context, who core.Caller, id uuid.UUID, name string) (*pb.Group, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Group, error) {
		before, err := q.LockGroup(ctx, id, who.OwnerID)
		if err != nil || before.Name == name {
			return groupMessage(before), postgres.Found("group", err)
		}
		row, err := q.RenameGroup(ctx, name, id, who.OwnerID)
		if err != nil {
			return nil, postgres.Named("group", name, err)
		}
		return groupMessage(row), recordGroup(ctx, q, vocab.WasUpdated, row, changes.Field("name", before.Name, name))
	})
}

// DeleteGroup removes one of the caller's groups. One that has tasks needs force, and leaves them in none.
func (s *Store) DeleteGroup(ctx context.Context, who core.Caller, id uuid.UUID, force bool) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := (Removal{"group", id.String(), force}).Check(ctx, q, who); err != nil {
			return err
		}
		row, err := q.DeleteGroup(ctx, id, who.OwnerID)
		if err != nil {
			return postgres.Found("group", err)
		}
		return recordGroup(ctx, q, vocab.WasDeleted, row)
	})
}

// CheckGroup refuses a group that is not the owner's. Nil is no group.
func CheckGroup(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, group *uuid.UUID) error {
	if group == nil {
		return nil
	}
	owns, err := q.OwnsGroup(ctx, *group, owner)
	if err == nil && !owns {
		return fault.Invalid("group_id", "no such group")
	}
	return err
}

func groupMessage(g dbgen.Group) *pb.Group {
	return &pb.Group{Id: g.ID.String(), Name: g.Name, CreatedAt: timestamppb.New(g.CreatedAt)}
}

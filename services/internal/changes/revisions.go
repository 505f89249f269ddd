package changes

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// Revisions returns a page of the revisions of one of the caller's tasks, which may be deleted.
// It compares the stored definitions, so it also covers the revisions that are older than the record.
func (s *Store) Revisions(ctx context.Context, who core.Caller, task uuid.UUID, page postgres.PageRequest) ([]*pb.TaskRevision, *string, error) {
	rows, err := s.db.Queries.ListTaskRevisions(ctx, dbgen.ListTaskRevisionsParams{TaskID: task, Owners: who.Owners(), Before: page.At, PageSize: page.Fetch()})
	if err != nil || len(rows) == 0 {
		owns, ownsErr := s.db.Queries.OwnsTask(ctx, task, who.Owners())
		if err := fault.First(err, ownsErr); err != nil || owns {
			return nil, nil, err
		}
		return nil, nil, fault.NotFound("task")
	}
	// A task's revisions are saved under its lock, one after another, so their times alone order them.
	rows, next := postgres.CutBySize(page, rows,
		func(r dbgen.ListTaskRevisionsRow) (time.Time, uuid.UUID) { return r.CreatedAt, uuid.Nil },
		func(r dbgen.ListTaskRevisionsRow) int { return proto.Size(r.Spec) + proto.Size(r.EarlierSpec) })
	items := make([]*pb.TaskRevision, len(rows))
	for i, row := range rows {
		if items[i], err = revisionMessage(row); err != nil {
			return nil, nil, fmt.Errorf("reading revision %d of task %s: %w", row.Revision, task, err)
		}
	}
	return items, next, nil
}

func revisionMessage(row dbgen.ListTaskRevisionsRow) (*pb.TaskRevision, error) {
	fields, err := Compare(row.EarlierSpec, row.Spec)
	revision := &pb.TaskRevision{Revision: row.Revision, At: timestamppb.New(row.CreatedAt), ActorId: postgres.IDText(row.ActorID), ActorName: postgres.Value(row.ActorName)}
	revision.Fields, revision.MoreFields = limit(fields)
	if row.Verb != nil {
		revision.Action = vocab.OfTask + "." + *row.Verb
	}
	return revision, err
}

package store

import (
	"context"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// ListGrants returns a page of the caller's grants: all, or those of one task.
func (s *Store) ListGrants(ctx context.Context, who Caller, task *uuid.UUID, page Page) (*pb.ListGrantsResponse, error) {
	rows, err := s.q.ListGrants(ctx, dbgen.ListGrantsParams{OwnerID: who.ID, TaskID: task, Before: page.at, BeforeID: page.id, PageSize: page.fetch()})
	rows, next := cut(page, rows, func(r dbgen.ListGrantsRow) position { return position{r.Grant.CreatedAt, r.Grant.ID} })
	return &pb.ListGrantsResponse{NextCursor: next, Items: mapped(rows, func(r dbgen.ListGrantsRow) *pb.Grant {
		g := r.Grant
		return &pb.Grant{
			Id: g.ID.String(), TaskId: visibleTask(g.TaskID, g.OwnerID), TaskName: r.TaskName, Target: g.Target,
			UseCount: g.UseCount, CreatedAt: timestamppb.New(g.CreatedAt), LastUsedAt: stamp(g.LastUsedAt),
		}
	})}, err
}

// RevokeGrant ends one of the caller's grants.
func (s *Store) RevokeGrant(ctx context.Context, who Caller, id uuid.UUID) error {
	rows, err := s.q.DeleteGrant(ctx, id, who.ID)
	return affected("grant", rows, err)
}

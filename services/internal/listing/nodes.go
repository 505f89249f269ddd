package listing

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// ListNodes returns the live executors, the primary first.
func (s *Store) ListNodes(ctx context.Context) ([]*pb.Node, error) {
	rows, err := s.db.Queries.LiveNodes(ctx)
	var items []*pb.Node
	for i, row := range rows {
		node := &pb.Node{
			Id: row.ID, Primary: i == 0 && !row.Draining, Draining: row.Draining, Slots: row.Slots, ActiveRuns: row.ActiveRuns,
			JoinedAt: timestamppb.New(row.JoinedAt), LeaseExpiresAt: timestamppb.New(row.LeaseExpiresAt),
		}
		for _, route := range row.Routes {
			if ref, ok := policy.HandlerRef(route); ok {
				node.Handlers = append(node.Handlers, ref)
			} else {
				node.Kinds = append(node.Kinds, route)
			}
		}
		items = append(items, node)
	}
	return items, err
}

package store

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// RenewNode tells that an executor is alive, what it serves and how busy it is.
func (s *Store) RenewNode(ctx context.Context, node policy.Node, slots, active int, lease time.Duration) error {
	return s.q.RenewNode(ctx, dbgen.RenewNodeParams{ID: node.ID, Routes: node.Routes, Slots: int32(slots), ActiveRuns: int32(active), Lease: lease})
}

// RetireNode gives up an executor's lease at once. Runs that waited for it as
// primary move on, and those that only it could do are cancelled.
func (s *Store) RetireNode(ctx context.Context, id string, batch int32) error {
	return s.tx(ctx, func(q *dbgen.Queries) error {
		if err := q.DeleteNode(ctx, id); err != nil {
			return err
		}
		if err := q.CancelLane(ctx, id); err != nil {
			return err
		}
		if _, err := q.RerouteRuns(ctx, batch); err != nil {
			return err
		}
		return signal(ctx, q, OutboxChanged)
	})
}

// ListNodes returns the live executors, the primary first.
func (s *Store) ListNodes(ctx context.Context) (*pb.ListNodesResponse, error) {
	rows, err := s.q.LiveNodes(ctx)
	list := &pb.ListNodesResponse{}
	for i, row := range rows {
		node := &pb.Node{
			Id: row.ID, Primary: i == 0, Slots: row.Slots, ActiveRuns: row.ActiveRuns,
			JoinedAt: timestamppb.New(row.JoinedAt), LeaseExpiresAt: timestamppb.New(row.LeaseExpiresAt),
		}
		for _, route := range row.Routes {
			if ref, ok := policy.HandlerRef(route); ok {
				node.Handlers = append(node.Handlers, ref)
			} else {
				node.Kinds = append(node.Kinds, route)
			}
		}
		list.Items = append(list.Items, node)
	}
	return list, err
}

func liveNodes(ctx context.Context, q *dbgen.Queries) ([]policy.Node, error) {
	rows, err := q.LiveNodes(ctx)
	return mapped(rows, func(n dbgen.Node) policy.Node { return policy.Node{ID: n.ID, Routes: n.Routes} }), err
}

package scheduling

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// ErrNameTaken means that a newer process has taken over an executor's name.
var ErrNameTaken = errors.New("another executor has started with the same --node-id")

// A NodeState is what an executor's process tells of itself.
type NodeState struct {
	policy.Node
	// Instance tells the process from others that were given its name.
	Instance uuid.UUID
	// TakeOver claims the name even if it is in use: its holder may have crashed a moment ago.
	TakeOver      bool
	Draining      bool
	Slots, Active int32
}

// RenewNode tells that an executor is alive, or returns ErrNameTaken.
func (s *Store) RenewNode(ctx context.Context, node NodeState, lease time.Duration, batch int32) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		switch rows, err := q.RenewNode(ctx, dbgen.RenewNodeParams{
			ID: node.ID, Instance: node.Instance, TakeOver: node.TakeOver, Draining: node.Draining,
			Routes: node.Routes, Slots: node.Slots, ActiveRuns: node.Active, Lease: lease,
		}); {
		case err != nil:
			return err
		case rows == 0:
			return ErrNameTaken
		case node.Draining:
			return s.vacate(ctx, q, node.ID, batch)
		}
		return nil
	})
}

// RetireNode gives up an executor's lease at once, unless another process has its name by now.
func (s *Store) RetireNode(ctx context.Context, id string, instance uuid.UUID, batch int32) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if rows, err := q.DeleteNode(ctx, id, instance); err != nil || rows == 0 {
			return err
		}
		return s.vacate(ctx, q, id, batch)
	})
}

// vacate moves on the runs that waited for a node as primary, and cancels those that only it could do.
func (s *Store) vacate(ctx context.Context, q *dbgen.Queries, node string, batch int32) error {
	waiting, err := q.LockLane(ctx, node)
	if _, err := finishAll(ctx, s, q, cancelled("The node left before the run started."), waiting, err); err != nil {
		return err
	}
	if _, err := q.RerouteRuns(ctx, batch); err != nil {
		return err
	}
	return postgres.Signal(ctx, q, postgres.OutboxChanged)
}

// OpenNodes returns the executors that take runs, in order of seniority.
func OpenNodes(ctx context.Context, q *dbgen.Queries) ([]policy.Node, error) {
	rows, err := q.OpenNodes(ctx)
	return postgres.Map(rows, func(n dbgen.OpenNodesRow) policy.Node { return policy.Node{ID: n.ID, Routes: n.Routes} }), err
}

// A NodeLease is an executor's entry, which stays for a day after its lease has ended.
type NodeLease struct {
	ID             string
	Routes         []string
	Draining       bool
	Lease          time.Duration
	LeaseExpiresAt time.Time
}

// NodeLeases returns every executor that has not left in good order.
func (s *Store) NodeLeases(ctx context.Context) ([]NodeLease, error) {
	rows, err := s.db.Queries.NodeLeases(ctx)
	return postgres.Map(rows, func(r dbgen.NodeLeasesRow) NodeLease { return NodeLease(r) }), err
}

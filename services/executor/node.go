package executor

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
)

const retireTimeout = 5 * time.Second

// keepNode keeps this executor listed until ctx ends, and then gives up its place.
func (e *executor) keepNode(ctx context.Context) {
	defer context.AfterFunc(e.intake, e.nodeChanged.Wake)()
	named, lose := context.WithCancel(ctx)
	defer lose()
	e.health.Run(named, e.log, "renewing the node's lease", e.nodeChanged, func(ctx context.Context) (time.Duration, error) {
		err := e.renewNode(ctx, false)
		if errors.Is(err, scheduling.ErrNameTaken) {
			e.log.Error("this executor takes no more runs", "node", e.node, "error", err)
			e.drain()
			e.contact.node.Advance(math.MaxInt64) // There is no lease of the node left to renew.
			lose()
			err = nil
		}
		return e.AckWait / renewalsPerLease, err
	})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retireTimeout)
	defer cancel()
	if err := e.store.Scheduling.RetireNode(ctx, e.node, e.instance, batch); err != nil {
		e.log.Warn("the node stays listed until its lease lapses", "error", err)
	}
}

func (e *executor) joinNodes(ctx context.Context) error { return e.renewNode(ctx, true) }

func (e *executor) renewNode(ctx context.Context, takeOver bool) error {
	// A renewal that was only abandoned could still arrive after the node has retired.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(e.AckWait/2, retireTimeout))
	defer cancel()
	asked := e.clock.Now()
	routes, err := e.servedRoutes(ctx)
	if err != nil {
		return err
	}
	shared, err := e.store.Accounts.HasSeveralUsers(ctx)
	if err != nil {
		return err
	}
	if e.shared.Swap(shared) != shared {
		e.jobs.setShared(shared)
	}
	err = e.store.Scheduling.RenewNode(ctx, scheduling.NodeState{
		Node: policy.Node{ID: e.node, Routes: routes}, Instance: e.instance, TakeOver: takeOver,
		Draining: e.intake.Err() != nil, Slots: e.Slots, Active: int32(e.jobs.busy()),
	}, e.AckWait, batch)
	if err == nil {
		e.contact.node.Advance(asked)
	}
	return err
}

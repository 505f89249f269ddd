package executor

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

const retireTimeout = 5 * time.Second

// keepNode keeps this executor listed as live until ctx ends, and then gives up its place.
func (e *executor) keepNode(ctx context.Context) {
	loop.Run(ctx, e.log, "renewing the node's lease", e.nodeChanged, func(ctx context.Context) (time.Duration, error) {
		return e.AckWait / renewalsPerLease, e.renewNode(ctx)
	})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retireTimeout)
	defer cancel()
	if err := e.store.RetireNode(ctx, e.node, batch); err != nil {
		e.log.Warn("the node stays listed until its lease lapses", "error", err)
	}
}

func (e *executor) renewNode(ctx context.Context) error {
	// A renewal that was only abandoned could still arrive after the node has retired.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(e.AckWait/2, retireTimeout))
	defer cancel()
	routes, err := e.servedRoutes(ctx)
	if err != nil {
		return err
	}
	return e.store.RenewNode(ctx, policy.Node{ID: e.node, Routes: routes}, int(e.Slots), len(e.jobs.list()), e.AckWait)
}

package executor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// bulkPullers lets PostgreSQL claim one batch of a burst while the executor starts another.
const bulkPullers = 2

type delivery = bus.Delivery[[]core.RunRef]

// takeRuns pulls from this node's queue, and from those of each route that it has, until ctx ends.
func (e *executor) takeRuns(ctx context.Context) {
	var pullers sync.WaitGroup
	defer pullers.Wait()
	start := func(ctx context.Context, queue *bus.Queue[[]core.RunRef]) {
		pullers.Go(func() {
			e.health.Run(ctx, e.log, "taking runs", nil, func(ctx context.Context) (time.Duration, error) { return 0, e.pull(ctx, queue) })
		})
	}
	pullers.Go(func() { e.shareSlots(ctx) })
	start(ctx, e.bus.NodeQueue(e.node, e.AckWait))

	pulling := map[string]context.CancelFunc{}
	for ctx.Err() == nil {
		routes := e.runners.Routes()
		for route, stop := range pulling {
			if !slices.Contains(routes, route) {
				stop()
				delete(pulling, route)
			}
		}
		for _, route := range routes {
			if pulling[route] == nil {
				routeCtx, stop := context.WithCancel(ctx)
				pulling[route] = stop
				start(routeCtx, e.bus.RouteQueue(route, e.AckWait))
				for range bulkPullers {
					start(routeCtx, e.bus.BulkQueue(route, e.AckWait))
				}
			}
		}
		select {
		case <-e.routesChanged:
		case <-ctx.Done():
		}
	}
}

// pull asks a queue for as many runs as there are free slots.
func (e *executor) pull(ctx context.Context, queue *bus.Queue[[]core.RunRef]) error {
	// The wait is bounded, so that a pull always has its full time within the pass.
	waitCtx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	free := e.jobs.waitRoom(waitCtx)
	if free == 0 {
		return nil
	}
	var failed []error
	err := queue.Pull(ctx, min(free, batch/bulkPullers), func(deliveries []delivery) { failed = append(failed, e.accept(ctx, deliveries)) })
	return errors.Join(append(failed, err)...)
}

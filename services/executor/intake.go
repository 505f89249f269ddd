package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// claimRetry is how long a message waits after the database failed its claim.
const claimRetry = time.Second

type delivery = bus.Delivery[store.Ticket]

// takeRuns pulls from this node's queue, and from those of each route that it has, until ctx ends.
func (e *executor) takeRuns(ctx context.Context) {
	var pullers sync.WaitGroup
	defer pullers.Wait()
	start := func(ctx context.Context, queue *bus.Queue[store.Ticket]) {
		pullers.Go(func() {
			loop.Run(ctx, e.log, "taking runs", nil, func(ctx context.Context) (time.Duration, error) { return 0, e.pull(ctx, queue) })
		})
	}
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
				start(routeCtx, e.bus.CrowdQueue(route, e.AckWait))
			}
		}
		select {
		case <-e.routesChanged:
		case <-ctx.Done():
		}
	}
}

// pull asks a queue for as many runs as there are free slots.
func (e *executor) pull(ctx context.Context, queue *bus.Queue[store.Ticket]) error {
	// The wait is bounded, so that a pull always has its full time within the pass.
	waitCtx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	free := e.jobs.waitFree(waitCtx, 1)
	if free == 0 {
		return nil
	}
	var failed []error
	err := queue.Pull(ctx, min(free, batch), func(deliveries []delivery) { failed = append(failed, e.accept(ctx, deliveries)) })
	return errors.Join(append(failed, err)...)
}

// accept starts the runs that it has slots for and can claim.
func (e *executor) accept(ctx context.Context, deliveries []delivery) error {
	// All queues share the slots, so another may have taken them since this one asked.
	room := 0
	if ctx.Err() == nil {
		room = e.jobs.reserve(len(deliveries))
	}
	for _, extra := range deliveries[room:] {
		extra.Nak(0)
	}
	if room == 0 {
		return nil
	}
	offered := make(map[store.Ticket]delivery, room)
	for _, d := range deliveries[:room] {
		if _, repeat := offered[d.Value]; repeat {
			d.Ack()
		} else {
			offered[d.Value] = d
		}
	}

	// A claim that was committed and then abandoned would be a stuck run, so a drain does not cut it short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), e.AckWait)
	defer cancel()
	asked := time.Now()
	claims, err := e.store.ClaimRuns(ctx, e.node, e.AckWait, slices.Collect(maps.Keys(offered)))
	e.jobs.release(room - len(claims))
	for _, claim := range claims {
		e.start(claim, offered[claim.Ticket], asked)
		delete(offered, claim.Ticket)
	}
	if err == nil {
		err = e.failLapsed(ctx, offered)
	}
	for _, d := range offered {
		if err == nil {
			d.Ack()
		} else {
			d.Nak(claimRetry)
		}
	}
	return err
}

// failLapsed looks into offers that could not be claimed. Most are harmless
// repeats, but a redelivery is also how a dead executor's runs come to light.
func (e *executor) failLapsed(ctx context.Context, unclaimed map[store.Ticket]delivery) error {
	if len(unclaimed) == 0 {
		return nil
	}
	runs := make([]uuid.UUID, 0, len(unclaimed))
	for ticket := range unclaimed {
		runs = append(runs, ticket.RunID)
	}
	return e.store.FailLapsed(ctx, runs)
}

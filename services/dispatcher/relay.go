package dispatcher

import (
	"context"
	"time"
)

// relay publishes one batch of what waits in the database, and returns how long to sleep.
func (d *dispatcher) relay(ctx context.Context) (time.Duration, error) {
	released, err := d.store.Dispatch.ReleaseHeld(ctx, batch)
	if err != nil {
		return 0, err
	}
	// Taking a row puts off its next turn, which would be a waste while NATS is away.
	if err := d.bus.Connected(); err != nil {
		return 0, err
	}
	runs, err := d.store.Dispatch.TakeQueued(ctx, d.QueueTTL, batch)
	if err != nil {
		return 0, err
	}
	if err := d.bus.PublishRuns(ctx, runs, d.QueueTTL); err != nil {
		return 0, err
	}
	events, err := d.store.Events.TakeEvents(ctx, batch)
	if err != nil {
		return 0, err
	}
	if err := d.bus.PublishEvents(ctx, events); err != nil {
		return 0, err
	}
	if released >= batch || len(runs) == batch || len(events) == batch {
		return 0, nil
	}
	until, err := d.store.Dispatch.UntilPublish(ctx)
	return sleep(until), err
}

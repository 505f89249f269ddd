package dispatcher

import (
	"context"
	"time"
)

// fire turns one batch of due slots into runs, and returns how long to sleep.
func (d *dispatcher) fire(ctx context.Context) (time.Duration, error) {
	fired, err := d.store.FireDue(ctx, batch)
	if err != nil {
		return 0, err
	}
	// A crash here loses nothing: the runs are in the outbox until an executor claims them.
	// Nor is a failure a reason to back off, since slots must get their rows while NATS is away.
	if err := d.bus.PublishRuns(ctx, fired.Offers, d.Residency); err != nil && ctx.Err() == nil {
		d.log.Warn("new runs wait for the relay", "runs", len(fired.Offers), "error", err)
	}
	if fired.Tasks > 0 {
		return 0, nil
	}
	until, err := d.store.UntilDue(ctx)
	return sleep(until), err
}

package dispatcher

import (
	"context"
	"time"
)

// fire turns one batch of due slots into runs, and returns how long to sleep.
func (d *dispatcher) fire(ctx context.Context) (time.Duration, error) {
	fired, err := d.store.FireDue(ctx, d.Residency, batch)
	if err != nil {
		return 0, err
	}
	// Slots must get their rows however slow NATS is. Neither dropping the offers
	// nor a crash here loses anything: runs are in the outbox until they are claimed.
	if len(fired.Offers) > 0 {
		select {
		case d.fresh <- fired.Offers:
		default:
		}
	}
	if fired.Tasks > 0 {
		return 0, nil
	}
	until, err := d.store.UntilDue(ctx)
	return sleep(until), err
}

// publishFresh publishes new runs without the relay's trip to the database, until ctx ends.
func (d *dispatcher) publishFresh(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case offers := <-d.fresh:
			if err := d.bus.PublishRuns(ctx, offers, d.Residency); err != nil && ctx.Err() == nil {
				d.log.Warn("new runs wait for the relay", "runs", len(offers), "error", err)
			}
		}
	}
}

package dispatcher

import (
	"context"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// fire turns one batch of due slots into runs, and returns how long to sleep.
func (d *dispatcher) fire(ctx context.Context) (time.Duration, error) {
	if tasks, err := d.fireBatch(ctx); err != nil || tasks > 0 {
		return 0, err
	}
	until, err := d.store.Dispatch.UntilDue(ctx)
	return sleep(until), err
}

// fireBacklog works beside fire while many tasks are due, as after an outage, because one transaction uses only one of PostgreSQL's cores.
func (d *dispatcher) fireBacklog(ctx context.Context) (time.Duration, error) {
	_, err := d.fireBatch(ctx)
	return time.Hour, err
}

// fireBatch returns how many tasks it took.
func (d *dispatcher) fireBatch(ctx context.Context) (int, error) {
	fired, err := d.store.Dispatch.FireDue(ctx, d.QueueTTL, batch, d.backlog.Wake)
	if err != nil {
		return 0, err
	}
	d.publishSoon(fired.Queued)
	if fired.InDoubt {
		d.sweepNow.Wake()
	}
	return fired.Tasks, nil
}

// publishSoon never waits, since slots must get their rows however slow NATS is. Neither dropping
// the runs nor a crash here loses anything: runs are in the outbox until they are claimed.
func (d *dispatcher) publishSoon(runs []core.QueuedRun) {
	if len(runs) == 0 {
		return
	}
	select {
	case d.fresh <- runs:
	default:
	}
}

// publishFresh publishes new runs without the relay's trip to the database, until ctx ends.
func (d *dispatcher) publishFresh(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case runs := <-d.fresh:
			for some := range slices.Chunk(runs, batch) {
				if err := d.bus.PublishRuns(ctx, some, d.QueueTTL); err != nil {
					d.log.Warn("new runs wait for the relay", "runs", len(runs), "error", err)
					break
				}
			}
		}
	}
}

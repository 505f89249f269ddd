package dispatcher

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

// lookoutInterval is how often a dispatcher looks for bursts that are coming.
const lookoutInterval = time.Second

// writeAhead writes the runs of the bursts that are about to be due, and returns how long to sleep.
func (d *dispatcher) writeAhead(ctx context.Context) (time.Duration, error) {
	bursts, err := d.store.Dispatch.Bursts(ctx)
	if err != nil {
		return 0, err
	}
	counted, wait := time.Now(), loop.NextBeat(lookoutInterval)
	for _, burst := range bursts {
		dueAt := counted.Add(burst.In)
		burst.In = time.Until(dueAt)
		if early := burst.In - burst.Lead(); early > 0 {
			wait = min(wait, early)
			continue
		}
		runs, err := d.store.Dispatch.WriteAhead(ctx, burst, batch)
		if len(runs) > 0 {
			// If this dispatcher stops before then, the relay of any other publishes them a little later.
			time.AfterFunc(time.Until(dueAt), func() { d.publishSoon(runs) })
		}
		if err != nil {
			return 0, err
		}
	}
	return wait, nil
}

// settleOverdue has a loop of its own, because writing a large burst takes longer than an earlier one can wait for it.
func (d *dispatcher) settleOverdue(ctx context.Context) (time.Duration, error) {
	if withdrawn, err := d.store.Dispatch.SettleOverdue(ctx, batch); err != nil || withdrawn > 0 {
		return 0, err
	}
	return loop.NextBeat(lookoutInterval), nil
}

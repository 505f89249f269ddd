package dispatcher

import (
	"context"
	"time"
)

func (d *dispatcher) sweepPass(ctx context.Context) (time.Duration, error) {
	_, err := d.sweep(ctx)
	return d.SweepInterval, err
}

// sweep fails every run that is stuck. JetStream cannot be left to notice: a
// message expires without a signal, and a redelivery needs a waiting executor.
func (d *dispatcher) sweep(ctx context.Context) (total int, err error) {
	for {
		failed, err := d.store.Sweep(ctx, d.Residency, batch)
		if err != nil {
			return total, err
		}
		if failed > 0 {
			d.log.Warn("failed stuck runs", "runs", failed)
		}
		if total += failed; failed < batch {
			return total, nil
		}
	}
}

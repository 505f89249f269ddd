package dispatcher

import (
	"context"
	"time"
)

const (
	lookoutInterval = time.Second
	plansAtOnce     = 100
)

// draft writes the runs of the herds that are about to be due, and returns how long to sleep.
func (d *dispatcher) draft(ctx context.Context) (time.Duration, error) {
	if dropped, err := d.store.DropExpiredPlans(ctx, plansAtOnce); err != nil || dropped > 0 {
		return 0, err
	}
	herds, err := d.store.Herds(ctx)
	if err != nil {
		return 0, err
	}
	counted, wait := time.Now(), lookoutInterval
	for _, herd := range herds {
		herd.In -= time.Since(counted)
		if early := herd.In - herd.Lead(); early > 0 {
			wait = min(wait, early)
		} else if err := d.store.DraftHerd(ctx, herd, batch); err != nil {
			return 0, err
		}
	}
	return wait, nil
}

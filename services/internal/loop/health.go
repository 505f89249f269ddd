package loop

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// failuresInARow make a loop unhealthy. A single one may be only a connection that had gone stale.
const failuresInARow = 3

// Health tells whether the loops that a service is there for get their work done. The zero Health is ready for use.
type Health struct{ failing atomic.Int32 }

// Watch returns a pass for Run that also reports to h.
func (h *Health) Watch(pass func(context.Context) (time.Duration, error)) func(context.Context) (time.Duration, error) {
	failures := 0
	return func(ctx context.Context) (time.Duration, error) {
		wait, err := pass(ctx)
		if err != nil {
			if failures++; failures == failuresInARow {
				h.failing.Add(1)
			}
			return wait, err
		}
		if failures >= failuresInARow {
			h.failing.Add(-1)
		}
		failures = 0
		return wait, nil
	}
}

// Err returns an error while any of the watched passes keeps failing. Run has logged why.
func (h *Health) Err() error {
	if h.failing.Load() > 0 {
		return errors.New("a background loop keeps failing")
	}
	return nil
}

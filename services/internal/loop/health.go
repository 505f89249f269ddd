package loop

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"
)

// failuresInARow make a loop unhealthy. A single one may be only a connection that had gone stale.
const failuresInARow = 3

// Health tells whether the loops that a service is there for get their work done. The zero Health is ready for use.
type Health struct{ failing atomic.Int32 }

// Run is [Run] for a loop that reports to h for as long as it lasts.
func (h *Health) Run(ctx context.Context, log *slog.Logger, name string, wakeup Wakeup, pass func(context.Context) (time.Duration, error)) {
	failures := 0
	forget := func() {
		if failures >= failuresInARow {
			h.failing.Add(-1)
		}
		failures = 0
	}
	defer forget()
	Run(ctx, log, name, wakeup, func(ctx context.Context) (time.Duration, error) {
		wait, err := pass(ctx)
		if err == nil {
			forget()
		} else if failures++; failures == failuresInARow {
			h.failing.Add(1)
		}
		return wait, err
	})
}

// Err returns an error while any of the loops keeps failing. That loop has logged why.
func (h *Health) Err() error {
	if h.failing.Load() > 0 {
		return errors.New("a background loop keeps failing")
	}
	return nil
}

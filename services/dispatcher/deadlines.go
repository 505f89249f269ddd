package dispatcher

import (
	"context"
	"errors"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

// meetDeadlines ends the pauses whose time has come, and the waits for pings that are overdue.
func (d *dispatcher) meetDeadlines(ctx context.Context) (time.Duration, error) {
	resumed, resumeErr := d.store.Scheduling.EndPauses(ctx, batch)
	ended, endErr := d.store.Monitors.EndOverdue(ctx, batch)
	if err := errors.Join(resumeErr, endErr); err != nil || resumed == batch || ended == batch {
		return 0, err
	}
	return loop.NextBeat(lookoutInterval), nil
}

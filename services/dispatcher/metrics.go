package dispatcher

import (
	"context"

	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// watchBacklog serves figures of the whole deployment, which every dispatcher reports alike.
func (d *dispatcher) watchBacklog() (stop func()) {
	return telemetry.Watch(func(ctx context.Context) ([]float64, error) {
		depths, err := d.store.Dispatch.Depths(ctx)
		return []float64{float64(depths.Ready), float64(depths.Held), float64(depths.Running), float64(depths.Awaiting), float64(depths.Events), depths.Overdue.Seconds()}, err
	},
		telemetry.Gauge{Name: "belfry.queue.depth", Description: "Runs that wait only for an executor."},
		telemetry.Gauge{Name: "belfry.runs.held", Description: "Runs that wait for an earlier run, a quota or a backoff."},
		telemetry.Gauge{Name: "belfry.runs.running", Description: "Runs that an executor has."},
		telemetry.Gauge{Name: "belfry.runs.awaiting_approval", Description: "Runs that wait for a person."},
		telemetry.Gauge{Name: "belfry.events.pending", Description: "Events that the notifier has yet to handle."},
		telemetry.Gauge{Name: "belfry.dispatch.overdue_seconds", Description: "How long the most overdue task has been due."},
	)
}

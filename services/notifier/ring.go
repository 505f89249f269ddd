package notifier

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

const (
	batch      = 200
	retryDelay = time.Second
	// overdueAfter is how long an event may wait for NATS to bring it, and overduePoll how often such events are looked for.
	overdueAfter, overduePoll = 30 * time.Second, 4 * time.Second
)

type ringer struct {
	store *stores.Stores
	// deliveries wakes the deliveryWorker.
	deliveries loop.Wakeup
	heartbeats loop.Wakeup
}

// ring turns events into notifications.
func (r ringer) ring(ctx context.Context, ids []uuid.UUID) error {
	heartbeat, err := r.store.Notify.ConsumeEvents(ctx, ids, title)
	if heartbeat {
		r.heartbeats.Wake()
	}
	r.deliveries.Wake()
	return err
}

// ringOverdue polls as a fallback, so that a notifier that is cut off from NATS still reports.
func (r ringer) ringOverdue(ctx context.Context) (time.Duration, error) {
	ids, err := r.store.Events.Overdue(ctx, overdueAfter, batch)
	if err != nil || len(ids) == 0 {
		return loop.NextBeat(overduePoll), err
	}
	return 0, r.ring(ctx, ids)
}

// ringPulled rings for the events of one pull.
func (r ringer) ringPulled(ctx context.Context, queue *bus.Queue[uuid.UUID]) error {
	var failed error
	err := queue.Pull(ctx, batch, func(deliveries []bus.Delivery[uuid.UUID]) {
		ids := make([]uuid.UUID, len(deliveries))
		for i, delivery := range deliveries {
			ids[i] = delivery.Value
		}
		err := r.ring(ctx, ids)
		// A crash here brings the IDs again, and by then their events are gone.
		for _, delivery := range deliveries {
			if err == nil {
				delivery.Ack()
			} else {
				failed = err
				delivery.Nak(retryDelay)
			}
		}
	})
	return errors.Join(err, failed)
}

// needsApproval ends the title of a request for approval, for as long as the request waits.
const needsApproval = " needs your approval"

func title(eventType, taskName string) string {
	task := "Scheduled task “" + taskName + "”"
	if taskName == "" {
		task = "A turn of a conversation"
	}
	switch eventType {
	case vocab.NotifyApproval:
		return task + needsApproval
	case vocab.NotifyAudit:
		return task + " has slots or runs that nothing explains"
	case events.Recovered:
		return task + " works again"
	case events.Result:
		return taskName
	case vocab.NotifyBudget:
		return task + " has spent its budget"
	case vocab.NotifyFailed:
		return task + " failed"
	case vocab.NotifyPaused:
		return task + " was paused"
	}
	// During an upgrade, a newer service may raise what this one does not know.
	return task + " needs attention"
}

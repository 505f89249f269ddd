package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	// claimRetry is how long a message waits after the database failed its claim.
	claimRetry = time.Second
	// lockRetry is how long it waits when someone else, such as an edit, had locked one of its runs.
	lockRetry = 100 * time.Millisecond
)

// accept starts the offered runs that it has slots for and can claim.
//
// A message with one run stays in flight until the run's outcome is committed. One with many is
// settled here, as its runs may go to several executors; the sweeper alone watches over those.
func (e *executor) accept(ctx context.Context, deliveries []delivery) error {
	// waiting has the runs that are yet to be claimed, and own the message of each that came alone.
	waiting, own := map[store.Ticket]bool{}, map[store.Ticket]*delivery{}
	for i, d := range deliveries {
		for _, ticket := range d.Value {
			waiting[ticket] = true
		}
		if len(d.Value) == 1 {
			own[d.Value[0]] = &deliveries[i]
		}
	}
	// All queues share the slots, so another may have taken them since this one asked.
	room := 0
	if ctx.Err() == nil {
		room = e.jobs.reserve(len(waiting))
	}

	// A claim that was committed and then abandoned would be a stuck run, so a drain does not cut it short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), e.AckWait)
	defer cancel()
	asked := time.Now()
	claims, err := e.store.ClaimRuns(ctx, e.node, e.AckWait, slices.Collect(maps.Keys(waiting)), room)
	e.jobs.release(room - len(claims))
	for _, claim := range claims {
		e.start(claim, own[claim.Ticket], asked)
		delete(waiting, claim.Ticket)
	}
	// With room to spare, whatever is left was either locked, or cannot be claimed by anyone.
	full := len(claims) == room
	var locked map[store.Ticket]bool
	if err == nil && !full {
		locked, err = e.store.Claimable(ctx, slices.Collect(maps.Keys(waiting)))
		err = errors.Join(err, e.failLapsed(ctx, waiting, own))
	}

	for i, d := range deliveries {
		left := offersAny(d, waiting)
		switch {
		case !left && own[d.Value[0]] == &deliveries[i]:
			// Its job has it.
		case err != nil:
			d.Nak(claimRetry)
		case full && left:
			d.Nak(0)
		case offersAny(d, locked):
			d.Nak(lockRetry)
		default:
			d.Ack()
		}
	}
	return err
}

func offersAny(d delivery, runs map[store.Ticket]bool) bool {
	return slices.ContainsFunc(d.Value, func(ticket store.Ticket) bool { return runs[ticket] })
}

// failLapsed looks into offers that could not be claimed. Most are harmless
// repeats, but a redelivery is also how a dead executor's runs come to light.
func (e *executor) failLapsed(ctx context.Context, unclaimed map[store.Ticket]bool, own map[store.Ticket]*delivery) error {
	var runs []uuid.UUID
	for ticket := range own {
		if unclaimed[ticket] {
			runs = append(runs, ticket.RunID)
		}
	}
	if len(runs) == 0 {
		return nil
	}
	return e.store.FailLapsed(ctx, runs)
}

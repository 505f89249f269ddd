package executor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// claimRetry is how long a message waits after the database failed its claim.
const claimRetry = time.Second

// accept starts the offered runs that it has slots for and can claim.
//
// A message with one run stays in flight until the run's outcome is committed. One with many is
// settled here, as its runs may go to several executors; the sweeper alone watches over those.
func (e *executor) accept(ctx context.Context, deliveries []delivery) error {
	// Of each run that is yet to be claimed, this has the message that is all its own, or nil.
	offered := make(map[store.Ticket]*delivery, len(deliveries)*len(deliveries[0].Value))
	for i, d := range deliveries {
		for _, ticket := range d.Value {
			if len(d.Value) == 1 {
				offered[ticket] = &deliveries[i]
			} else if offered[ticket] == nil {
				offered[ticket] = nil
			}
		}
	}
	// All queues share the slots, so another may have taken them since this one asked.
	room := 0
	if ctx.Err() == nil {
		room = e.jobs.reserve(len(offered))
	}

	// A claim that was committed and then abandoned would be a stuck run, so a drain does not cut it short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), e.AckWait)
	defer cancel()
	asked := time.Now()
	claims, err := e.store.ClaimRuns(ctx, e.node, e.AckWait, slices.Collect(maps.Keys(offered)), room)
	e.jobs.release(room - len(claims))
	kept := map[*delivery]bool{}
	for _, claim := range claims {
		e.start(claim, offered[claim.Ticket], asked)
		kept[offered[claim.Ticket]] = true
		delete(offered, claim.Ticket)
	}
	// With room to spare, whatever is left could not be claimed by anyone.
	full := len(claims) == room
	if err == nil && !full {
		err = e.failLapsed(ctx, offered)
	}

	unclaimed := func(ticket store.Ticket) bool { _, left := offered[ticket]; return left }
	for i, d := range deliveries {
		switch {
		case kept[&deliveries[i]]:
		case err != nil:
			d.Nak(claimRetry)
		case full && slices.ContainsFunc(d.Value, unclaimed):
			d.Nak(0)
		default:
			d.Ack()
		}
	}
	return err
}

// failLapsed looks into offers that could not be claimed. Most are harmless
// repeats, but a redelivery is also how a dead executor's runs come to light.
func (e *executor) failLapsed(ctx context.Context, unclaimed map[store.Ticket]*delivery) error {
	var runs []uuid.UUID
	for ticket, own := range unclaimed {
		if own != nil {
			runs = append(runs, ticket.RunID)
		}
	}
	if len(runs) == 0 {
		return nil
	}
	return e.store.FailLapsed(ctx, runs)
}

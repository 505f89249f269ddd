package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

const (
	// claimRetry is how long a message waits after the database failed its claim.
	claimRetry = time.Second
	// lockRetry is how long it waits when someone else, such as an edit, had locked one of its runs.
	lockRetry = 100 * time.Millisecond
	// burstGap is about the longest pause between two claims of a burst whose runs are still being written.
	burstGap = 100 * time.Millisecond
)

// accept starts the offered runs that it has slots for and can claim.
//
// A message with one run stays in flight until the run's outcome is committed. One with many is
// settled here, as its runs may go to several executors; the sweeper alone watches over those.
func (e *executor) accept(ctx context.Context, deliveries []delivery) error {
	// waiting has the runs that are yet to be claimed, and own the message of each that came alone.
	waiting, own := map[core.RunRef]bool{}, map[core.RunRef]*delivery{}
	for i, d := range deliveries {
		for _, ref := range d.Value {
			waiting[ref] = true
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

	claimed, err := e.claim(slices.Collect(maps.Keys(waiting)), room, own)
	for _, claim := range claimed {
		delete(waiting, claim.RunRef)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), e.AckWait)
	defer cancel()
	// With room to spare, whatever is left was either locked, or cannot be claimed by anyone.
	full := len(claimed) == room
	var locked map[core.RunRef]bool
	if err == nil && !full {
		locked, err = e.store.Claims.Claimable(ctx, slices.Collect(maps.Keys(waiting)))
		err = errors.Join(err, e.reportRedeliveries(ctx, waiting, own))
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

func offersAny(d delivery, runs map[core.RunRef]bool) bool {
	return slices.ContainsFunc(d.Value, func(ref core.RunRef) bool { return runs[ref] })
}

// reportRedeliveries wakes the sweepers if a message came again whose run
// cannot be claimed, as that is how a dead executor's runs come to light.
func (e *executor) reportRedeliveries(ctx context.Context, unclaimed map[core.RunRef]bool, own map[core.RunRef]*delivery) error {
	for ref, d := range own {
		if unclaimed[ref] && d.Redelivered() {
			return e.store.Scheduling.RequestSweep(ctx)
		}
	}
	return nil
}

// claim starts as many of the runs as it has taken slots for, and frees the slots that are left.
func (e *executor) claim(runs []core.RunRef, slots int, messages map[core.RunRef]*delivery) ([]claims.Claim, error) {
	if slots == 0 {
		return nil, nil
	}
	// A claim that was abandoned may still be committed, and would be a stuck run. So
	// it waits for a stalled database, unless the executor has been draining for a lease.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(e.intake, func() { time.AfterFunc(e.AckWait, cancel) })()
	if slots >= policy.SmallestBurst {
		e.burstClaims.Add(1)
		defer func() { time.AfterFunc(burstGap, func() { e.burstClaims.Add(-1) }) }()
	}
	asked := e.clock.Now()
	claimed, err := e.store.Claims.ClaimRuns(ctx, e.node, e.AckWait, runs, slots)
	claimed, asked = e.refresh(ctx, claimed, asked)
	e.jobs.release(slots - len(claimed))
	for _, claim := range claimed {
		e.start(claim, messages[claim.RunRef], asked)
	}
	return claimed, err
}

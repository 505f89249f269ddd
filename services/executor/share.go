package executor

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// The queues hand out runs in the order in which they came, whoever owns them. That is fair enough until the slots
// are full. From then on, while several owners have runs waiting, the executor picks those from the database in turns.

const (
	// shareInterval is how often a full executor asks who is waiting. A slow answer stretches it by slowdown.
	shareInterval = 250 * time.Millisecond
	slowdown      = 10
	// mostWaiting bounds the runs that are read for one round of turns.
	mostWaiting = 20_000
)

// shareSlots takes turns among owners whenever the slots are full, until ctx ends.
func (e *executor) shareSlots(ctx context.Context) {
	var turns policy.Turns[core.RunRef]
	for {
		select {
		case <-e.jobs.filled:
		case <-ctx.Done():
			return
		}
		if !e.shared.Load() {
			continue
		}
		_ = loop.Retry(ctx, e.log, "sharing slots among owners", func(ctx context.Context) error {
			err := e.shareRound(ctx, &turns)
			if err != nil {
				e.jobs.setRationed(false)
			}
			return err
		})
		if e.jobs.full() {
			e.jobs.filled.Wake()
		}
	}
}

// shareRound reads who is waiting, and starts their runs in turns for a moment.
func (e *executor) shareRound(ctx context.Context, turns *policy.Turns[core.RunRef]) error {
	began := time.Now()
	if err := e.readWaiting(ctx, turns); err != nil {
		return err
	}
	contested := len(turns.Waiting) > 1
	e.jobs.setRationed(contested)
	round, cancel := context.WithTimeout(ctx, max(shareInterval, slowdown*time.Since(began)))
	defer cancel()
	for round.Err() == nil {
		runs := e.jobs.reserveTurns(round, turns)
		// Once all have started, the queues must not be kept waiting for the rest of the round.
		if claims, err := e.claim(runs, len(runs), nil); err != nil || contested && len(claims) > 0 && len(turns.Waiting) == 0 {
			return err
		}
	}
	return nil
}

// readWaiting leaves no runs waiting where the queues will do: for a lone owner who may have no slot of the reserve.
func (e *executor) readWaiting(ctx context.Context, turns *policy.Turns[core.RunRef]) error {
	turns.Waiting = nil
	owners, err := e.store.Claims.WaitingOwners(ctx)
	if err != nil || len(owners) == 0 || len(owners) == 1 && (!e.jobs.full() || !e.jobs.mayStart(owners[0])) {
		return err
	}
	turns.Waiting, err = e.store.Claims.WaitingRuns(ctx, policy.Node{ID: e.node, Routes: e.runners.Routes()}, mostWaiting)
	return err
}

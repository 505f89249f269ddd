package executor

import (
	"context"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/awake"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// An executor has two ways to show that it is alive. It renews its leases in PostgreSQL and, while that fails,
// sends heartbeats through NATS. The sweeper asks both, so work stops only when neither has gone through for a lease.

const (
	// renewalsPerLease leaves room for two renewals in a row to fail.
	renewalsPerLease   = 4
	heartbeatsPerLease = 8
)

// contact has the times, on the awake clock, at which the executor last began an exchange that went through.
type contact struct{ leases, node, heartbeat awake.Stamp }

// leaseLeft returns how long a job's work may go on. It stops short, so that the work ends before anyone may give it up for dead.
func (e *executor) leaseLeft(j *job) time.Duration {
	return max(j.leased.At(), e.contact.heartbeat.At()) + e.AckWait*9/10 - e.clock.Now()
}

// cutOff reports whether a renewal in PostgreSQL is overdue.
func (e *executor) cutOff() bool {
	return e.clock.Now()-min(e.contact.leases.At(), e.contact.node.At()) > e.AckWait/renewalsPerLease+e.AckWait/heartbeatsPerLease
}

// renewLeases extends the lease of every job, and stops those that are cancelled or no longer ours.
func (e *executor) renewLeases(ctx context.Context) (time.Duration, error) {
	interval, asked, jobs := e.AckWait/renewalsPerLease, e.clock.Now(), e.jobs.list()
	refs := make([]core.RunRef, len(jobs))
	for i, job := range jobs {
		refs[i] = job.RunRef
	}
	ctx, cancel := context.WithTimeout(ctx, 2*interval)
	defer cancel()
	held, err := e.store.Claims.RenewLeases(ctx, e.AckWait, refs)
	if err != nil {
		return interval, err
	}
	e.contact.leases.Advance(asked)
	for _, job := range jobs {
		cancelRequested, ours := held[job.RunRef]
		if !ours {
			job.stop(runner.ErrLeaseLost)
			continue
		}
		job.leased.Advance(asked)
		job.keepMessage()
		if cancelRequested {
			job.stop(runner.ErrCancelled)
		}
	}
	return interval - (e.clock.Now() - asked), nil
}

// refresh renews the leases of a claim that was slow to be answered, and returns those that hold, with when they were asked for.
// The executor counts a lease from its request, so without this the work could be out of time before it began.
func (e *executor) refresh(ctx context.Context, claimed []claims.Claim, asked time.Duration) ([]claims.Claim, time.Duration) {
	for len(claimed) > 0 && e.clock.Now()-asked > e.AckWait/renewalsPerLease {
		refs, again := make([]core.RunRef, len(claimed)), e.clock.Now()
		for i, claim := range claimed {
			refs[i] = claim.RunRef
		}
		held, err := e.store.Claims.RenewLeases(ctx, e.AckWait, refs)
		if err != nil {
			// Heartbeats stand in while the database is away.
			break
		}
		asked = again
		claimed = slices.DeleteFunc(claimed, func(claim claims.Claim) bool { _, ours := held[claim.RunRef]; return !ours })
	}
	return claimed, asked
}

// sendHeartbeat stands in for the renewals while they fail. It is silent otherwise,
// so that a run which the executor does not know of, after a claim whose answer was lost, still lapses.
func (e *executor) sendHeartbeat(ctx context.Context) (time.Duration, error) {
	interval, asked := e.AckWait/heartbeatsPerLease, e.clock.Now()
	if !e.cutOff() {
		return interval, nil
	}
	if err := e.bus.Heartbeat(ctx, e.node, e.AckWait); err != nil {
		return interval, err
	}
	e.contact.heartbeat.Advance(asked)
	for _, job := range e.jobs.list() {
		job.keepMessage()
	}
	return interval, nil
}

// enforceLeases stops the jobs whose lease is about to lapse. It also keeps the clock going.
func (e *executor) enforceLeases(context.Context) (time.Duration, error) {
	e.clock.Now()
	for _, job := range e.jobs.list() {
		if e.leaseLeft(job) <= 0 {
			job.stop(runner.ErrLeaseLost)
		}
	}
	return e.clock.Tick, nil
}

package executor

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// renewalsPerLease leaves room for two renewals in a row to fail.
const renewalsPerLease = 4

// leaseLeft returns how long work may go on under a lease that was asked for at
// that time. It stops short, so that the work ends before anyone may give it up for dead.
func (e *executor) leaseLeft(asked time.Time) time.Duration {
	return time.Until(asked.Add(e.AckWait * 9 / 10))
}

// renewLeases extends the lease of every job, and stops those that are cancelled or no longer ours.
func (e *executor) renewLeases(ctx context.Context) (time.Duration, error) {
	interval := e.AckWait / renewalsPerLease
	jobs := e.jobs.list()
	if len(jobs) == 0 {
		return interval, nil
	}
	tickets := make([]store.Ticket, len(jobs))
	for i, job := range jobs {
		tickets[i] = job.Ticket
	}
	ctx, cancel := context.WithTimeout(ctx, 2*interval)
	defer cancel()
	asked := time.Now()
	held, err := e.store.RenewLeases(ctx, e.AckWait, tickets)
	if err != nil {
		return 0, err
	}
	for _, job := range jobs {
		cancelRequested, ours := held[job.Ticket]
		if !ours {
			job.stop(runner.ErrLeaseLost)
			continue
		}
		job.watchdog.Reset(e.leaseLeft(asked))
		// After the lease, so that a redelivery never comes before the lease has lapsed.
		if job.delivery != nil {
			job.delivery.InProgress()
		}
		if cancelRequested {
			job.stop(runner.ErrCancelled)
		}
	}
	return interval - time.Since(asked), nil
}

package executor

import (
	"context"

	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

// recordOutcomes commits the outcomes of jobs in batches, until e.ended is
// closed. Once ctx has ended it gives up on those that the database does not take.
func (e *executor) recordOutcomes(ctx context.Context) {
	for jobs := loop.Batch(e.ended, batch); jobs != nil; jobs = loop.Batch(e.ended, batch) {
		completions := make([]core.Completion, len(jobs))
		for i, job := range jobs {
			completions[i] = core.Completion{RunRef: job.RunRef, Outcome: job.outcome}
		}
		err := loop.Retry(ctx, e.log, "recording outcomes", func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, e.AckWait)
			defer cancel()
			return e.store.Scheduling.FinishRuns(ctx, completions)
		})
		for _, job := range jobs {
			if err == nil && job.delivery != nil {
				// A crash before this brings the message again, to find the run finished.
				job.delivery.Ack()
			}
		}
		e.jobs.forget(jobs)
	}
}

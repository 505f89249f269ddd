package executor

import (
	"context"
	"log/slog"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// start sets a claimed run to work, under a lease that began no earlier than leased.
func (e *executor) start(claim claims.Claim, d *delivery, leased time.Duration) {
	traced, span := telemetry.Span(telemetry.Under(context.Background(), claim.Trace), "run", "belfry.route", claim.Route, "belfry.node", e.node)
	ctx, stop := context.WithCancelCause(traced)
	j := &job{Claim: claim, delivery: d, stop: stop, over: make(chan struct{})}
	j.leased.Advance(leased)
	e.jobs.add(j)
	go func() {
		growStack()
		j.outcome = e.work(ctx, j)
		stop(nil)
		e.logEnd(traced, j)
		telemetry.End(span, j.outcome.ErrorClass)
		close(j.over)
		// This waits if too many outcomes are still to be committed.
		e.ended <- j
		e.jobs.vacate(j)
	}()
}

// growStack has the runtime enlarge a new goroutine's stack in one step, while there are no frames to move.
// Left until a run needs it, that takes a fifth of an executor's time in the benchmark herd.
//
//go:noinline
func growStack() {
	var frame [9 << 10]byte
	runtime.KeepAlive(&frame)
}

func (e *executor) logEnd(ctx context.Context, j *job) {
	level := slog.LevelDebug
	if j.outcome.Status == vocab.Failed {
		level = slog.LevelInfo
	}
	if e.log.Enabled(ctx, level) {
		e.log.Log(ctx, level, "a run ended", "run", j.RunID, "task", j.TaskID, "status", j.outcome.Status, "error_class", j.outcome.ErrorClass)
	}
}

func (e *executor) work(ctx context.Context, j *job) (outcome core.Outcome) {
	claim := j.Claim
	defer func() {
		if p := recover(); p != nil {
			e.log.ErrorContext(ctx, "a run panicked", "run", claim.RunID, "panic", p, "stack", string(debug.Stack()))
			outcome = core.Failure(vocab.ClassExecutor, "Belfry failed while running this. The log of %s has the cause.", e.node)
		}
	}()
	if claim.TaskDeleted {
		return core.Failure(vocab.ClassTaskMissing, "The task was deleted before the run started.")
	}
	if !claim.OwnerEnabled {
		return core.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipOwnerDisabled}
	}
	task, err := claim.Task()
	if err != nil {
		return core.Failure(vocab.ClassExecutor, "reading the task: %v", err)
	}
	if claim.Input.Trigger == vocab.TriggerScheduled && claim.Attempt == 1 && claim.Worked == 0 {
		telemetry.Started(ctx, claim.StartedAt.Sub(claim.ScheduledFor)-policy.Delay(claim.TaskID, time.Duration(task.GetJitterSeconds())*time.Second))
	}
	r := e.runners.Get(claim.Route)
	if r == nil {
		return core.Failure(vocab.ClassExecutor, "The executor %s no longer serves %s.", e.node, claim.Route)
	}
	job := runner.Job{Claim: claim, Task: task, Node: e.node, Draining: e.intake.Done()}
	job.Limits = supervise.Limits{
		Deadline: time.Now().Add(job.Timeout() - job.Worked), Grace: e.KillGrace, Lease: func() time.Duration { return e.leaseLeft(j) },
	}
	ctx, cancel := context.WithDeadlineCause(ctx, job.Limits.Deadline, runner.ErrTimeout)
	defer cancel()
	if job.Input, err = e.runStore.Claims.LoadInput(ctx, claim); err != nil {
		return runner.NotStarted(ctx, job, err)
	}
	if job.Input.DryRun && task.Prompt == nil {
		r = withholding{}
	}
	if outcome = e.inputs.Run(ctx, job, r); job.Input.DryRun {
		outcome.Memory = nil
	}
	outcome.ResultToSend = resultToSend(task, outcome)
	return outcome
}

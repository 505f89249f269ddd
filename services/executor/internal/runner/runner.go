// Package runner is the contract between the executor and the kinds of work that it drives.
package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// Why a job's context ends early.
var (
	ErrTimeout   = errors.New("the time limit was reached")
	ErrCancelled = errors.New("the run was cancelled")
	ErrShutdown  = errors.New("the executor is shutting down")
	ErrLeaseLost = errors.New("the lease could not be renewed")
)

// A Job is a claimed run, with its task as it was when the run was queued.
type Job struct {
	claims.Claim
	Task *pb.Task
	// Inputs are the task's, in order, and then a trigger's body.
	Inputs []core.Input
	// InputDir is the folder that holds them, for a command or a handler that has any.
	InputDir string
	// Node is the executor's ID.
	Node string
	// Draining is closed once the executor only waits for its runs to end.
	Draining <-chan struct{}
	// Limits are for the supervisor of each command that the job starts.
	Limits supervise.Limits
}

// Timeout returns the job's time limit.
func (j Job) Timeout() time.Duration { return time.Duration(j.Task.TimeoutSeconds) * time.Second }

// Env returns the variables that tell a command which run it is part of.
func (j Job) Env() []string {
	var slot string
	if !j.ScheduledFor.IsZero() {
		slot = j.ScheduledFor.UTC().Format(time.RFC3339)
	}
	env := []string{"BELFRY_RUN_ID=" + j.RunID.String(), "BELFRY_TASK_ID=" + j.TaskID.String(), "BELFRY_SCHEDULED_FOR=" + slot}
	for _, name := range slices.Sorted(maps.Keys(j.Input.Params)) {
		env = append(env, "BELFRY_PARAM_"+strings.ToUpper(name)+"="+j.Input.Params[name])
	}
	return env
}

// A Runner does one kind of work.
type Runner interface {
	// Run returns once the work is over. When ctx ends it stops the work, and returns Interrupted.
	Run(ctx context.Context, job Job) core.Outcome
}

// Interrupted returns the outcome of a job whose context has ended.
func Interrupted(ctx context.Context, job Job) core.Outcome { return Stopped(context.Cause(ctx), job) }

// Stopped returns the outcome of a job whose work was stopped for a cause.
func Stopped(cause error, job Job) core.Outcome {
	switch {
	case errors.Is(cause, ErrTimeout):
		return core.Failure(vocab.ClassTimeout, "The run was stopped at its time limit of %s.", job.Timeout())
	case errors.Is(cause, ErrCancelled):
		return core.Outcome{Status: vocab.Cancelled}
	case errors.Is(cause, ErrLeaseLost):
		return core.Failure(vocab.ClassStuck, "The executor %s could not renew its lease, and stopped the run. The work may be partly done.", job.Node)
	default:
		return core.Failure(vocab.ClassExecutor, "The executor %s shut down before the run was over. The work may be partly done.", job.Node)
	}
}

// NotStarted returns the outcome of a job whose work could not be set up.
func NotStarted(ctx context.Context, job Job, err error) core.Outcome {
	if ctx.Err() != nil {
		return Interrupted(ctx, job)
	}
	return core.Failure(vocab.ClassExecutor, "The run could not start on %s: %v.", job.Node, err)
}

// Refusal is a runner that fails every job with one message.
type Refusal string

// Run implements Runner.
func (r Refusal) Run(context.Context, Job) core.Outcome {
	return core.Failure(vocab.ClassExecutor, "%s", r)
}

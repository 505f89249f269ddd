// Package handler runs plugins' handlers.
package handler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	// stopGrace is how long a handler has to return once its context ends. A goroutine cannot be killed.
	stopGrace = 10 * time.Second

	maxOutputBytes = 256 << 10
	maxOutputDepth = 32
)

// A Runner runs one handler.
type Runner struct {
	Func          func(context.Context, *plugin.Job) (any, error)
	Schema        pluginspec.Schema
	OperatorsOnly bool
}

// Run checks the job against the handler as it is now, since an upgrade may have changed that, and calls it.
func (r Runner) Run(ctx context.Context, job runner.Job) store.Outcome {
	if r.OperatorsOnly && !job.Privileged {
		return store.Failure(vocab.ClassBlocked, "Only an operator may use the handler, and the task's owner is not one.")
	}
	params, err := r.Schema.Check(job.Task.Handler.GetParams())
	if err != nil {
		return store.Failure(vocab.ClassHandler, "%v", err)
	}
	return r.call(ctx, job, &plugin.Job{
		RunID: job.RunID.String(), TaskID: job.TaskID.String(), OwnerID: job.OwnerID.String(), Node: job.Node,
		ScheduledFor: job.ScheduledFor, Attempt: job.Attempt, Params: params, Log: io.Discard,
	})
}

type answer struct {
	output *structpb.Value
	err    error
}

func (r Runner) call(ctx context.Context, job runner.Job, input *plugin.Job) store.Outcome {
	answered := make(chan answer, 1)
	go func() {
		// This stands if the handler calls runtime.Goexit.
		a := answer{err: errors.New("the handler ended its goroutine")}
		defer func() {
			if p := recover(); p != nil {
				fmt.Fprintf(input.Log, "panic: %v\n\n%s", p, debug.Stack())
				a.err = fmt.Errorf("the handler panicked: %v", p)
			}
			answered <- a
		}()
		if output, err := r.Func(ctx, input); err != nil {
			// The message is taken here, since even that may panic.
			a.err = errors.New(err.Error())
		} else {
			a.output, a.err = encode(output)
		}
	}()

	var a answer
	select {
	case a = <-answered:
	case <-ctx.Done():
		select {
		case a = <-answered:
		case <-time.After(stopGrace):
			outcome := runner.Interrupted(ctx, job)
			outcome.Summary = "The handler did not stop when asked, and may still be running."
			return outcome
		}
	}
	switch {
	case ctx.Err() != nil:
		// A handler that gives up early often returns nil, and that is no success.
		return runner.Interrupted(ctx, job)
	case a.err != nil:
		return store.Failure(vocab.ClassHandler, "%v", a.err)
	case a.output == nil:
		return store.Outcome{Status: vocab.Succeeded}
	}
	return store.Outcome{Status: vocab.Succeeded, Summary: summary(a.output), Result: &pb.Result{Output: a.output}}
}

func encode(output any) (*structpb.Value, error) {
	encoded, err := json.Marshal(output)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the handler's output is not JSON: %w", err)
	case string(encoded) == "null":
		return nil, nil
	case len(encoded) > maxOutputBytes:
		return nil, fmt.Errorf("the handler's output must be at most %d bytes, not %d", maxOutputBytes, len(encoded))
	}
	var plain any
	if err := json.Unmarshal(encoded, &plain); err != nil {
		return nil, fmt.Errorf("the handler's output cannot be stored: %w", err)
	}
	if depth(plain) > maxOutputDepth {
		return nil, fmt.Errorf("the handler's output must nest at most %d levels deep", maxOutputDepth)
	}
	return structpb.NewValue(plain)
}

func depth(v any) (deepest int) {
	switch v := v.(type) {
	case []any:
		for _, member := range v {
			deepest = max(deepest, 1+depth(member))
		}
	case map[string]any:
		for _, member := range v {
			deepest = max(deepest, 1+depth(member))
		}
	}
	return deepest
}

func summary(output *structpb.Value) string {
	if text, ok := output.AsInterface().(string); ok {
		return text
	}
	encoded, _ := json.Marshal(output.AsInterface()) // It came from JSON.
	return string(encoded)
}

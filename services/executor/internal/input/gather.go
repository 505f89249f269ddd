package input

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// gatheredAtOnce bounds how many of one run's inputs are read in parallel.
const gatheredAtOnce = 4

var errMoved = errors.New("the baseline has moved")

// A storeError is Belfry's own failure, and not an input's.
type storeError struct{ error }

// A gathered input is one with the baseline that it was compared with.
type gathered struct {
	core.Input
	last core.Snapshot
}

// gather reads each input of a job. The content of one that is known to equal its baseline is left nil.
func (g *Gatherer) gather(ctx context.Context, job runner.Job, baseline map[string]core.Snapshot) ([]gathered, error) {
	entries := g.entries(job)
	inputs, work := make([]gathered, len(entries)), workDigest(job.Task)+job.Input.Params.JSON()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(gatheredAtOnce)
	for i, e := range entries {
		group.Go(func() error {
			last := baseline[e.definition]
			now, err := e.gather(ctx, last)
			if err != nil {
				return fmt.Errorf("%q failed: %w", e.name, err)
			}
			now.Name, now.Source, now.Work, now.TakenAt = e.name, e.definition, work, job.StartedAt
			inputs[i] = gathered{core.Input{Snapshot: now, Kind: e.kind, First: last.Digest == "", Changed: now.Digest != last.Digest}, last}
			return nil
		})
	}
	return inputs, group.Wait()
}

// gather survives a parser that a server's answer makes panic, since no caller could recover on this goroutine.
func (e entry) gather(ctx context.Context, last core.Snapshot) (now core.Snapshot, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it could not be read: %.200s", fmt.Sprint(p))
		}
	}()
	if now, err = e.source.Gather(ctx, last); err == nil && len(now.Content) > MaxBytes {
		err = errTooLarge
	}
	if now.Digest == "" {
		now.Digest = digest(now.Content)
	}
	return now, err
}

// unchanged reports whether the last successful run did the same work on the same inputs.
func unchanged(inputs []gathered) bool {
	return !slices.ContainsFunc(inputs, func(in gathered) bool { return in.Changed || in.Work != in.last.Work })
}

// complete reads the baseline's content where it is needed: for an input that a server did not send again, and for the diff of one that has changed.
func (g *Gatherer) complete(ctx context.Context, job runner.Job, inputs []gathered) ([]core.Input, error) {
	complete := make([]core.Input, len(inputs))
	for i, in := range inputs {
		missing := !in.Changed && in.Content == nil
		hasDiff := in.Changed && !in.First && slices.Contains([]string{core.InputPage, core.InputApp, core.InputCommand}, in.Kind)
		if missing || hasDiff {
			switch before, found, err := g.Store.RunFiles.BaselineContent(ctx, job.TaskID, in.last); {
			case err != nil:
				return nil, storeError{err}
			case missing && !found:
				return nil, errMoved
			case missing:
				in.Content = before
			case found:
				in.Diff = diff(in.Name, before, in.Content)
			}
		}
		complete[i] = in.Input
	}
	return complete, nil
}

// workDigest stands for what a task does with its inputs, and for which inputs it has.
func workDigest(task *pb.Task) string {
	return messageDigest(&pb.Task{Prompt: task.Prompt, Shell: task.Shell, Handler: task.Handler, OutputSchema: task.OutputSchema, Inputs: task.Inputs})
}

func messageDigest(message proto.Message) string {
	// The message was decoded from a stored task, so it encodes.
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	return digest(encoded)
}

package input

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/shell"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// A Gatherer gives jobs their inputs.
type Gatherer struct {
	Store      *stores.Stores
	Vault      vault.Vault
	Workspaces workspace.Dir
	Guard      netguard.Guard
	// Client comes from NewClient. All runs share it, so that checks of one site reuse their connections.
	Client *http.Client
	// Commands is nil on an executor that runs none.
	Commands *shell.Runner
	Log      *slog.Logger
}

// Run has next do a job with its inputs, unless one of them fails or the job is to be skipped because none has changed.
func (g *Gatherer) Run(ctx context.Context, job runner.Job, next runner.Runner) core.Outcome {
	if len(job.Task.Inputs) == 0 && job.Input.Body == nil && job.Input.SessionID == uuid.Nil && len(job.Task.After)+len(job.Task.Params)+len(job.Input.Params) == 0 {
		return next.Run(ctx, job)
	}
	skip, err := g.prepare(ctx, &job)
	own, ours := errors.AsType[storeError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return runner.Interrupted(ctx, job)
	case ours:
		// A database error is logged, and not shown to the task's owner.
		g.Log.ErrorContext(ctx, "a run's inputs could not be read or stored", "run", job.RunID, "error", own.error)
		return core.Failure(vocab.ClassExecutor, "Belfry could not read or store the run's inputs. The log of %s has the cause.", job.Node)
	case err != nil:
		return core.Failure(vocab.ClassInputFailed, "The input %v", err)
	case skip:
		return core.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipUnchanged}
	}
	outcome := next.Run(ctx, job)
	// A conversation about a run has its inputs, but is not the task's work.
	if len(job.Task.Inputs) > 0 {
		for _, in := range job.Inputs {
			if in.Source != "" {
				outcome.Baseline = append(outcome.Baseline, in.Snapshot)
			}
		}
	}
	return outcome
}

// prepare sets the job's inputs, or reports that it is to be skipped.
func (g *Gatherer) prepare(ctx context.Context, job *runner.Job) (skip bool, err error) {
	if job.Input.SessionID != uuid.Nil {
		job.Inputs, err = g.Store.RunFiles.SessionInputs(ctx, job.Input.SessionID)
		return false, ownError(err)
	}
	if err := taskspec.CheckParams(job.Task, job.Input.Params); err != nil {
		return false, err
	}
	given, err := g.given(ctx, *job)
	if err != nil {
		return false, storeError{err}
	}
	for {
		var baseline map[string]core.Snapshot
		if len(job.Task.Inputs) > 0 {
			if baseline, err = g.Store.RunFiles.Baseline(ctx, job.TaskID); err != nil {
				return false, storeError{err}
			}
		}
		inputs, err := g.gather(ctx, *job, baseline)
		if err != nil {
			return false, err
		}
		if job.Task.GetOnlyIfChanged() && core.Trigger(job.Input.Trigger).SkipsUnchanged && unchanged(inputs) {
			return true, ownError(g.refreshValidators(ctx, *job, inputs))
		}
		switch job.Inputs, err = g.complete(ctx, *job, inputs); {
		case errors.Is(err, errMoved):
			// A parallel run has replaced what a server said was still current.
			continue
		case err != nil:
			return false, err
		}
		job.Inputs = append(job.Inputs, given...)
		return false, g.handOver(ctx, job)
	}
}

// given returns the files that came with a run: what the steps before it left, a trigger's headers, and its params.
// None is compared with a baseline: headers differ at each delivery.
func (g *Gatherer) given(ctx context.Context, job runner.Job) (files []core.Input, err error) {
	if job.Input.Trigger == vocab.TriggerAfter {
		files, err = g.Store.Chains.EarlierFiles(ctx, job.Input.RootRunID, job.Task)
	}
	if len(job.Input.Headers) > 0 {
		files = append(files, core.Input{Snapshot: core.Snapshot{Name: core.TriggerHeadersInput, Content: job.Input.Headers}, Kind: core.InputHeaders})
	}
	if params := job.Input.Params.JSON(); params != "" {
		files = append(files, core.Input{Snapshot: core.Snapshot{Name: core.ParamsInput, Content: []byte(params)}, Kind: core.InputParams, Changed: true})
	}
	return files, err
}

// refreshValidators writes only if a server has new ones. A body that differs at each request would cost a write each time, for nothing.
func (g *Gatherer) refreshValidators(ctx context.Context, job runner.Job, inputs []gathered) error {
	for _, in := range inputs {
		if now, last := in.Validators, in.last.Validators; now.ETag != last.ETag || now.LastModified != last.LastModified {
			if err := g.Store.RunFiles.RefreshValidators(ctx, job.TaskID, in.Snapshot); err != nil {
				return err
			}
		}
	}
	return nil
}

// handOver puts the inputs where the job's kind of work finds them. An agent's turns make their workspace from what is stored.
func (g *Gatherer) handOver(ctx context.Context, job *runner.Job) error {
	for _, in := range job.Inputs {
		if len(in.Offered) > 0 && !job.Input.DryRun {
			if err := g.Store.RunFiles.NoteOffered(ctx, job.TaskID, in.Snapshot); err != nil {
				return storeError{err}
			}
		}
	}
	if job.Task.Prompt != nil {
		return ownError(g.Store.RunFiles.SaveInputs(ctx, job.RunRef, job.Inputs))
	}
	folder, err := g.Workspaces.Create(job.RunID, workspace.WorkFolder)
	if err != nil {
		return storeError{err}
	}
	root, err := os.OpenRoot(filepath.Join(folder, workspace.WorkFolder))
	if err != nil {
		return storeError{err}
	}
	defer root.Close()
	if err := errors.Join(root.MkdirAll(runner.InputsFolder, 0o700), workspace.Restore(root, job.InputFiles())); err != nil {
		return storeError{err}
	}
	job.InputDir = filepath.Join(root.Name(), runner.InputsFolder)
	for i, in := range job.Task.Inputs {
		if in.Git != nil {
			if err := g.repository(*job, in.Git).clone(ctx, job.Inputs[i].Snapshot, filepath.Join(job.InputDir, in.Name)); err != nil {
				return fmt.Errorf("%q failed: %w", in.Name, err)
			}
		}
	}
	return nil
}

func ownError(err error) error {
	if err == nil {
		return nil
	}
	return storeError{err}
}

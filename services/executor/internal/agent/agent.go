// Package agent runs prompts: a tool-calling loop over a model, with a transcript.
package agent

import (
	"context"
	"log/slog"
	"os"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// Runner runs prompt tasks.
type Runner struct {
	Store      *store.Store
	Workspaces workspace.Dir
	Log        *slog.Logger
	// Model is nil where none is configured, and NoModel then says what to set.
	Model   *model.Client
	NoModel error
}

// Run gives the job a session and a workspace, and lets the model work until it answers.
func (r Runner) Run(ctx context.Context, job runner.Job) store.Outcome {
	if r.Model == nil {
		return store.Failure(vocab.ClassExecutor, "The executor cannot run prompts: %v.", r.NoModel)
	}
	path, err := r.Workspaces.Create(job.RunID)
	if err != nil {
		return store.Failure(vocab.ClassSandbox, "%v", err)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return store.Failure(vocab.ClassSandbox, "%v", err)
	}
	defer root.Close()

	session, err := r.Store.OpenSession(ctx, job.Claim, "Scheduled: "+job.Task.Name)
	if err != nil {
		return r.failure(ctx, job, err)
	}
	t := &turn{
		job: job, model: r.Model, tools: fileTools(root),
		transcript: &transcript{ctx: context.WithoutCancel(ctx), store: r.Store, log: r.Log, ticket: job.Ticket, session: session},
	}
	outcome, err := t.run(ctx)
	if err != nil {
		return r.failure(ctx, job, err)
	}
	return outcome
}

// failure is the outcome of an error of the database, whose words are not for the task's owner.
func (r Runner) failure(ctx context.Context, job runner.Job, err error) store.Outcome {
	if ctx.Err() != nil {
		return runner.Interrupted(ctx, job)
	}
	r.Log.Error("a transcript could not be stored", "run", job.RunID, "error", err)
	return store.Failure(vocab.ClassExecutor, "The transcript could not be stored. The log of %s has the cause.", job.Node)
}

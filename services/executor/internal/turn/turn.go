// Package turn is all that the built-in agent and outside ones share: the
// session, the workspace, leave for tool calls, the budget and the outcome. A
// turn is a scheduled run, its resumption after an approval, or the answer to a message.
package turn

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/store"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// An Engine is a kind of agent.
type Engine interface {
	// Take goes on from the end of the transcript until the turn is over or must
	// wait, and leaves no process behind. An error is Belfry's own, not the agent's.
	Take(ctx context.Context, t *Turn) (store.Outcome, error)
}

// Runner runs turns with one engine.
type Runner struct {
	Engine     Engine
	Store      *store.Store
	Vault      vault.Vault
	Workspaces workspace.Dir
	// Sandbox is nil on a machine that has none.
	Sandbox *sandbox.Sandbox
	Log     *slog.Logger
}

// A Turn is what an engine works with.
type Turn struct {
	runner.Job
	*Transcript
	Session *store.Turn
	Store   *store.Store
	Vault   vault.Vault
	Sandbox *sandbox.Sandbox
	// Work is the workspace. Home is for what programs leave lying about, and is not saved.
	Work, Home string
	// Guide is the workspace's AGENTS.md.
	Guide        string
	Integrations []store.Integration

	began time.Time
	// afresh are the paths that each turn is given anew, and that are not saved.
	afresh []string
}

// Run sets the turn up, lets the engine take it, and saves what it leaves.
func (r Runner) Run(ctx context.Context, job runner.Job) store.Outcome {
	outcome, err := r.run(ctx, job)
	switch {
	case err == nil:
		return outcome
	case ctx.Err() != nil:
		return runner.Interrupted(ctx, job)
	case errors.Is(err, tool.ErrSandbox):
		return store.Failure(vocab.ClassSandbox, "On %s, %v.", job.Node, err)
	}
	// The database's words are not for the task's owner.
	r.Log.ErrorContext(ctx, "a turn failed", "run", job.RunID, "error", err)
	return store.Failure(vocab.ClassExecutor, "Belfry could not read or store the session. The log of %s has the cause.", job.Node)
}

func (r Runner) run(ctx context.Context, job runner.Job) (store.Outcome, error) {
	if job.SessionID == uuid.Nil {
		if spent, err := r.Store.BudgetSpent(ctx, job.TaskID); err != nil || spent {
			return store.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipBudgetExhausted}, err
		}
	}
	t, err := r.open(ctx, job)
	if err != nil {
		return store.Outcome{}, err
	}
	root, err := t.furnish(ctx, r.Workspaces)
	if err != nil {
		return store.Outcome{}, err
	}
	defer root.Close()

	if err := t.showTrigger(); err != nil {
		return store.Outcome{}, err
	}
	outcome, err := r.Engine.Take(ctx, t)
	// Files are saved however the turn ended, since they are often what explains a failure.
	return outcome, errors.Join(err, t.Record(), t.save(root, outcome.Ask == nil))
}

func (r Runner) open(ctx context.Context, job runner.Job) (*Turn, error) {
	t := &Turn{Job: job, Store: r.Store, Vault: r.Vault, Sandbox: r.Sandbox, began: time.Now()}
	usage, err := job.Usage()
	if err != nil {
		return nil, err
	}
	if t.Session, err = r.Store.OpenTurn(ctx, job.Claim, job.Task); err != nil {
		return nil, err
	}
	t.Transcript = &Transcript{
		ctx: context.WithoutCancel(ctx), store: r.Store, log: r.Log, session: t.Session,
		entries: t.Session.Entries, saved: len(t.Session.Entries), usage: cmp.Or(usage, &pb.Usage{}),
	}
	t.Integrations, err = r.Store.Integrations(ctx, t.Session)
	return t, err
}

// Current returns the entries since the prompt or message that this turn answers, which is the first.
func (t *Turn) Current() []store.Entry {
	entries := t.Entries()
	start := len(entries) - 1
	for start > 0 && entries[start].Role != vocab.FromUser {
		start--
	}
	return entries[start:]
}

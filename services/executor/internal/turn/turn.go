// Package turn is all that the built-in agent and outside ones share: the
// session, the workspace, approval of tool calls, the budget and the outcome. A
// turn is a scheduled run, its resumption after an approval, or the answer to a message.
package turn

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/repo"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// An Engine is a kind of agent.
type Engine interface {
	// Take goes on from the end of the transcript until the turn is over or must
	// wait, and leaves no process behind. An error is a StopError, or else Belfry's own.
	Take(ctx context.Context, t *Turn) (core.Outcome, error)
	// OpeningRoom returns how many bytes of inputs the agent can be shown at the start, beside its prompt.
	OpeningRoom(ctx context.Context, t *Turn) (int, error)
}

// Runner runs turns with one engine.
type Runner struct {
	Engine     Engine
	Store      *stores.Stores
	Vault      vault.Vault
	Workspaces workspace.Dir
	// WorkspaceBytes bounds all that one turn keeps on disk.
	WorkspaceBytes int64
	// Sandbox is nil on a machine that has none.
	Sandbox *sandbox.Sandbox
	Log     *slog.Logger
}

// A Turn is what an engine works with.
type Turn struct {
	runner.Job
	*Transcript
	Session    *sessions.Turn
	Store      *stores.Stores
	Vault      vault.Vault
	Sandbox    *sandbox.Sandbox
	Network    *Network
	Workspaces workspace.Dir
	// Repositories are the clones of the git inputs, by name.
	Repositories map[string]*repo.Checkout
	// Work is the workspace. Home is for programs' caches and settings, and is not saved.
	Work, Home string
	// Guide is the workspace's AGENTS.md.
	Guide string

	began time.Time
	// afresh are the paths that each turn is given anew, and that are not saved.
	afresh                       []string
	root                         *os.Root
	memoryAtStart                []core.File
	warnedOfMemory, inModelQueue bool
}

// Run sets the turn up, lets the engine take it, and saves what it leaves.
func (r Runner) Run(ctx context.Context, job runner.Job) core.Outcome {
	outcome, err := r.run(ctx, job)
	switch {
	case err == nil:
		return outcome
	case ctx.Err() != nil:
		return runner.Interrupted(ctx, job)
	case errors.Is(err, tool.ErrSandbox):
		return core.Failure(vocab.ClassSandbox, "On %s, %v.", job.Node, err)
	}
	// A database error is logged, and not shown to the task's owner.
	r.Log.ErrorContext(ctx, "a turn failed", "run", job.RunID, "error", err)
	return core.Failure(vocab.ClassExecutor, "Belfry could not read or store the session. The log of %s has the cause.", job.Node)
}

func (r Runner) run(ctx context.Context, job runner.Job) (core.Outcome, error) {
	if job.Input.SessionID == uuid.Nil {
		if spent, err := r.Store.Sessions.BudgetSpent(ctx, job.TaskID); err != nil || spent {
			return core.Outcome{Status: vocab.Skipped, SkipReason: vocab.SkipBudgetExhausted}, err
		}
	}
	t, err := r.open(ctx, job)
	if err != nil {
		return core.Outcome{}, err
	}
	if err := t.prepareWorkspace(ctx); err != nil {
		return core.Outcome{}, err
	}
	defer t.root.Close()
	t.Network = newNetwork(ctx, t)
	defer t.Network.Proxy.Close()
	room, err := r.Engine.OpeningRoom(ctx, t)
	if err != nil {
		return core.Outcome{}, err
	}
	if err := t.showInputs(room); err != nil {
		return core.Outcome{}, err
	}

	working, stopWork := context.WithCancel(ctx)
	defer stopWork()
	oversize := make(chan error, 1)
	go func() {
		defer stopWork()
		oversize <- workspace.WatchSize(working, filepath.Dir(t.Work), r.WorkspaceBytes)
	}()
	var outcome core.Outcome
	if err = t.openRepositories(working, room); err == nil {
		outcome, err = r.Engine.Take(working, t)
	}
	if err != nil {
		outcome, err = OutcomeOf(err, "")
	}
	stopWork()
	if why := <-oversize; why != nil {
		outcome, err = core.Failure(vocab.ClassAgent, "The run was stopped, because %v.", why), nil
		// The disk is needed now, and cannot wait for the clean-up of old workspaces.
		defer func() { _ = r.Workspaces.Remove(job.RunID) }()
	}
	// Files are saved however the turn ended, since they are often what explains a failure.
	err = errors.Join(err, t.EndModelCall(), t.Record())
	outcome, saveErr := t.save(outcome)
	outcome, outputsErr := t.keepOutputs(outcome)
	return t.listWithheld(outcome), errors.Join(err, saveErr, outputsErr)
}

func (r Runner) open(ctx context.Context, job runner.Job) (*Turn, error) {
	t := &Turn{Job: job, Store: r.Store, Vault: r.Vault, Sandbox: r.Sandbox, Workspaces: r.Workspaces, began: time.Now()}
	usage, err := job.Usage()
	if err != nil {
		return nil, err
	}
	if t.Session, err = r.Store.Sessions.OpenTurn(ctx, job.Claim, job.Task); err != nil {
		return nil, err
	}
	t.Transcript = &Transcript{
		ctx: context.WithoutCancel(ctx), store: r.Store, session: t.Session,
		entries: t.Session.Entries, saved: len(t.Session.Entries), usage: cmp.Or(usage, &pb.Usage{}),
	}
	return t, nil
}

// Env returns the variables of the turn's commands.
func (t *Turn) Env() []string { return append(t.Job.Env(), "TZ="+cmp.Or(t.Task.Timezone, "UTC")) }

// Scheduled reports whether the turn is part of a task's run, and not of a conversation.
func (t *Turn) Scheduled() bool { return t.Input.Trigger != vocab.TriggerMessage }

// Current returns the entries since the prompt or message that this turn answers, which is the first.
func (t *Turn) Current() []sessions.Entry {
	entries := t.Entries()
	start := len(entries) - 1
	for start > 0 && entries[start].Role != vocab.FromUser {
		start--
	}
	return entries[start:]
}

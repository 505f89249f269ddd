// Package shell runs the commands of shell tasks.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// detailBytes is how much of the end of stderr a failure quotes.
const detailBytes = 2000

// A Runner runs commands, as the executor's own account.
type Runner struct {
	Store      *stores.Stores
	Vault      vault.Vault
	Logs       *runlog.Recorder
	Workspaces workspace.Dir
}

// admit checks again that a command is allowed, since the task may have been saved long ago, and returns its secrets.
func (r Runner) admit(ctx context.Context, job runner.Job, shell *pb.Shell) (secrets map[string]string, refusal *core.Outcome) {
	settings, err := r.Store.Accounts.Settings(ctx)
	switch {
	case err != nil:
		return nil, new(runner.NotStarted(ctx, job, err))
	case !settings.ShellEnabled:
		return nil, new(core.Failure(vocab.ClassBlocked, "Shell tasks are switched off: see the setting shell_enabled."))
	case !job.Privileged:
		return nil, new(core.Failure(vocab.ClassBlocked, "Only an operator may run commands, and the task's owner is no longer one."))
	}
	if secrets, err = r.Store.Catalog.OpenCommandSecrets(ctx, r.Vault, job.OwnerID, slices.Collect(maps.Values(shell.Secrets))); err != nil {
		return nil, new(runner.NotStarted(ctx, job, err))
	}
	return secrets, nil
}

// Run implements runner.Runner.
func (r Runner) Run(ctx context.Context, job runner.Job) core.Outcome {
	shell := job.Task.Shell
	secrets, refusal := r.admit(ctx, job, shell)
	if refusal != nil {
		return *refusal
	}
	dir, err := checkedWorkDir(shell)
	if err != nil {
		return runner.NotStarted(ctx, job, err)
	}
	// The outputs are beside the command's own folder, so that one starts empty.
	path, err := r.Workspaces.Create(job.RunID, workspace.WorkFolder, workspace.OutputsFolder)
	if err != nil {
		return runner.NotStarted(ctx, job, err)
	}
	folder, err := os.OpenRoot(path)
	if err != nil {
		return runner.NotStarted(ctx, job, err)
	}
	defer folder.Close()

	dir = cmp.Or(dir, filepath.Join(path, workspace.WorkFolder))
	env := environment(job, shell, dir, secrets)
	if env["BELFRY_OUTPUT_DIR"] = filepath.Join(path, workspace.OutputsFolder); job.InputDir != "" {
		env["BELFRY_INPUT_DIR"] = job.InputDir
	}
	if job.Input.Body != nil {
		// The body is in a file, where no shell can take it for part of the command.
		env["BELFRY_TRIGGER_FILE"] = filepath.Join(job.InputDir, core.TriggerInput)
		env["BELFRY_TRIGGER_EVENT"] = job.Input.Event
	}
	mask := runlog.CommandMask(secrets, shell.Env)
	log := r.Logs.Open(job.RunRef, mask)
	outcome, exitCode := execute(ctx, job, command(job, shell, env, dir, log.Stdout(), log.Stderr()))
	stdout, stderr := log.Close()
	if outcome.ErrorClass == vocab.ClassExitCode {
		outcome.ErrorDetail = strings.TrimSpace(outcome.ErrorDetail + "\n" + lastLines(stderr, detailBytes))
	}
	if outcome.Summary = lastLine(stdout); outcome.Summary == "" {
		outcome.Summary = lastLine(stderr)
	}
	outcome.Result = &pb.Result{ExitCode: exitCode, Stdout: stdout, Stderr: stderr}
	return r.keepOutputs(ctx, job, folder, mask, outcome)
}

func command(job runner.Job, shell *pb.Shell, env variables, dir string, stdout, stderr io.Writer) supervise.Command {
	return supervise.Command{
		Path: env["SHELL"], Args: []string{"-c", shell.Command}, Env: env.list(), Dir: dir,
		Stdin: strings.NewReader(shell.GetStdin()), Stdout: stdout, Stderr: stderr, Limits: job.Limits,
	}
}

// checkedWorkDir returns "" if the command names none.
func checkedWorkDir(shell *pb.Shell) (string, error) {
	dir := shell.GetWorkDir()
	if dir == "" {
		return "", nil
	}
	if info, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("work_dir %s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return "", fmt.Errorf("work_dir %s: not a directory", dir)
	}
	return dir, nil
}

func execute(ctx context.Context, job runner.Job, command supervise.Command) (_ core.Outcome, exitCode *int32) {
	process, err := supervise.Start(command)
	if err != nil {
		return runner.NotStarted(ctx, job, err), nil
	}
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), runner.ErrLeaseLost) {
			// The run is about to be given up for dead, and its retry must not meet it.
			process.Stop(0)
		} else {
			process.Stop(job.Limits.Grace)
		}
	})()
	exit, err := process.Wait()
	if err != nil {
		return core.Failure(vocab.ClassExecutor, "The command was cut short on %s: %v.", job.Node, err), nil
	}
	return outcomeOf(ctx, job, exit), new(int32(exit.Code))
}

// outcomeOf goes by the supervisor's report, and not by ctx: a command that ended in time has done its work, however late that is read.
func outcomeOf(ctx context.Context, job runner.Job, exit supervise.Exit) core.Outcome {
	switch {
	case exit.Stopped == supervise.OutOfMemory:
		return core.Failure(vocab.ClassExecutor, "On %s, %v. The work may be partly done.", job.Node, supervise.ErrOutOfMemory)
	case exit.Stopped != 0:
		// A command that traps SIGTERM often exits 0, and that is no success.
		causes := map[supervise.Cause]error{
			supervise.Requested: context.Cause(ctx), supervise.DeadlinePassed: runner.ErrTimeout, supervise.LeaseEnded: runner.ErrLeaseLost,
		}
		outcome := runner.Stopped(causes[exit.Stopped], job)
		if outcome.Status == vocab.Failed && len(exit.Leftovers) > 0 {
			outcome.ErrorDetail += fmt.Sprintf(" The command had exited with code %d, but left these running: %s.", exit.Code, strings.Join(exit.Leftovers, ", "))
		}
		return outcome
	case exit.Signal != 0:
		return core.Failure(vocab.ClassExitCode, "The command was ended by signal %d (%s).", exit.Signal, unix.SignalName(exit.Signal))
	case exit.Code != 0:
		return core.Failure(vocab.ClassExitCode, "The command exited with code %d.", exit.Code)
	}
	return core.Outcome{Status: vocab.Succeeded}
}

// lastLine takes a carriage return as a line's end too, as progress meters mean it.
func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexAny(output, "\r\n")+1:]
}

// lastLines returns at most limit bytes of the end of output, from the start of a line if it can.
func lastLines(output string, limit int) string {
	if output = strings.TrimSpace(output); len(output) <= limit {
		return output
	}
	end := output[len(output)-limit:]
	if _, lines, ok := strings.Cut(end, "\n"); ok {
		return lines
	}
	return "…" + strings.ToValidUTF8(end, "")
}

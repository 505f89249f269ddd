package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	// endBytes leaves room for the note of what was left out, so that a result is not cut a second time.
	endBytes = tool.MaxOutputBytes/2 - 100

	callTimeout = 10 * time.Minute
	// maxCommandBytes stays under Linux's 128 KiB for one argument.
	maxCommandBytes = 120 << 10

	shellSchema = `{"type":"object","properties":{"command":{"type":"string","description":"The command line or script to run."}},` +
		`"required":["command"],"additionalProperties":false}`
)

var errTimeout = fmt.Errorf("the command was ended after %v, the limit for one call", callTimeout)

// A Shell runs the commands of one turn, one at a time. It must be closed.
//
// Confining a process takes several times as long as most commands. So after each
// command it confines the process for the next, while the model is still thinking.
type Shell struct {
	// Sandbox is nil for commands that run unconfined.
	Sandbox *Sandbox
	Policy  Policy
	// Env is beside the variables that Start adds.
	Env    []string
	Limits supervise.Limits

	// next is nil until a command has run.
	next chan *waitingShell
}

// Tool returns the shell as a tool.
func (s *Shell) Tool() tool.Tool {
	description := "Runs a command with /bin/sh in the workspace, and returns its standard output and error together. " +
		"Each call is a new shell with no input and 10 minutes to finish. Background processes are ended when the command returns."
	if s.Sandbox != nil {
		description += " Only the workspace, $HOME and $TMPDIR are writable."
	}
	return tool.Tool{
		Name: "shell", Target: "shell", Description: description, Schema: json.RawMessage(shellSchema),
		Prepare: func(input json.RawMessage) (tool.Call, error) {
			var in struct {
				Command string `json:"command"`
			}
			switch err := tool.Decode(input, &in); {
			case err != nil:
				return tool.Call{}, err
			case strings.TrimSpace(in.Command) == "":
				return tool.Call{}, errors.New("the command is empty")
			case strings.ContainsRune(in.Command, 0):
				return tool.Call{}, errors.New("the command holds a NUL character")
			case len(in.Command) > maxCommandBytes:
				return tool.Call{}, fmt.Errorf("the command is longer than %d bytes: put it in a file", maxCommandBytes)
			}
			return tool.Call{Target: "shell", Run: func(ctx context.Context) (string, error) { return s.run(ctx, in.Command) }}, nil
		},
	}
}

func (s *Shell) run(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errTimeout)
	defer cancel()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	w, err := s.begin(command)
	if err != nil {
		return "", err
	}
	inTime := context.AfterFunc(ctx, func() { w.process.Stop(0) })
	exit, err := w.process.Wait()
	output := text.Clean(w.output.String())
	if !inTime() {
		return output, context.Cause(ctx)
	}
	s.prepareNext()
	if exit.Stopped == supervise.OutOfMemory {
		err = supervise.ErrOutOfMemory
	} else if err == nil && exit.Code != 0 {
		err = fmt.Errorf("the command exited with code %d", exit.Code)
	}
	return output, err
}

// begin gives a command to the shell that is waiting or, if there is none or it has died, to a new one.
func (s *Shell) begin(command string) (*waitingShell, error) {
	if err := s.Sandbox.prepareFolders(s.Policy); err != nil {
		return nil, err
	}
	if w := s.takeNext(); w != nil && w.give(command) == nil {
		return w, nil
	}
	w, err := s.start()
	if err != nil {
		return nil, err
	}
	return w, w.give(command)
}

func (s *Shell) prepareNext() {
	next := make(chan *waitingShell, 1)
	s.next = next
	go func() {
		// After a failure the next call tries again, and reports its own.
		w, _ := s.start()
		next <- w
	}()
}

func (s *Shell) takeNext() (w *waitingShell) {
	if s.next != nil {
		w, s.next = <-s.next, nil
	}
	return w
}

// Close ends the process that waits for another command.
func (s *Shell) Close() {
	if w := s.takeNext(); w != nil {
		w.dismiss()
	}
}

// A waitingShell is confined already, and reads its command from a pipe.
type waitingShell struct {
	process *supervise.Process
	script  *os.File
	output  text.HeadAndTail
}

func (s *Shell) start() (*waitingShell, error) {
	theirs, script, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	w := &waitingShell{script: script, output: text.HeadAndTail{Keep: endBytes}}
	if w.process, err = s.Sandbox.launch(s.Policy, supervise.Command{
		Path: "/bin/sh", Env: s.Env, Stdin: theirs, Stdout: &w.output, Stderr: &w.output, Limits: s.Limits, KillLeftovers: true,
	}); err != nil {
		return nil, errors.Join(err, script.Close())
	}
	return w, nil
}

// give has the shell become the command. One that cannot be reached is dismissed.
func (w *waitingShell) give(command string) error {
	if _, err := fmt.Fprintf(w.script, "exec /bin/sh -c '%s' </dev/null\n", strings.ReplaceAll(command, "'", `'\''`)); err != nil {
		w.dismiss()
		return unprepared(err)
	}
	return w.script.Close()
}

func (w *waitingShell) dismiss() {
	_ = w.script.Close()
	_, _ = w.process.Wait() // It has run nothing.
}

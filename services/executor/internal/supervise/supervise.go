// Package supervise runs a command so that none of its processes is left behind.
//
// Between the caller and the command stands a supervisor, which is this same
// executable started again. It stays with the command until the last of its processes
// has ended, and kills them all if the caller dies. On Linux that includes those
// that leave the process group; elsewhere it does not.
//
// A supervisor is slow to start, so it serves one command after another. Each command has
// pipes of its own for its orders and reports, so that none can reach the next command.
//
// The package imports little, because a supervisor must get through the
// initialisation of all that it imports before it can begin.
package supervise

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// renewalsPerLease is how often a supervisor hears of the lease in the time that is left of it.
const renewalsPerLease = 16

// A Command is a program to run.
type Command struct {
	// Path is not looked up in PATH. Args does not include it.
	Path string
	Args []string
	// Env is the whole environment. Nothing is inherited.
	Env []string
	Dir string
	// The streams are as in exec.Cmd, but Stdout and Stderr must be comparable. For a conversation, give ends of os.Pipe, and close them after Start.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Limits         Limits
	// KillLeftovers kills the other processes once the first has ended. Otherwise they are waited for.
	KillLeftovers bool
}

// Limits are what a supervisor enforces by itself, so that they hold even while its caller is frozen. The zero Limits has none.
type Limits struct {
	// At the Deadline the command is stopped, with Grace between SIGTERM and SIGKILL.
	Deadline time.Time
	Grace    time.Duration
	// Lease tells how long the command may go on. The supervisor is told often, and kills it if that time runs out.
	Lease func() time.Duration
}

// A Cause is why a supervisor stopped a command.
type Cause int

// The causes. The zero Cause is that of a command that ended by itself.
const (
	Requested Cause = iota + 1
	DeadlinePassed
	LeaseEnded
	OutOfMemory
)

// An Exit is how a command's first process ended.
type Exit struct {
	// Code is 128 plus the signal's number if one ended it, as in a shell.
	Code   int
	Signal syscall.Signal
	// Stopped is why the supervisor ended any of the processes.
	Stopped Cause
	// Leftovers names the processes that were stopped after the first had already ended.
	Leftovers []string
}

// A Process is a command that has started, and all that it starts in turn.
type Process struct {
	supervisor *supervisor
	streams    *streams
	group      int
	// The supervisor kills everything when orders closes, by whatever cause.
	orders, reports *os.File
	decoder         *gob.Decoder

	mu      sync.Mutex
	encoder *gob.Encoder
	// over is closed once the supervisor has reported.
	over chan struct{}
}

// Start starts a command in a process group of its own, with no terminal. The caller must call Wait.
func Start(c Command) (*Process, error) {
	p, err := assign(c)
	if err != nil {
		return nil, fmt.Errorf("starting the supervisor: %w", err)
	}
	// The environment goes by pipe, so that it neither shows on the supervisor nor steers it.
	var answer launched
	if err = p.encoder.Encode(c.launch()); err == nil {
		err = p.decoder.Decode(&answer)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the supervisor did not start: %w", errors.Join(err, p.supervisor.retire(), p.release()))
	case answer.Error != "":
		p.supervisor.rest()
		return nil, errors.Join(errors.New(answer.Error), p.release())
	}
	p.group = answer.PID
	p.register()
	if c.Limits.Lease != nil {
		go p.renew(c.Limits.Lease)
	}
	return p, nil
}

func (c Command) launch() launch {
	l := launch{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir, Grace: c.Limits.Grace, KillLeftovers: c.KillLeftovers}
	// Zero stands for no limit, so one that has run out is the shortest there is.
	if !c.Limits.Deadline.IsZero() {
		l.Timeout = max(1, time.Until(c.Limits.Deadline))
	}
	if c.Limits.Lease != nil {
		l.Lease = max(1, c.Limits.Lease())
	}
	return l
}

// renew passes the lease on until the command is over, more often as it runs out.
func (p *Process) renew(lease func() time.Duration) {
	for left := lease(); ; {
		select {
		case <-p.over:
			return
		case <-time.After(max(left/renewalsPerLease, firstPoll)):
		}
		left = max(1, lease())
		p.send(order{Lease: left})
	}
}

// assign hands a command's streams to a supervisor, which then waits for the launch.
func assign(c Command) (*Process, error) {
	s := new(streams)
	files := []*os.File{s.input(c.Stdin), s.output(c.Stdout), nil}
	if files[2] = files[1]; c.Stderr != c.Stdout {
		files[2] = s.output(c.Stderr)
	}
	theirOrders, orders := s.pipe()
	reports, theirReports := s.pipe()
	s.theirs = append(s.theirs, theirOrders, theirReports)
	p := &Process{streams: s, orders: orders, reports: reports, encoder: gob.NewEncoder(orders), decoder: gob.NewDecoder(reports), over: make(chan struct{})}
	err := s.err
	if err == nil {
		p.supervisor, err = engage(append(files, theirOrders, theirReports))
	}
	closeAll(s.theirs)
	if err != nil {
		_ = p.release() // The first error is the cause.
		return nil, err
	}
	return p, nil
}

// Stop sends SIGTERM to every process, and SIGKILL to those left after grace. With no grace
// it kills at once. It does not wait, and may be called at any time, from any goroutine.
func (p *Process) Stop(grace time.Duration) { p.send(order{Stop: Requested, Grace: grace}) }

func (p *Process) send(o order) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.encoder.Encode(o) // It fails only once the supervisor is gone.
}

// Wait returns when every process has ended, and their output has been written.
func (p *Process) Wait() (Exit, error) {
	defer close(p.over)
	var exit Exit
	err := p.decoder.Decode(&exit)
	if active.Delete(p); err != nil {
		_ = syscall.Kill(-p.group, syscall.SIGKILL) // The group may be empty by now.
		return Exit{}, fmt.Errorf("the supervisor ended before the command: %w", errors.Join(p.supervisor.retire(), p.release()))
	}
	p.supervisor.rest()
	if err := p.release(); err != nil {
		return exit, fmt.Errorf("passing on the command's streams: %w", err)
	}
	return exit, nil
}

func (p *Process) release() error {
	return errors.Join(p.orders.Close(), p.reports.Close(), p.streams.drain())
}

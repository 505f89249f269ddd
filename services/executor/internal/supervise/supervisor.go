package supervise

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	// supervisorName lacks the word belfry, so that killing servers by name leaves their supervisors to clean up.
	supervisorName = "(run-supervisor)"

	controlFD = 3
	// commandFiles is the three streams, and then the pipes for orders and reports.
	commandFiles = 5

	firstPoll, slowestPoll = 10 * time.Millisecond, time.Second
)

// For each command, the caller sends its files over the control socket. Over the pipe for orders it then sends
// a launch, and any number of orders. The supervisor answers with launched, and at last with an Exit.
type (
	launch struct {
		Path, Dir             string
		Args, Env             []string
		Timeout, Grace, Lease time.Duration
		KillLeftovers         bool
	}
	launched struct {
		PID   int
		Error string
	}
	// An order either stops the command or renews its lease.
	order struct {
		Stop         Cause
		Grace, Lease time.Duration
	}
)

// Being an init, this works in any program that imports the package, whatever its main does.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise()
		// Unlike os.Exit, this skips the exit hooks of coverage and the race detector.
		syscall.Exit(0)
	}
}

func supervise() {
	// These are caught and dropped: if they were ignored, the command would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	unfit := errors.Join(withholdFiles(), adopt())
	original := heritage()
	for {
		fds := receiveFiles()
		if len(fds) != commandFiles {
			return
		}
		orders, reportPipe := pollable(fds[3]), pollable(fds[4])
		reports := gob.NewEncoder(reportPipe)
		last := serve(fds[:3], gob.NewDecoder(orders), reports, unfit)
		// A supervisor that was changed from outside would pass the change on, so it serves no other
		// command. The socket closes before the last report, so that none is given to it meanwhile.
		changed := heritage() != original
		if changed {
			_ = syscall.Close(controlFD)
		}
		// A report fails only if the caller is dead.
		_ = errors.Join(reports.Encode(last), orders.Close(), reportPipe.Close())
		if changed {
			return
		}
	}
}

// receiveFiles returns none once the caller is gone.
func receiveFiles() (fds []int) {
	control := make([]byte, syscall.CmsgSpace(4*commandFiles))
	_, n, _, _, err := syscall.Recvmsg(controlFD, make([]byte, 1), control, 0)
	if errors.Is(err, syscall.EINTR) {
		return receiveFiles()
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:max(0, n)]); len(messages) == 1 {
		fds, _ = syscall.ParseUnixRights(&messages[0])
	}
	for _, fd := range fds {
		syscall.CloseOnExec(fd)
	}
	return fds
}

func pollable(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // Otherwise a read only takes up a thread.
	return os.NewFile(uintptr(fd), "pipe")
}

// serve sees one command through, unless the supervisor is unfit to. It returns the last report: an Exit, or why the launch failed.
func serve(streams []int, orders *gob.Decoder, reports *gob.Encoder, unfit error) any {
	var command launch
	var pid int
	err := errors.Join(orders.Decode(&command), unfit)
	if err == nil {
		pid, err = command.start(streams)
	}
	// The caller must see a stream end when the command closes it.
	for _, fd := range streams {
		_ = syscall.Close(fd)
	}
	if err != nil {
		return launched{Error: err.Error()}
	}
	_ = reports.Encode(launched{PID: pid}) // If the caller is dead, the guard finds that.
	g := &guard{group: pid, over: make(chan struct{})}
	go g.obey(orders, command)
	return g.reap(command.KillLeftovers)
}

func (l launch) start(streams []int) (pid int, err error) {
	pid, err = syscall.ForkExec(l.Path, append([]string{l.Path}, l.Args...), &syscall.ProcAttr{
		Dir: l.Dir, Env: l.Env, Files: []uintptr{uintptr(streams[0]), uintptr(streams[1]), uintptr(streams[2])}, Sys: &childAttributes,
	})
	if err != nil {
		return 0, fmt.Errorf("running %s in %s: %w", l.Path, l.Dir, err)
	}
	return pid, nil
}

// withholdFiles keeps from the commands the control socket,
// and whatever the server itself inherited, such as a lock.
func withholdFiles() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

package supervise

import (
	"encoding/gob"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/awake"
)

// mostLeftovers bounds the processes that an Exit names.
const mostLeftovers = 10

// A guard is the supervisor's watch over a command that has started.
type guard struct {
	// group is the ID of the first process, and of its process group.
	group int
	// over is closed once no process is left. From then on the guard signals nobody, as the processes are the next command's.
	over chan struct{}

	mu         sync.Mutex
	exit       Exit
	firstEnded bool
}

// obey enforces the command's limits, and carries out the caller's orders until their pipe is closed.
func (g *guard) obey(orders *gob.Decoder, command launch) {
	if command.Timeout > 0 {
		defer time.AfterFunc(command.Timeout, func() { g.stop(DeadlinePassed, command.Grace) }).Stop()
	}
	clock, leasedUntil := awake.NewClock(command.Lease), &awake.Stamp{}
	if leasedUntil.Advance(command.Lease); command.Lease > 0 {
		go func() {
			for left := command.Lease; left > 0; left = leasedUntil.At() - clock.Now() {
				if !g.sleep(min(left, clock.Tick)) {
					return
				}
			}
			g.stop(LeaseEnded, 0)
		}()
	}
	for {
		var o order
		switch err := orders.Decode(&o); {
		case err != nil:
			g.stop(LeaseEnded, 0)
			return
		case o.Stop != 0:
			g.stop(o.Stop, o.Grace)
		default:
			leasedUntil.Advance(clock.Now() + o.Lease)
		}
	}
}

// sleep reports whether the command is still going afterwards.
func (g *guard) sleep(length time.Duration) bool {
	select {
	case <-g.over:
		return false
	case <-time.After(length):
		return true
	}
}

// unlessOver calls act, and keeps the command from being over meanwhile.
func (g *guard) unlessOver(act func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-g.over:
	default:
		act()
	}
}

// stop sends SIGTERM, and SIGKILL after grace. With no grace it kills at once.
func (g *guard) stop(cause Cause, grace time.Duration) {
	g.unlessOver(func() {
		if g.exit.Stopped == 0 {
			if g.exit.Stopped = cause; g.firstEnded {
				g.exit.Leftovers = processNames(mostLeftovers)
			}
			if grace > 0 {
				// A stopped process would not act on SIGTERM.
				signalAll(g.group, syscall.SIGTERM, syscall.SIGCONT)
			}
		}
		go g.killAfter(grace)
	})
}

// killAfter goes on until the command is over, since a process can fork between being found and being killed.
func (g *guard) killAfter(grace time.Duration) {
	for wait, pause := grace, firstPoll; g.sleep(wait); wait, pause = pause, min(2*pause, slowestPoll) {
		g.unlessOver(func() { signalAll(g.group, syscall.SIGKILL) })
	}
}

// reap returns how the first process ended, once no process is left.
func (g *guard) reap(killLeftovers bool) Exit {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			awaitOrphans(g.group)
			g.unlessOver(func() { close(g.over) })
			return g.exit
		case pid == g.group:
			if g.ended(status); killLeftovers {
				// Searching for the processes that have left the group is slow, and mostly there are none.
				_ = syscall.Kill(-g.group, syscall.SIGKILL)
				go g.killAfter(firstPoll)
			}
		}
	}
}

func (g *guard) ended(status syscall.WaitStatus) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.firstEnded, g.exit.Code = true, status.ExitStatus(); status.Signaled() {
		g.exit.Code, g.exit.Signal = 128+int(status.Signal()), status.Signal()
	}
}

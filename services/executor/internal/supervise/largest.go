package supervise

import (
	"errors"
	"sync"
	"time"
)

// ErrOutOfMemory explains the Cause OutOfMemory.
var ErrOutOfMemory = errors.New("the executor ran short of memory, and killed the command because it held the most")

// active has the ID of each running command's supervisor, under its *Process.
var active sync.Map

// Started gets a value, if it has none, whenever a command starts.
var Started = make(chan struct{}, 1)

func (p *Process) register() {
	active.Store(p, p.supervisor.process.Process.Pid)
	select {
	case Started <- struct{}{}:
	default:
	}
}

// Idle reports whether no command is running.
func Idle() bool {
	for range active.Range {
		return false
	}
	return true
}

// KillLargest kills the command whose processes hold the most memory between them, unless that is no more
// than spared, and gives it some time to end. It returns the bytes that it held, or 0 if none was killed.
func KillLargest(spared uint64, wait time.Duration) (held uint64) {
	var largest *Process
	memoryBelow := sync.OnceValue(memoryByTree)
	for p, supervisor := range active.Range {
		if bytes := memoryBelow()(supervisor.(int)); bytes > max(held, spared) {
			largest, held = p.(*Process), bytes
		}
	}
	if largest == nil {
		return 0
	}
	largest.send(order{Stop: OutOfMemory})
	select {
	case <-largest.over:
	case <-time.After(wait):
	}
	return held
}

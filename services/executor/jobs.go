package executor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// A job is a claimed run. It holds its slot and its lease until its outcome is committed.
type job struct {
	store.Claim
	// delivery is nil for a run that shared its message.
	delivery *delivery
	stop     context.CancelCauseFunc
	// watchdog stops the work just before the lease lapses, unless a renewal resets it.
	watchdog *time.Timer
	// over is closed once the work is, and outcome is then set.
	over    chan struct{}
	outcome store.Outcome
}

// jobs keeps account of an executor's slots and of what fills them.
type jobs struct {
	mu     sync.Mutex
	slots  int
	taken  int
	active map[store.Ticket]*job
	// freed is closed, and replaced, whenever slots come free.
	freed chan struct{}
}

func newJobs(slots int) *jobs {
	return &jobs{slots: slots, active: map[store.Ticket]*job{}, freed: make(chan struct{})}
}

// waitFree returns the number of free slots once there are at least want, or 0 if ctx ends first.
func (j *jobs) waitFree(ctx context.Context, want int) int {
	for {
		j.mu.Lock()
		free, freed := j.slots-j.taken, j.freed
		j.mu.Unlock()
		if free >= want {
			return free
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return 0
		}
	}
}

func (j *jobs) waitIdle(ctx context.Context) { j.waitFree(ctx, j.slots) }

// reserve takes up to want slots, and returns how many it got.
func (j *jobs) reserve(want int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	got := min(want, j.slots-j.taken)
	j.taken += got
	return got
}

// add puts a job in a reserved slot.
func (j *jobs) add(job *job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.active[job.Ticket] = job
}

// release frees the slots of jobs, and so many that were reserved and never filled.
func (j *jobs) release(unfilled int, done ...*job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, job := range done {
		delete(j.active, job.Ticket)
	}
	j.taken -= unfilled + len(done)
	close(j.freed)
	j.freed = make(chan struct{})
}

func (j *jobs) list() []*job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Values(j.active))
}

package executor

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/executor/internal/awake"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// reservedShare is the part of an executor's slots that is kept for owners who have few of them.
const reservedShare = 8

// A job is a claimed run. It holds its slot until its work is over, and its lease until its outcome is committed.
type job struct {
	claims.Claim
	// delivery is nil for a run that shared its message, or came without one.
	delivery *delivery
	stop     context.CancelCauseFunc
	// leased is when the lease was last asked for, with success.
	leased awake.Stamp
	// over is closed once the work is, and outcome is then set.
	over    chan struct{}
	outcome core.Outcome
}

// keepMessage puts off the redelivery of the job's message.
func (j *job) keepMessage() {
	if j.delivery != nil {
		j.delivery.InProgress()
	}
}

// jobs keeps account of an executor's slots and of what fills them.
type jobs struct {
	// filled is woken when the queues have taken all the slots that they may.
	filled loop.Wakeup

	mu    sync.Mutex
	slots int
	taken int
	// active has the jobs whose leases are to be renewed.
	active map[core.RunRef]*job
	// held counts the slots that each owner's jobs fill.
	held map[uuid.UUID]int
	// reserved is how many slots the queues must leave free.
	reserved int
	// rationed keeps the queues from taking any, because owners are taking turns.
	rationed bool
	// changed is closed, and replaced, whenever there may be more room.
	changed chan struct{}
}

func newJobs(slots int) *jobs {
	return &jobs{slots: slots, active: map[core.RunRef]*job{}, held: map[uuid.UUID]int{}, changed: make(chan struct{}), filled: loop.NewWakeup()}
}

// change applies what may make more room, and wakes those who wait for it.
func (j *jobs) change(apply func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	apply()
	close(j.changed)
	j.changed = make(chan struct{})
}

// await returns the first result of count that is above zero, or 0 if ctx ends first. It calls count under the lock.
func (j *jobs) await(ctx context.Context, count func() int) int {
	for {
		j.mu.Lock()
		n, changed := count(), j.changed
		j.mu.Unlock()
		if n > 0 {
			return n
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0
		}
	}
}

// room is how many slots the queues may take. The caller holds the lock.
func (j *jobs) room() int {
	if j.rationed {
		return 0
	}
	return max(0, j.slots-j.reserved-j.taken)
}

// waitRoom returns how many slots the queues may take once there are any, or 0 if ctx ends first.
func (j *jobs) waitRoom(ctx context.Context) int { return j.await(ctx, j.room) }

func (j *jobs) waitIdle(ctx context.Context) {
	j.await(ctx, func() int { return 1 - j.taken - len(j.active) })
}

// setShared keeps some slots in reserve, or none where one person has the executor to themselves.
func (j *jobs) setShared(shared bool) {
	j.change(func() {
		if j.reserved = 0; shared && j.slots > 1 {
			j.reserved = max(1, j.slots/reservedShare)
		}
	})
	j.filled.Wake()
}

func (j *jobs) setRationed(rationed bool) { j.change(func() { j.rationed = rationed }) }

// full reports whether the queues may take no slot.
func (j *jobs) full() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.room() == 0
}

// reserve takes up to want slots for a queue, and returns how many it got.
func (j *jobs) reserve(want int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	got := min(want, j.room())
	if j.taken += got; j.room() == 0 {
		j.filled.Wake()
	}
	return got
}

// add puts a job in a slot that was taken for it.
func (j *jobs) add(job *job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.active[job.RunRef] = job
	j.held[job.OwnerID]++
}

// release frees slots that were taken and never filled.
func (j *jobs) release(unfilled int) { j.change(func() { j.taken -= unfilled }) }

// vacate frees the slot of a job whose work is over.
func (j *jobs) vacate(job *job) {
	j.change(func() {
		j.taken--
		if j.held[job.OwnerID]--; j.held[job.OwnerID] == 0 {
			delete(j.held, job.OwnerID)
		}
	})
}

// forget drops jobs whose outcomes are committed.
func (j *jobs) forget(done []*job) {
	j.change(func() {
		for _, job := range done {
			delete(j.active, job.RunRef)
		}
	})
}

func (j *jobs) list() []*job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Values(j.active))
}

// unfinished counts the jobs, and the slots for which a claim is under way.
func (j *jobs) unfinished() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	claiming := j.taken
	for _, held := range j.held {
		claiming -= held
	}
	return len(j.active) + claiming
}

// busy returns how many slots hold a job. One whose outcome is still to be committed holds none.
func (j *jobs) busy() (slots int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, held := range j.held {
		slots += held
	}
	return slots
}

// usage returns how the slots are used. The caller holds the lock.
func (j *jobs) usage() policy.Slots {
	return policy.Slots{Free: j.slots - j.taken, Reserved: j.reserved, Held: maps.Clone(j.held)}
}

// mayStart reports whether an owner may have another slot now.
func (j *jobs) mayStart(owner uuid.UUID) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.usage().Allows(owner)
}

// reserveTurns waits until some waiting owner may have a slot, and takes slots for the runs whose turn it is.
func (j *jobs) reserveTurns(ctx context.Context, turns *policy.Turns[core.RunRef]) (runs []core.RunRef) {
	j.await(ctx, func() int {
		runs = turns.Take(j.usage())
		j.taken += len(runs)
		return len(runs)
	})
	return runs
}

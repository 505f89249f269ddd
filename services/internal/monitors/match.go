package monitors

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// maxSkew is how far ahead of Belfry's a job's clock may be. For frequent slots it is less: a tenth of the time between them.
const maxSkew = time.Minute

type run = dbgen.PingableRunsRow

// A monitor is what decides which run a ping is about.
type monitor struct {
	table policy.Timetable
	// nextRunAt is the first slot that the dispatcher has not fired, or zero if the task is off the schedule.
	nextRunAt time.Time
	// runs are the open ones and the latest others, the newest first.
	runs []run
}

// match returns the run that a ping is about. If it has no ID, it is yet to be written. If it has no ScheduledFor, it is on no slot.
func (m monitor) match(p Ping, now time.Time) run {
	running, isRunning := m.find(func(r run) bool {
		return r.Status == vocab.Running && postgres.Value(r.PingRid) == postgres.Value(p.RID)
	})
	if isRunning && (p.Signal != vocab.PingStart || p.RID != nil) {
		return running
	}
	if same, ok := m.find(func(r run) bool { return p.RID != nil && postgres.Value(r.PingRid) == *p.RID }); ok && p.Signal == vocab.PingLog {
		return same
	} else if ok && same.Unheard && p.ends() {
		return m.nextAttempt(same)
	}
	if p.Signal == vocab.PingLog {
		newest, _ := m.find(func(run) bool { return true })
		return newest
	}
	if slot, ok := m.slotFor(now); ok {
		return slot
	}
	// A second start, with no slot left for it, repeats the first.
	return running
}

// slotFor returns the run of the slot to which a new report belongs: the newest that waits, the one about to come, or the last if it heard nothing.
func (m monitor) slotFor(now time.Time) (run, bool) {
	last, _ := m.table.Schedule.Last(now)
	if m.unwritten(last) {
		return run{ScheduledFor: &last}, true
	}
	if waiting, ok := m.find(func(r run) bool { return r.Status == vocab.Queued }); ok {
		return waiting, true
	}
	if next := m.table.Next(now); m.unwritten(next) && next.Sub(now) <= m.skew(next) {
		return run{ScheduledFor: &next}, true
	}
	if latest, ok := m.ofSlot(last); ok && latest.Unheard {
		return m.nextAttempt(latest), true
	}
	return run{}, false
}

// unwritten reports whether a time is a slot whose run the dispatcher has yet to write.
func (m monitor) unwritten(slot time.Time) bool {
	_, written := m.ofSlot(slot)
	return !written && !m.nextRunAt.IsZero() && !slot.Before(m.nextRunAt) && m.table.Next(slot.Add(-time.Nanosecond)).Equal(slot)
}

func (m monitor) skew(slot time.Time) time.Duration {
	if after := m.table.Next(slot); !after.IsZero() {
		return min(maxSkew, after.Sub(slot)/10)
	}
	return maxSkew
}

// nextAttempt returns the run for a ping that comes after Belfry has given up on it.
func (m monitor) nextAttempt(earlier run) run {
	if earlier.ScheduledFor == nil {
		return run{}
	}
	latest, _ := m.ofSlot(*earlier.ScheduledFor)
	return run{ScheduledFor: earlier.ScheduledFor, Attempt: latest.Attempt + 1}
}

func (m monitor) ofSlot(slot time.Time) (run, bool) {
	return m.find(func(r run) bool { return r.ScheduledFor != nil && r.ScheduledFor.Equal(slot) })
}

func (m monitor) find(wanted func(run) bool) (run, bool) {
	if i := slices.IndexFunc(m.runs, wanted); i >= 0 {
		return m.runs[i], true
	}
	return run{}, false
}

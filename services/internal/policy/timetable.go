package policy

import (
	"hash/fnv"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/calendar"
)

// Timing is all that places a task's slots in time.
type Timing struct {
	Cron, Timezone, Dialect string
	// Start and End are zero where the task has none. Both are inclusive.
	Start, End time.Time `json:",omitzero"`
	Jitter     time.Duration
}

// Equal reports whether the two give the same slots at the same moments.
func (t Timing) Equal(u Timing) bool {
	return t.Cron == u.Cron && t.Timezone == u.Timezone && t.Dialect == u.Dialect &&
		t.Start.Equal(u.Start) && t.End.Equal(u.End) && t.Jitter == u.Jitter
}

// A Timetable is one task's slots.
type Timetable struct {
	Schedule *schedule.Schedule
	// Delay is how long after each slot the task is due: its share of the jitter.
	Delay      time.Duration
	start, end time.Time
}

// Timetable parses the schedule for a task.
func (t Timing) Timetable(task uuid.UUID) (Timetable, error) {
	s, err := schedule.Parse(schedule.Spec{
		Expression: t.Cron, Timezone: t.Timezone, Dialect: schedule.Dialect(t.Dialect), Seed: task.String(), Saved: true,
	})
	if err != nil {
		return Timetable{}, err
	}
	return Timetable{Schedule: s, Delay: Delay(task, t.Jitter), start: t.Start, end: t.End}, nil
}

// Delay returns a task's share of its jitter, which is always the same.
func Delay(task uuid.UUID, jitter time.Duration) time.Duration {
	if jitter <= 0 {
		return 0
	}
	hash := fnv.New64a()
	hash.Write(task[:])
	return time.Duration(hash.Sum64()%uint64(jitter.Milliseconds())) * time.Millisecond
}

// Next returns the first slot later than after, or the zero time.
func (t Timetable) Next(after time.Time) time.Time {
	if after.Before(t.start) {
		after = t.start.Add(-time.Nanosecond)
	}
	next, ok := t.Schedule.Next(after)
	if !ok || !t.end.IsZero() && next.After(t.end) {
		return time.Time{}
	}
	return next
}

// InCalendar reports whether a slot is in any of the calendars, whose days and times are those of the schedule's zone.
func (t Timetable) InCalendar(calendars calendar.Set, slot time.Time) bool {
	return calendars.Containing(slot.In(t.Schedule.Location())) != ""
}

// Agrees reports whether the two have the same slots from first, which is one of t's, up to until.
func (t Timetable) Agrees(u Timetable, first, until time.Time) bool {
	return u.Next(first.Add(-time.Nanosecond)).Equal(first) && t.Schedule.Count(first, until) == u.Schedule.Count(first, until)
}

// Upcoming returns up to limit slots later than after.
func (t Timetable) Upcoming(after time.Time, limit int) []time.Time {
	return t.slots(after, time.Time{}, limit)
}

// Between returns up to limit slots in [from, to).
func (t Timetable) Between(from, to time.Time, limit int) []time.Time {
	return t.slots(from.Add(-time.Nanosecond), to, limit)
}

func (t Timetable) slots(after, before time.Time, limit int) []time.Time {
	var slots []time.Time
	for len(slots) < limit {
		if after = t.Next(after); after.IsZero() || !before.IsZero() && !after.Before(before) {
			break
		}
		slots = append(slots, after)
	}
	return slots
}

// latest returns the last slot in [first, until]. First counts as a slot even if
// the schedule no longer has it, as when a zone's rules have changed.
func (t Timetable) latest(first, until time.Time) time.Time {
	if !t.end.IsZero() && until.After(t.end) {
		until = t.end
	}
	if last, ok := t.Schedule.Last(until); ok && last.After(first) {
		return last
	}
	return first
}

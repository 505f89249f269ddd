package audit

import (
	"math"
	"slices"
	"time"
)

// slots are a task's over some span, with what it takes to judge those at its edges.
type slots struct {
	covers span
	times  []int64
	// after is the slot that follows the last, or far away.
	after int64

	onTime, maxDrift int64
	// sure is near enough to be on time for any of them, which spares most records the arithmetic.
	sure    int64
	share   float64
	trusted bool
}

func expand(task Task, covers span, opts Options) *slots {
	s := &slots{
		covers: covers, after: math.MaxInt64 / 4,
		onTime: opts.OnTime.Microseconds(), maxDrift: opts.MaxDrift.Microseconds(), share: opts.DriftShare, trusted: task.Trusted,
	}
	first, last := instant(covers.from-1), instant(covers.to-1)
	s.times = make([]int64, 0, task.Timetable.Count(first, last))
	for slot, ok := task.Timetable.Next(first); ok; slot, ok = task.Timetable.Next(slot) {
		if slot.After(last) {
			s.after = slot.UnixMicro()
			break
		}
		s.times = append(s.times, slot.UnixMicro())
	}
	closest := int64(math.MaxInt64 / 4)
	for i, next := len(s.times)-1, s.after; i >= 0; i, next = i-1, s.times[i] {
		closest = min(closest, next-s.times[i])
	}
	s.sure = min(s.onTime, s.maxDrift, int64(s.share*float64(closest)))
	return s
}

// reach returns how far from slot i, on the side of offset, a record is its drift, and how far it is on time.
func (s *slots) reach(i int, offset int64) (drift, onTime int64) {
	// What comes before the first slot is too far off to narrow any reach that matters.
	neighbour := int64(math.MinInt64 / 4)
	switch {
	case offset >= 0 && i+1 < len(s.times):
		neighbour = s.times[i+1]
	case offset >= 0:
		neighbour = s.after
	case i > 0:
		neighbour = s.times[i-1]
	}
	drift = min(s.maxDrift, int64(math.Round(s.share*float64(abs(neighbour-s.times[i])))))
	if s.trusted {
		return drift, s.onTime
	}
	return drift, min(s.onTime, drift)
}

// nearest returns the index of the slot that is closest to t, or none.
// Near is the answer for a time that was probably just before.
func (s *slots) nearest(t int64, near int) int {
	if len(s.times) == 0 {
		return none
	}
	i := max(near, 0) + 1
	if i+1 < len(s.times) && s.times[i] < t {
		i++
	}
	if i >= len(s.times) || s.times[i] < t || s.times[i-1] >= t {
		i, _ = slices.BinarySearch(s.times, t)
	}
	if i == len(s.times) || i > 0 && t-s.times[i-1] <= s.times[i]-t {
		return i - 1
	}
	return i
}

// punctual reports whether t is on time for slot i, which may be none.
func (s *slots) punctual(i int, t int64) bool {
	if i == none {
		return false
	}
	if abs(t-s.times[i]) <= s.sure {
		return true
	}
	_, onTime := s.reach(i, t-s.times[i])
	return abs(t-s.times[i]) <= onTime
}

func abs(n int64) int64 { return max(n, -n) }

// blindShift returns the fewest whole hours that map a timetable onto itself, or 0.
// It looks at two weeks that lie apart, because a clock change may spoil one.
func blindShift(table Timetable, from time.Time, maxShift time.Duration) int {
	const week = 7 * 24 * time.Hour
	maps := func(start time.Time, by time.Duration) bool {
		for probe := start; probe.Before(start.Add(week)); probe = probe.Add(time.Hour) {
			slot, ok := table.Next(probe)
			if !ok {
				return false
			}
			if image, _ := table.Next(slot.Add(by - time.Microsecond)); !image.Equal(slot.Add(by)) {
				return false
			}
		}
		return true
	}
	for by := time.Hour; by <= maxShift; by += time.Hour {
		if maps(from, by) || maps(from.Add(2*week), by) {
			return int(by / time.Hour)
		}
	}
	return 0
}

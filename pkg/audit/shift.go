package audit

import (
	"cmp"
	"slices"
	"time"
)

const (
	second      = int64(time.Second / time.Microsecond)
	minute      = 60 * second
	quarterHour = 15 * minute
	day         = 24 * 60 * minute

	fewestShifted = 3
	// Offsets are first tried on a sample, and only the best on all of a task's records.
	sampleSize = 64
	// An odd offset is guessed from the slots that are nearest to a few records.
	guessRecords, guessSlots = 8, 16
)

// A shift is how far a task's log is from true time.
type shift struct {
	// offset is the first record's where zone is set, and every record's where it is not.
	offset int64
	// zone is set where the log has that zone's wall time, written as if it were UTC.
	zone *time.Location
	// planned is whether the log's scheduled_for is out by as much.
	planned bool
}

// undo returns the true time of t. Of the two in a repeated hour, it is the one nearer to a slot.
func (h *shift) undo(t int64, s *slots) int64 {
	if h == nil {
		return t
	}
	return h.correct(t, s)
}

// correct is a function of its own so that undo, which every record passes through, is inlined.
func (h *shift) correct(t int64, s *slots) int64 {
	if h.zone == nil {
		return t - h.offset
	}
	early, late := t-zoneOffset(h.zone, t-day), t-zoneOffset(h.zone, t+day)
	if early == late || early+zoneOffset(h.zone, early) == t && late+zoneOffset(h.zone, late) != t {
		return early
	}
	if early+zoneOffset(h.zone, early) == t && (s.punctual(s.nearest(early, none), early) || !s.punctual(s.nearest(late, none), late)) {
		return early
	}
	return late
}

func zoneOffset(zone *time.Location, t int64) int64 {
	_, seconds := time.UnixMicro(t).In(zone).Zone()
	return int64(seconds) * second
}

// findShift sets the subject's shift, if its records have one.
func (s *subject) findShift(opts Options, window span) {
	margin := opts.MaxDrift.Microseconds()
	records := s.within(window.widen(opts.MaxShift.Microseconds() + margin))
	if s.Trusted || len(records) < fewestShifted {
		return
	}
	s.expand(opts, window.join(spanOf(records)))
	starts, plans := make([]int64, 0, len(records)), []int64(nil)
	for _, r := range records {
		if r.planned != unplanned {
			plans = append(plans, r.planned)
		}
		starts = append(starts, r.start)
	}
	if 2*len(plans) <= len(records) {
		s.shift = s.guessShift(opts, window, starts)
	} else if s.shift = s.guessShift(opts, window, plans); s.shift != nil {
		s.shift.planned = true
	} else {
		s.shift = s.shiftFromPlans(opts, records)
	}
}

func enough(onTime, records int) bool { return onTime >= fewestShifted && 2*onTime >= records }

// shiftFromPlans needs no guessing, since each record says when it was meant to start.
func (s *subject) shiftFromPlans(opts Options, records []record) *shift {
	records = slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.planned == unplanned })
	onTime := func(h *shift) (n int) {
		for _, r := range records {
			if abs(h.undo(r.start, s.slots)-r.planned) <= opts.OnTime.Microseconds() {
				n++
			}
		}
		return n
	}
	if 2*onTime(nil) >= len(records) {
		return nil
	}
	lags := make([]int64, len(records))
	for i, r := range records {
		lags[i] = r.start - r.planned
	}
	slices.Sort(lags)
	lag := lags[len(lags)/2]
	best := slices.MaxFunc([]*shift{s.wallShift(records[0].start), {offset: nearestMultiple(lag, quarterHour)}},
		func(a, b *shift) int { return cmp.Compare(onTime(a), onTime(b)) })
	if odd := (&shift{offset: nearestMultiple(lag, second)}); clearlyMore(onTime(odd), onTime(best)) {
		best = odd
	}
	if !enough(onTime(best), len(records)) || abs(best.offset) > opts.MaxShift.Microseconds() {
		return nil
	}
	return best
}

func (s *subject) wallShift(first int64) *shift {
	zone := s.Timetable.Location()
	return &shift{zone: zone, offset: zoneOffset(zone, first)}
}

func nearestMultiple(n, unit int64) int64 {
	if n < 0 {
		return -nearestMultiple(-n, unit)
	}
	return (n + unit/2) / unit * unit
}

// clearlyMore keeps an odd offset from beating a zone's by catching a stray record or two.
func clearlyMore(odd, round int) bool { return 4*odd > 5*round }

// A score counts the times that a shift puts on time, and how many of those it puts in the window.
type score struct{ onTime, inWindow int }

func (s *subject) score(h *shift, window span, times []int64) (total score) {
	slot := none
	for _, t := range times {
		t = h.undo(t, s.slots)
		if slot = s.slots.nearest(t, slot); s.slots.punctual(slot, t) {
			total.onTime++
			if window.has(s.slots.times[slot]) {
				total.inWindow++
			}
		}
	}
	return total
}

// guessShift returns the shift that puts the most times on time, if most are off their slots and it mends enough.
func (s *subject) guessShift(opts Options, window span, times []int64) *shift {
	if 2*s.score(nil, window, times).onTime >= len(times) {
		return nil
	}
	if opts.From.IsZero() && opts.To.IsZero() {
		window = noSpan // One that comes from the log is shifted with it, and so favours no offset.
	}
	limit := opts.MaxShift.Microseconds()
	s.expand(opts, s.slots.covers.widen(limit))

	// In the order of preference: a wrong zone is the likeliest cause, and then a small offset.
	round := []*shift{s.wallShift(times[0])}
	for offset := quarterHour; offset <= limit; offset += quarterHour {
		round = append(round, &shift{offset: offset}, &shift{offset: -offset})
	}
	best, bestScore := s.best(round, window, times)
	if odd, oddScore := s.best(s.oddShifts(times, limit), window, times); clearlyMore(oddScore.onTime, bestScore.onTime) {
		best, bestScore = s.centre(odd, times), oddScore
	}
	if !enough(bestScore.onTime, len(times)) {
		return nil
	}
	return best
}

// best returns the first of the candidates that scores highest. Offsets that differ by a
// schedule's period tie on time, and only the ends of a window that was given can tell them apart.
func (s *subject) best(candidates []*shift, window span, times []int64) (best *shift, top score) {
	few := sample(times, sampleSize)
	trial, highest := make([]int, len(candidates)), 0
	for i, h := range candidates {
		trial[i] = s.score(h, window, few).onTime
		highest = max(highest, trial[i])
	}
	for i, h := range candidates {
		if trial[i] == 0 || 10*trial[i] < 9*highest || 4*trial[i] < len(few) {
			continue
		}
		got := s.score(h, window, times)
		if cmp.Or(cmp.Compare(got.onTime, top.onTime), cmp.Compare(got.inWindow, top.inWindow)) > 0 {
			best, top = h, got
		}
	}
	return best, top
}

func sample(times []int64, n int) []int64 {
	if len(times) <= n {
		return times
	}
	few := make([]int64, n)
	for i := range few {
		few[i] = times[i*len(times)/n]
	}
	return few
}

// oddShifts returns offsets such as a clock that is simply wrong would have, the smallest first.
func (s *subject) oddShifts(times []int64, limit int64) (shifts []*shift) {
	var offsets []int64
	for _, t := range sample(times, guessRecords) {
		i := s.slots.nearest(t, none)
		for _, slot := range s.slots.times[max(0, i-guessSlots):min(len(s.slots.times), i+guessSlots+1)] {
			if abs(t-slot) <= limit {
				offsets = append(offsets, nearestMultiple(t-slot, second))
			}
		}
	}
	slices.SortFunc(offsets, func(a, b int64) int { return cmp.Or(cmp.Compare(abs(a), abs(b)), cmp.Compare(b, a)) })
	for _, offset := range slices.Compact(offsets) {
		shifts = append(shifts, &shift{offset: offset})
	}
	return shifts
}

// centre moves an offset that came from one record to the middle of all that it puts on time.
func (s *subject) centre(h *shift, times []int64) *shift {
	var lags []int64
	for _, t := range times {
		if i := s.slots.nearest(t-h.offset, none); s.slots.punctual(i, t-h.offset) {
			lags = append(lags, t-s.slots.times[i])
		}
	}
	middle := &shift{offset: nearestMultiple((slices.Min(lags)+slices.Max(lags))/2, second)}
	if s.score(middle, span{}, times).onTime < len(lags) {
		return h
	}
	return middle
}

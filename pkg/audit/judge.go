package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A verdict gathers what there is to say of one task.
type verdict struct {
	*match
	opts   Options
	window span
	result TaskResult
	// findings have the true time by which they are ordered and put in days.
	findings []timedFinding
	// lead is the most by which a run that was on time started before its slot.
	lead int64
}

type timedFinding struct {
	at int64
	Finding
}

func (s *subject) judge(opts Options, logged span, report *Report) error {
	window := opts.window(s.covered(logged))
	s.expand(opts, window)
	v := &verdict{match: s.match(), opts: opts, window: window, result: TaskResult{TaskID: s.ID}}
	defer func() { s.slots = nil }()

	v.result.Summary.Records = len(s.records)
	v.result.Summary.DSTGaps = int(s.Timetable.Skipped(instant(window.from-1), instant(window.to-1)))
	if v.result.Summary.DSTGaps > 0 {
		report.Skipped = append(report.Skipped, s.clockSkips(instant(window.from-1).Unix(), instant(window.to-1).Unix())...)
	}
	if s.shift != nil {
		first := s.records[0]
		v.findings = append(v.findings, timedFinding{window.from, Finding{
			Kind: Shift, TaskID: s.ID, OffsetSeconds: int(s.shift.offset / second), WallClock: s.shift.zone != nil, Source: s.log.source(first),
		}})
	}
	v.judgeRecords()
	if err := v.judgeSlots(MaxFindings - len(report.Findings)); err != nil {
		return err
	}

	slices.SortStableFunc(v.findings, func(a, b timedFinding) int { return cmp.Compare(a.at, b.at) })
	for _, f := range v.findings {
		*v.result.Summary.counter(f.Kind)++
		if f.Kind != Shift {
			v.day(f.at).Findings++
		}
		report.Findings = append(report.Findings, f.Finding)
	}
	blind := v.blindSpot()
	if blind != "" {
		report.BlindSpots = append(report.BlindSpots, BlindSpot{TaskID: s.ID, Reason: blind})
	}
	v.result.Status = status(v.result.Summary, blind != "")
	report.Tasks = append(report.Tasks, v.result)
	// The log's count already has this task's records.
	v.result.Summary.Records = 0
	report.Summary.add(v.result.Summary)
	return nil
}

// clockSkips lists each change of the clocks that skipped some of the task's times. It finds them
// by halving the seconds (after, until], since a timetable need not keep to one zone.
func (s *subject) clockSkips(after, until int64) []Skip {
	last := time.Unix(until, 0).UTC()
	switch n := s.Timetable.Skipped(time.Unix(after, 0), last); {
	case n == 0:
		return nil
	case until-after <= 1:
		return []Skip{{TaskID: s.ID, From: last, To: last, Slots: int(n), Reason: ClockChange}}
	}
	middle := after + (until-after)/2
	return append(s.clockSkips(after, middle), s.clockSkips(middle, until)...)
}

// inWindow reports whether a slot is to be judged. A log's first record is a
// little after its slot, so at an end that comes from the log, one that ran counts too.
func (v *verdict) inWindow(slot int) bool {
	at := v.slots.times[slot]
	return v.window.has(at) || v.runOf[slot] != none && (at < v.window.from && v.opts.From.IsZero() || at >= v.window.to && v.opts.To.IsZero())
}

func (v *verdict) judgeRecords() {
	// busy is the copy, of those that have started, that ends last.
	busy := none
	end := func(i int) int64 { return v.start[i] + v.records[i].duration }
	for i, r := range v.records {
		slot := int(v.slotOf[i])
		isRun := slot != none && int(v.runOf[slot]) == i
		if r.exit != 0 && (slot != none && v.inWindow(slot) || slot == none && v.window.has(v.aim(i))) {
			v.find(Failed, i, slot).ExitCode = int(r.exit)
		}
		if !isRun && (slot == none || r.planned == unplanned && !v.slots.punctual(slot, v.start[i])) {
			if r.excuses == 0 && v.window.has(v.aim(i)) {
				v.find(Ghost, i, none)
			} else if end(i) > v.window.from && (busy == none || end(i) > end(busy)) && v.ranLongBefore(i) {
				busy = i
			}
			continue
		}
		if v.inWindow(slot) {
			switch {
			case !isRun:
				v.find(Duplicate, i, slot)
			case !v.slots.punctual(slot, v.start[i]):
				v.find(Drift, i, slot)
			default:
				v.lead = max(v.lead, v.slots.times[slot]-v.start[i])
			}
			if isRun && busy != none && v.slotOf[busy] < v.slotOf[i] && end(busy) > v.start[i] {
				v.find(Overlap, i, slot).StillRunning = new(v.log.source(v.records[busy]))
			}
		}
		if busy == none || end(i) > end(busy) {
			busy = i
		}
	}
}

// ranLongBefore reports whether record i was on time for a slot that is too far before the window to have been expanded.
func (v *verdict) ranLongBefore(i int) bool {
	aim := v.aim(i)
	if v.records[i].excuses > 0 || aim-v.slots.onTime >= v.slots.covers.from {
		return false
	}
	slot, ok := v.Timetable.Next(instant(aim - v.slots.onTime - 1))
	return ok && slot.UnixMicro() <= aim+v.slots.onTime
}

func (v *verdict) find(kind Kind, i, slot int) *Finding {
	f := timedFinding{v.start[i], Finding{Kind: kind, TaskID: v.ID, StartedAt: instant(v.records[i].start), Source: v.log.source(v.records[i])}}
	if slot != none {
		f.at = v.slots.times[slot]
		f.ScheduledFor, f.OffsetSeconds = instant(f.at), int((v.start[i]-f.at)/second)
	}
	v.findings = append(v.findings, f)
	return &v.findings[len(v.findings)-1].Finding
}

func (v *verdict) judgeSlots(room int) error {
	continues := false
	if n := len(v.slots.times); n > 0 {
		v.result.Days = make([]Day, 0, min(n, int((v.slots.times[n-1]-v.slots.times[0])/day)+2))
	}
	for i, at := range v.slots.times {
		if !v.inWindow(i) {
			continue
		}
		missed := false
		switch {
		case v.runOf[i] != none:
		case v.excused[i]:
			v.result.Summary.Excused++
			v.day(at).Excused++
		case v.tooNearAnEnd(i):
			v.result.Summary.Undecided++
			continue
		default:
			missed = true
			v.findings = append(v.findings, timedFinding{at, Finding{Kind: Missed, TaskID: v.ID, ScheduledFor: instant(at), Continues: continues}})
		}
		continues = missed
		v.result.Summary.Slots++
		v.day(at).Slots++
		if len(v.findings) > room {
			break
		}
		if v.opts.Slot != nil {
			if err := v.opts.Slot(v.slot(i)); err != nil {
				return err
			}
		}
	}
	if len(v.findings) > room {
		return refuse("there are more than %d findings: check the window and the time zones, or audit a part", MaxFindings)
	}
	return nil
}

func (v *verdict) slot(i int) Slot {
	slot := Slot{TaskID: v.ID, ScheduledFor: instant(v.slots.times[i]), Status: SlotMissed}
	if run := int(v.runOf[i]); run != none {
		slot.Status, slot.StartedAt, slot.Source = SlotOnTime, instant(v.records[run].start), v.log.source(v.records[run])
		if !v.slots.punctual(i, v.start[run]) {
			slot.Status = SlotDrift
		}
	} else if v.excused[i] {
		slot.Status = SlotExcused
	}
	return slot
}

// tooNearAnEnd reports whether the log ends while a late run of the slot could still come, or starts after an early one.
func (v *verdict) tooNearAnEnd(slot int) bool {
	drift, _ := v.slots.reach(slot, 0)
	return v.opts.To.IsZero() && v.slots.times[slot]+drift >= v.window.to || v.opts.From.IsZero() && v.slots.times[slot]-v.lead < v.window.from
}

// day returns the task's counts for the day of t. Slots come in order, so it is nearly always the last.
func (v *verdict) day(t int64) *Day {
	midnight, days := t-(t%day+day)%day, v.result.Days
	switch last := len(days) - 1; {
	case last >= 0 && days[last].Date.UnixMicro() == midnight:
		return &days[last]
	case last < 0 || days[last].Date.UnixMicro() < midnight:
		v.result.Days = append(v.result.Days, Day{Date: instant(midnight)})
		return &v.result.Days[last+1]
	}
	date := instant(midnight)
	i, found := slices.BinarySearchFunc(days, date, func(d Day, date time.Time) int { return d.Date.Compare(date) })
	if !found {
		v.result.Days = slices.Insert(days, i, Day{Date: date})
	}
	return &v.result.Days[i]
}

func (v *verdict) blindSpot() string {
	planned := 0
	for _, r := range v.records {
		if r.planned != unplanned {
			planned++
		}
	}
	if v.Trusted || 2*planned > len(v.records) {
		return ""
	}
	hours := blindShift(v.Timetable, instant(v.window.from), v.opts.MaxShift)
	if hours == 0 {
		return ""
	}
	return fmt.Sprintf("a shift of %d h maps the schedule onto itself and the log has no scheduled_for, so such a shift cannot be seen", hours)
}

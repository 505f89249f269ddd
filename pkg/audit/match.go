package audit

import "slices"

// none is the index of no slot, or of no record.
const none = -1

// A match ties one task's records to its slots.
type match struct {
	*subject
	// These are by record. Start is the true time.
	start  []int64
	slotOf []int32
	// These are by slot: the record that is its run, and whether one says why it had none.
	runOf   []int32
	excused []bool
}

func (s *subject) match() *match {
	m := &match{
		subject: s, start: make([]int64, len(s.records)), slotOf: make([]int32, len(s.records)),
		runOf: slices.Repeat([]int32{none}, len(s.slots.times)), excused: make([]bool, len(s.slots.times)),
	}
	near := none
	for i, r := range s.records {
		m.start[i], m.slotOf[i] = s.shift.undo(r.start, s.slots), none
		if r.excuses > 0 {
			m.excuse(r)
			continue
		}
		near = s.slots.nearest(m.aim(i), near)
		if near != none && m.reaches(i, near) {
			m.slotOf[i] = int32(near)
			if rival := int(m.runOf[near]); rival == none || m.better(i, rival, near) {
				m.runOf[near] = int32(i)
			}
		}
	}
	return m
}

// aim returns the time by which record i finds its slot.
func (m *match) aim(i int) int64 {
	switch planned := m.records[i].planned; {
	case planned == unplanned:
		return m.start[i]
	case m.shift != nil && m.shift.planned:
		return m.shift.undo(planned, m.slots)
	default:
		return planned
	}
}

// reaches reports whether record i may be the slot's. One that names its slot is, however late it started.
func (m *match) reaches(i, slot int) bool {
	offset := m.aim(i) - m.slots.times[slot]
	if abs(offset) <= m.slots.sure && !m.Trusted {
		return true
	}
	drift, onTime := m.slots.reach(slot, offset)
	switch {
	case m.Trusted:
		return offset == 0
	case m.records[i].planned != unplanned:
		return abs(offset) <= onTime
	}
	return abs(offset) <= drift
}

// better reports whether record i is the slot's run rather than rival, which started no later.
func (m *match) better(i, rival, slot int) bool {
	at := m.slots.times[slot]
	return !m.slots.punctual(slot, m.start[rival]) && (m.slots.punctual(slot, m.start[i]) || abs(m.start[i]-at) < abs(m.start[rival]-at))
}

func (m *match) excuse(r record) {
	first, exact := slices.BinarySearch(m.slots.times, r.planned)
	count := int64(r.excuses)
	if r.planned < m.slots.covers.from {
		count -= m.Timetable.Count(instant(r.planned-1), instant(m.slots.covers.from-1))
	} else if !exact {
		return
	}
	for i := first; i < len(m.excused) && int64(i-first) < count; i++ {
		m.excused[i] = true
	}
}

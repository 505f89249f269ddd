package schedule

import "time"

// A pattern is a set of wall times. It knows the calendar but no time zone, so
// each of its days is 24 hours long. Its ranges include from and exclude to.
type pattern struct {
	seconds, minutes, hours, months set
	days                            dayTable
}

// first returns the earliest wall time in the range.
func (p *pattern) first(from, to int64) (int64, bool) {
	for m := monthAt(from); m.start < to; m = m.next() {
		date, clock := m.split(max(from, m.start))
		days := p.daysOf(m)
		if days.has(date) {
			if next, ok := p.firstClock(clock); ok {
				wall := m.join(date, next)
				return wall, wall < to
			}
		}
		if later := days.atLeast(date + 1); later != 0 {
			earliest, _ := p.firstClock(0)
			wall := m.join(later.min(), earliest)
			return wall, wall < to
		}
	}
	return 0, false
}

// count returns the number of wall times in the range.
func (p *pattern) count(from, to int64) int64 {
	if from >= to {
		return 0
	}
	var total int64
	for m := monthAt(from); m.start < to; m = m.next() {
		total += p.countBefore(m, min(to, m.end())) - p.countBefore(m, max(from, m.start))
	}
	return total
}

func (p *pattern) daysOf(m month) set {
	if !p.months.has(m.number) {
		return 0
	}
	return *p.days.at(m.length, m.weekday())
}

// firstClock returns the earliest matching second of a day that is not before clock.
func (p *pattern) firstClock(clock int) (int, bool) {
	h, m, s := clock/hour, clock/minute%60, clock%minute
	if p.hours.has(h) {
		if seconds := p.seconds.atLeast(s); seconds != 0 && p.minutes.has(m) {
			return h*hour + m*minute + seconds.min(), true
		}
		if minutes := p.minutes.atLeast(m + 1); minutes != 0 {
			return h*hour + minutes.min()*minute + p.seconds.min(), true
		}
	}
	hours := p.hours.atLeast(h + 1)
	return hours.min()*hour + p.minutes.min()*minute + p.seconds.min(), hours != 0
}

// countBefore returns how many of the month's wall times come before wall.
func (p *pattern) countBefore(mon month, wall int64) int64 {
	date, clock := mon.split(wall)
	digits := [...]struct {
		allowed set
		value   int
	}{
		{p.daysOf(mon), date}, {p.hours, clock / hour}, {p.minutes, clock / minute % 60}, {p.seconds, clock % minute},
	}
	// This is the rank of a number whose digits each come from their own set. A
	// digit adds to the rank only while all before it are in their sets.
	rank, exact := 0, true
	for _, digit := range digits {
		rank *= digit.allowed.len()
		if exact {
			rank += digit.allowed.below(digit.value).len()
			exact = digit.allowed.has(digit.value)
		}
	}
	return int64(rank)
}

// A month is one calendar month of wall time.
type month struct {
	year, number int
	start        int64
	length       int // in days
}

func monthAt(wall int64) month {
	y, number, date := utc(wall).Date()
	return newMonth(y, int(number), wall-floorMod(wall, day)-int64(date-1)*day)
}

func newMonth(y, number int, start int64) month {
	length := [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[number-1]
	if number == 2 && y%4 == 0 && (y%100 != 0 || y%400 == 0) {
		length++
	}
	return month{year: y, number: number, start: start, length: length}
}

func (m month) next() month { return newMonth(m.year+m.number/12, m.number%12+1, m.end()) }

func (m month) end() int64 { return m.start + int64(m.length)*day }

func (m month) weekday() time.Weekday { return utc(m.start).Weekday() }

// split turns a wall time into a day of the month and a second of that day.
func (m month) split(wall int64) (date, clock int) {
	elapsed := int(wall - m.start)
	return elapsed/day + 1, elapsed % day
}

func (m month) join(date, clock int) int64 { return m.start + int64((date-1)*day+clock) }

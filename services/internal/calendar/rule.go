package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxInterval  = 10_000
	maxRuleBytes = 500
	// maxCountedDays bounds the days that all of a file's rules with a COUNT may span.
	maxCountedDays = 200_000
)

var weekdayNames = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}

// A rule is an RRULE. It answers for one day at a time, so an event that began long ago costs no more than a new one.
type rule struct {
	frequency string
	interval  int
	// first and last are days. Last is zero for a rule without an end.
	first, last time.Time
	timeOfDay   time.Duration
	weekStart   time.Weekday

	months, monthDays, positions []int
	weekdays                     []weekday
}

// A weekday with an nth is only the nth of its month or year. A negative one counts from the end.
type weekday struct {
	day time.Weekday
	nth int
}

func (r *reader) rule(text string, start stamp) (*rule, error) {
	if len(text) > maxRuleBytes {
		return nil, fmt.Errorf("an RRULE must be at most %d bytes", maxRuleBytes)
	}
	u := &rule{interval: 1, first: dayOf(start.wall), timeOfDay: start.wall.Sub(dayOf(start.wall)), weekStart: time.Monday}
	var count int
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.ToUpper(text), ";"), ";") {
		var err error
		switch name, value, _ := strings.Cut(part, "="); name {
		case "FREQ":
			u.frequency = value
		case "INTERVAL":
			u.interval, err = readNumber(value, 1, maxInterval)
		case "COUNT":
			count, err = readNumber(value, 1, maxCountedDays)
		case "UNTIL":
			u.last, err = r.lastDay(value, start)
		case "BYMONTH":
			u.months, err = readNumbers(value, 1, 12)
		case "BYMONTHDAY":
			u.monthDays, err = readNumbers(value, -31, 31)
		case "BYSETPOS":
			u.positions, err = readNumbers(value, -366, 366)
		case "BYDAY":
			u.weekdays, err = readWeekdays(value)
		case "WKST":
			var days []weekday
			if days, err = readWeekdays(value); err == nil {
				u.weekStart = days[0].day
			}
		default:
			err = errors.New("is not supported")
		}
		if err != nil {
			return nil, fmt.Errorf("%.40s in an RRULE %w", part, err)
		}
	}
	if !slices.Contains([]string{"DAILY", "WEEKLY", "MONTHLY", "YEARLY"}, u.frequency) {
		return nil, errors.New("an RRULE needs a FREQ of DAILY, WEEKLY, MONTHLY or YEARLY: use a window for anything more frequent")
	}
	u.implyDays()
	return u, r.endAfter(u, count)
}

// implyDays takes from the first day what the rule does not say.
func (u *rule) implyDays() {
	switch {
	case u.weekdays != nil || u.monthDays != nil || u.frequency == "DAILY":
	case u.frequency == "WEEKLY":
		u.weekdays = []weekday{{day: u.first.Weekday()}}
	case u.frequency == "YEARLY" && u.months == nil:
		u.months = []int{int(u.first.Month())}
		fallthrough
	default:
		u.monthDays = []int{u.first.Day()}
	}
}

// lastDay returns the last day on which an occurrence would start no later than an UNTIL.
func (r *reader) lastDay(text string, start stamp) (time.Time, error) {
	until, err := r.stamp(property{value: text})
	if err != nil {
		return time.Time{}, errors.New("is not a date or a time")
	} else if until.isDate {
		return until.wall, nil
	}
	if until.zone != nil && start.isDate {
		// Some programs give the first or the last moment of the day in their own zone, which is at most 13 hours ahead of UTC.
		midnight := until.wall.Round(15 * time.Minute)
		if midnight.After(until.wall) {
			midnight = midnight.Add(-day)
		}
		return dayOf(midnight.Add(13 * time.Hour)), nil
	}
	if until.zone != nil && start.zone != nil {
		until.wall = start.zone.wall(until.wall)
	}
	return dayOf(until.wall.Add(-start.wall.Sub(dayOf(start.wall)))), nil
}

// endAfter turns a COUNT into a last day. The first day always counts.
func (r *reader) endAfter(u *rule, count int) error {
	if count == 0 {
		return nil
	}
	last := u.first
	for u.last = (time.Time{}); count > 1; r.countedDays++ {
		if r.countedDays > maxCountedDays {
			return fmt.Errorf("the file's rules with a COUNT must span at most %d days in all", maxCountedDays)
		}
		if last = last.Add(day); u.occursOn(last) {
			count--
		}
	}
	u.last = last
	return nil
}

func (u *rule) occursOn(d time.Time) bool {
	if d.Before(u.first) || !u.last.IsZero() && d.After(u.last) || (u.period(d)-u.period(u.first))%u.interval != 0 || !u.matches(d) {
		return false
	}
	return u.positions == nil || slices.Contains(u.positions, u.position(d, 1)) || slices.Contains(u.positions, u.position(d, -1))
}

// period numbers the days, weeks, months or years.
func (u *rule) period(d time.Time) int {
	// The zero time is a Monday. Two weeks are added to keep the number positive.
	days := int((d.Unix()-time.Time{}.Unix())/int64(day/time.Second)) + 14
	switch u.frequency {
	case "YEARLY":
		return d.Year()
	case "MONTHLY":
		return d.Year()*12 + int(d.Month())
	case "WEEKLY":
		return (days + int(time.Monday-u.weekStart)) / 7
	}
	return days
}

// position returns a day's place among the matching ones of its period: from the start if sign is 1, and from the end if it is -1.
func (u *rule) position(d time.Time, sign int) (place int) {
	for period := u.period(d); u.period(d) == period; d = d.AddDate(0, 0, -sign) {
		if u.matches(d) {
			place += sign
		}
	}
	return place
}

func (u *rule) matches(d time.Time) bool {
	year, month, index := d.Date()
	length := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	if u.months != nil && !slices.Contains(u.months, int(month)) ||
		u.monthDays != nil && !slices.Contains(u.monthDays, index) && !slices.Contains(u.monthDays, index-length-1) {
		return false
	}
	if u.frequency == "YEARLY" && u.months == nil {
		index, length = d.YearDay(), time.Date(year, 12, 31, 0, 0, 0, 0, time.UTC).YearDay()
	}
	return u.weekdays == nil || slices.ContainsFunc(u.weekdays, func(w weekday) bool {
		return w.day == d.Weekday() && (w.nth == 0 || w.nth == (index+6)/7 || w.nth == -(length-index)/7-1)
	})
}

func readNumber(text string, low, high int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n == 0 || n < low || n > high {
		return 0, fmt.Errorf("needs a number from %d to %d, other than 0", low, high)
	}
	return n, nil
}

func readNumbers(text string, low, high int) (numbers []int, err error) {
	for item := range strings.SplitSeq(text, ",") {
		n, err := readNumber(item, low, high)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func readWeekdays(text string) (days []weekday, err error) {
	for item := range strings.SplitSeq(text, ",") {
		split := max(0, len(item)-2)
		w := weekday{day: time.Weekday(slices.Index(weekdayNames, item[split:]))}
		if split > 0 {
			w.nth, err = readNumber(item[:split], -53, 53)
		}
		if err != nil || w.day < 0 {
			return nil, errors.New("needs days such as MO or -1FR")
		}
		days = append(days, w)
	}
	return days, nil
}

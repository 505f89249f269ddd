package schedule

import (
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

const (
	// searchHorizon bounds the search for a slot. The calendar repeats after
	// 400 years, so a pattern that has not fired by then never will.
	searchHorizon = 400 * year

	// settledZones is 2100-01-01, by when every zone has left its table of
	// dated changes and follows one yearly rule.
	settledZones = 4102444800
)

// A cron is a rule that maps a pattern of wall times to instants in a zone.
type cron struct {
	wallRule
	pattern pattern

	// The rest is kept for descriptions and warnings.
	monthDays, weekdays selection
	eitherDay           bool
	seededSecond        bool
	notes               []string
}

func parseCron(words []string, spec Spec, loc *time.Location) (rule, error) {
	fields := [...]*field{secondField, minuteField, hourField, monthDayField, monthField, weekdayField}
	texts := [len(fields)]string{"0"}
	switch n := len(words); n {
	case 5, 6:
		copy(texts[len(texts)-n:], words)
	case 7:
		return nil, errorf(wholeExpression,
			"has 7 fields, but takes 5, or 6 with seconds first; there is no year field, so use @at for a single date")
	default:
		return nil, errorf(wholeExpression,
			"has %s, but takes 5 (minute, hour, day of month, month, day of week), or 6 with seconds first", plural(n, "field"))
	}

	c := &cron{seededSecond: texts[0] == "#", notes: misreadings(words)}
	c.wallRule = wallRule{times: &c.pattern, loc: loc}
	if c.seededSecond {
		texts[0] = "0"
	}
	var parsed [len(fields)]selection
	for i, f := range fields {
		// A date field that starts with */100 is the usual way to make cron match both day fields, as in */100,1-7 with MON.
		idiom := f == monthDayField && spec.Dialect == Vixie && strings.HasPrefix(texts[i], "*/") && !isWildcard(texts[5])
		sel, err := f.parse(texts[i], spec.Lenient || idiom)
		if err != nil {
			return nil, err
		}
		if idiom {
			sel.notes = nil
		}
		parsed[i] = sel
		c.notes = append(c.notes, sel.notes...)
	}
	seconds, minutes, hours, months := parsed[0], parsed[1], parsed[2], parsed[4]
	c.monthDays, c.weekdays = parsed[3], parsed[5]
	if c.seededSecond {
		// Changing this hash would move the slots of stored tasks.
		seconds.values = 1 << (crc32.ChecksumIEEE([]byte(spec.Seed)) % minute)
	}

	if spec.Dialect == Vixie {
		c.bothPasses = minutes.starred || hours.starred
		c.afterGap = !c.bothPasses
		c.eitherDay = !c.monthDays.starred && !c.weekdays.starred
	} else {
		c.eitherDay = !c.monthDays.open && !c.weekdays.open
	}
	c.pattern = pattern{
		seconds: seconds.values, minutes: minutes.values, hours: hours.values, months: months.values,
		days: newDayTable(c.monthDays, c.weekdays, c.eitherDay),
	}
	if err := c.checkFires(spec.Lenient); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *cron) checkFires(lenient bool) error {
	if !c.pattern.days.occursIn(c.pattern.months) {
		return errorf(monthDayField.name, "the schedule never fires: there is no such day%s; for no schedule, write @manual", c.describeMonths(" in "))
	}
	if _, ok := c.first(settledZones, endUnix); ok {
		return nil
	}
	if !lenient {
		return errorf(hourField.name, "the schedule never fires: in %s a clock change skips that time every year", c.loc)
	}
	c.notes = append(c.notes, "A clock change skips this time every year, so the schedule no longer fires.")
	return nil
}

func (c *cron) warnings(now int64) []string {
	warnings := slices.Clone(c.notes)
	for p := range periods(c.loc, now, min(now+year, endUnix)) {
		if warning := c.changeWarning(p); warning != "" && p.start >= now {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

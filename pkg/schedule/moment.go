package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A moment is the rule for @at: a single instant.
type moment struct {
	at  int64
	loc *time.Location
	// note says how a wall time that is missing or repeated was settled.
	note string
}

var momentSyntax = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[t ](\d\d?:\d\d)(:\d\d)? ?(z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?$`)

// parseTime reads the time after @at or from. A wall time, which has no offset, comes back as the same reading in UTC.
func parseTime(after, text string) (t time.Time, isWall bool, err error) {
	parts := momentSyntax.FindStringSubmatch(text)
	if parts == nil {
		return t, false, errorf(wholeExpression, "%s needs a date and time such as 2027-03-01T09:00, not %s", after, quote(text))
	}
	date, clock, seconds, offset := parts[1], parts[2], parts[3], parts[4]
	if t, err = time.Parse(time.RFC3339, date+"T"+clock+cmp.Or(seconds, ":00")+strings.ToUpper(cmp.Or(offset, "z"))); err != nil {
		return t, false, errorf(wholeExpression, "%s names a date or time that does not exist: %s", after, quote(text))
	}
	return t, offset == "", nil
}

func parseMoment(text string, dialect Dialect, loc *time.Location) (rule, error) {
	t, isWall, err := parseTime("@at", text)
	m := moment{at: t.Unix(), loc: loc}
	if isWall {
		m, err = resolveMoment(t.Unix(), dialect, loc)
	}
	if err != nil {
		return nil, err
	}
	if m.at < 0 || m.at >= endUnix {
		return nil, errorf(wholeExpression, "@at takes a time in the years 1970 to 9999, not %s", quote(text))
	}
	return m, nil
}

// resolveMoment finds the instant of a wall time, by the dialect's rule for a fixed time.
func resolveMoment(wall int64, dialect Dialect, loc *time.Location) (moment, error) {
	m := moment{loc: loc}
	reading := clockText(wall) + " on " + utc(wall).Format(time.DateOnly)
	passes := 0
	for p := range periods(loc, wall-changeReach, wall+changeReach) {
		if p.reached <= wall && wall < p.wallStart() {
			if dialect != Vixie {
				return moment{}, errorf(wholeExpression, "the schedule never fires: in %s a clock change skips %s", loc, reading)
			}
			m.at = p.start
			m.note = fmt.Sprintf("In %s a clock change skips %s, so the schedule fires at %s, when the gap ends.",
				loc, reading, clockText(p.wallStart()))
		}
		if p.wallStart() <= wall && wall < p.end+p.offset {
			if passes++; passes == 1 {
				m.at = wall - p.offset
			} else {
				m.note = fmt.Sprintf("In %s a clock change repeats %s; the schedule fires the first time.", loc, reading)
			}
		}
	}
	return m, nil
}

func (m moment) first(from, to int64) (int64, bool) { return m.at, from <= m.at && m.at < to }

func (m moment) count(from, to int64) int64 {
	if _, ok := m.first(from, to); ok {
		return 1
	}
	return 0
}

func (m moment) describe() string {
	offset, _ := offsetAt(m.loc, m.at)
	return "Once, at " + dateText(m.at+offset)
}

func dateText(wall int64) string {
	return clockText(wall) + " on " + utc(wall).Format("Monday 2 January 2006")
}

func (m moment) warnings(now int64) []string {
	switch {
	case m.at < now:
		return []string{"The time has passed, so the schedule does not fire again."}
	case m.note != "":
		return []string{m.note}
	default:
		return nil
	}
}

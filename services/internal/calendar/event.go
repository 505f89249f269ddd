package calendar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxRecurringDays bounds the length of an event that recurs, and with it the days that are searched for its start.
	maxRecurringDays = 366
	// maxSearchedDays bounds their sum over a file.
	maxSearchedDays = 20_000
)

var durationForm = regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,4})D)?(?:T(?:(\d{1,5})H)?(?:(\d{1,6})M)?(?:(\d{1,8})S)?)?$`)

// textEscapes are in a property's value, and not in a parameter that refers to it.
var textEscapes = strings.NewReplacer(`\,`, ",", `\;`, ";", `\\`, `\`)

// An event is a VEVENT.
type event struct {
	start stamp
	// Its length is days on the wall clock, and then exact.
	days  int
	exact time.Duration
	rule  *rule
	// extra are further starts, and except are those that are left out.
	extra, except []stamp
}

// A reader has what the events of one file share.
type reader struct {
	definitions map[string]*component
	zones       map[string]zone
	// replaced has, by UID, the starts of the occurrences that other events stand in for.
	replaced                  map[string][]property
	countedDays, searchedDays int
}

// readICS returns the events of an iCalendar file that are not cancelled.
func readICS(text string) (events []event, err error) {
	calendars, err := readComponents(text)
	if err != nil {
		return nil, err
	}
	r := &reader{definitions: map[string]*component{}, zones: map[string]zone{}, replaced: map[string][]property{}}
	var components []*component
	for _, calendar := range calendars {
		components = append(components, calendar.children...)
	}
	for _, c := range components {
		if uid := c.first("UID").value; c.name == "VTIMEZONE" {
			r.definitions[textEscapes.Replace(c.first("TZID").value)] = c
		} else if c.name == "VEVENT" {
			r.replaced[uid] = append(r.replaced[uid], c.properties["RECURRENCE-ID"]...)
		}
	}
	for _, c := range components {
		if c.name != "VEVENT" || strings.EqualFold(c.first("STATUS").value, "CANCELLED") {
			continue
		}
		e, err := r.event(c)
		if err != nil {
			return nil, fmt.Errorf("the event of line %d: %w", c.line, err)
		}
		events = append(events, e)
	}
	return events, nil
}

func (r *reader) event(c *component) (e event, err error) {
	if c.first("DTSTART").value == "" {
		return e, errors.New("it has no DTSTART")
	}
	if e.start, err = r.stamp(c.first("DTSTART")); err != nil {
		return e, err
	}
	if err := r.readLength(c, &e); err != nil {
		return e, err
	}
	if text := c.first("RRULE").value; text != "" {
		if r.searchedDays += e.reach(); e.reach() > maxRecurringDays+2 || r.searchedDays > maxSearchedDays {
			return e, fmt.Errorf("an event that recurs must last at most %d days, and all of them %d", maxRecurringDays, maxSearchedDays)
		}
		if e.rule, err = r.rule(text, e.start); err != nil {
			return e, err
		}
	}
	except := c.list("EXDATE")
	if uid := c.first("UID").value; c.first("RECURRENCE-ID").value == "" {
		except = append(except, r.replaced[uid]...)
		delete(r.replaced, uid)
	}
	if e.extra, err = r.stamps(c.list("RDATE")); err != nil {
		return e, err
	}
	e.except, err = r.stamps(except)
	return e, err
}

func (r *reader) stamps(values []property) (stamps []stamp, err error) {
	stamps = make([]stamp, len(values))
	for i, p := range values {
		if stamps[i], err = r.stamp(p); err != nil {
			return nil, err
		}
	}
	return stamps, nil
}

func (r *reader) readLength(c *component, e *event) error {
	if p := c.first("DTEND"); p.value != "" {
		end, err := r.stamp(p)
		switch utc := locationZone(time.UTC); {
		case err != nil:
			return err
		case e.start.isDate:
			e.days = int(end.wall.Sub(e.start.wall) / day)
		case e.start.zone == nil:
			e.exact = end.in(utc).Sub(e.start.wall)
		default:
			e.exact = end.in(e.start.zone).Sub(e.start.in(utc))
		}
	} else if text := c.first("DURATION").value; text != "" {
		parts := durationForm.FindStringSubmatch(text)
		if parts == nil {
			return fmt.Errorf("%.40q is not a DURATION such as PT1H30M", text)
		}
		part := func(i int) int { n, _ := strconv.Atoi(parts[i]); return n } // One that is absent is 0.
		e.days, e.exact = 7*part(1)+part(2), time.Duration(3600*part(3)+60*part(4)+part(5))*time.Second
	}
	if e.days < 0 || e.exact < 0 {
		return errors.New("it ends before it starts")
	}
	if e.start.isDate && e.exact == 0 {
		e.days = max(e.days, 1)
	}
	return nil
}

// reach is more days than there can be between an occurrence's first day and any moment of it.
func (e event) reach() int { return e.days + int(e.exact/day) + 2 }

func (e event) contains(t time.Time) bool {
	z := e.start.zone
	if z == nil {
		z = locationZone(t.Location())
	}
	today := dayOf(z.wall(t))
	earliest := today.AddDate(0, 0, -e.reach())
	covers := func(wall time.Time) bool {
		if wall.Before(earliest) || dayOf(wall).After(today) {
			return false
		}
		start := z.instant(wall)
		return !t.Before(start) && t.Before(z.instant(wall.AddDate(0, 0, e.days)).Add(e.exact)) &&
			!slices.ContainsFunc(e.except, func(s stamp) bool {
				if s.isDate || e.start.isDate {
					return dayOf(s.wall).Equal(dayOf(wall))
				}
				return s.in(z).Equal(start)
			})
	}
	for d := earliest; e.rule != nil && !d.After(today); d = d.Add(day) {
		if e.rule.occursOn(d) && covers(d.Add(e.rule.timeOfDay)) {
			return true
		}
	}
	return covers(e.start.wall) || slices.ContainsFunc(e.extra, func(s stamp) bool { return covers(z.wall(s.in(z))) })
}

package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// A term is a piece of an expression together with its meaning. The meaning is
// made alongside the text, so the oracle shares no parsing with the package.
type term struct {
	text    string
	matches func(wall time.Time) bool
}

func drawRange(t *rapid.T, lo, hi int, value func(time.Time) int) term {
	first, last := rapid.IntRange(lo, hi).Draw(t, "first"), rapid.IntRange(lo, hi).Draw(t, "last")
	step := rapid.IntRange(1, hi-lo+1).Draw(t, "step")
	var text string
	switch rapid.IntRange(0, 4).Draw(t, "form") {
	case 0:
		text, last = fmt.Sprint(first), first
	case 1:
		text, step = fmt.Sprintf("%d-%d", first, last), 1
	case 2:
		text = fmt.Sprintf("%d-%d/%d", first, last, step)
	case 3:
		text, last = fmt.Sprintf("%d/%d", first, step), hi
	default:
		text, first, last = fmt.Sprintf("*/%d", step), lo, hi
	}
	chosen := map[int]bool{}
	for i, v := 0, first; ; i++ {
		chosen[v] = i%step == 0
		if v == last {
			return term{text, func(wall time.Time) bool { return chosen[value(wall)] }}
		}
		if v++; v > hi {
			v = lo
		}
	}
}

func monthLength(wall time.Time) int {
	return wall.AddDate(0, 1, -wall.Day()+1).AddDate(0, 0, -1).Day()
}

func isNearestWorkday(wall time.Time, target int) bool {
	for _, distance := range []int{0, -1, 1, -2, 2} {
		d := wall.AddDate(0, 0, target+distance-wall.Day())
		if d.Month() == wall.Month() && d.Weekday() != time.Saturday && d.Weekday() != time.Sunday {
			return d.Day() == wall.Day() && target <= monthLength(wall)
		}
	}
	return false
}

// drawFloating returns floating days for the two day fields that fall near a date.
func drawFloating(t *rapid.T, near time.Time) (monthDays, weekdays []term) {
	near = near.AddDate(0, 0, rapid.IntRange(-1, 1).Draw(t, "shift"))
	date, weekday, nth := near.Day(), near.Weekday(), (near.Day()+6)/7
	monthDays = []term{
		{"L", func(w time.Time) bool { return w.Day() == monthLength(w) }},
		{"LW", func(w time.Time) bool { return isNearestWorkday(w, monthLength(w)) }},
		{fmt.Sprintf("%dW", date), func(w time.Time) bool { return isNearestWorkday(w, date) }},
	}
	weekdays = []term{
		{fmt.Sprintf("%dL", weekday), func(w time.Time) bool { return w.Weekday() == weekday && w.Day()+7 > monthLength(w) }},
		{fmt.Sprintf("%d#%d", weekday, nth), func(w time.Time) bool { return w.Weekday() == weekday && (w.Day()+6)/7 == nth }},
	}
	return monthDays, weekdays
}

// drawField returns * with the given odds in ten, and otherwise a list.
func drawField(t *rapid.T, odds, lo, hi int, value func(time.Time) int, extra ...term) term {
	if rapid.IntRange(0, 9).Draw(t, "wildcard") < odds {
		return term{"*", func(time.Time) bool { return true }}
	}
	terms := make([]term, rapid.IntRange(1, 2).Draw(t, "terms"))
	texts := make([]string, len(terms))
	for i := range terms {
		if extra != nil && rapid.Bool().Draw(t, "floating") {
			terms[i] = extra[rapid.IntRange(0, len(extra)-1).Draw(t, "which")]
		} else {
			terms[i] = drawRange(t, lo, hi, value)
		}
		texts[i] = terms[i].text
	}
	return term{strings.Join(texts, ","), func(wall time.Time) bool {
		return slices.ContainsFunc(terms, func(term term) bool { return term.matches(wall) })
	}}
}

type oracle struct {
	minute, hour, monthDay, month, weekday term
	dialect                                schedule.Dialect
	loc                                    *time.Location
}

func (o oracle) matches(wall time.Time) bool {
	if !o.minute.matches(wall) || !o.hour.matches(wall) || !o.month.matches(wall) {
		return false
	}
	both := o.monthDay.text == "*" || o.weekday.text == "*"
	if o.dialect == vixie {
		both = o.monthDay.text[0] == '*' || o.weekday.text[0] == '*'
	}
	if both {
		return o.monthDay.matches(wall) && o.weekday.matches(wall)
	}
	return o.monthDay.matches(wall) || o.weekday.matches(wall)
}

// slots watches the zone's clock minute by minute, as a cron daemon would.
func (o oracle) slots(from, to time.Time) []time.Time {
	wild := o.minute.text[0] == '*' || o.hour.text[0] == '*'
	var slots []time.Time
	var latest time.Time
	for now := from; !now.After(to); now = now.Add(time.Minute) {
		_, offset := now.In(o.loc).Zone()
		wall := now.Add(time.Duration(offset) * time.Second)
		fires := o.matches(wall) && (wall.After(latest) || o.dialect == vixie && wild)
		if o.dialect == vixie && !wild && !latest.IsZero() {
			for skipped := latest.Add(time.Minute); skipped.Before(wall); skipped = skipped.Add(time.Minute) {
				fires = fires || o.matches(skipped)
			}
		}
		if fires {
			slots = append(slots, now)
		}
		if wall.After(latest) {
			latest = wall
		}
	}
	return slots
}

// drawMidnight returns a UTC midnight, usually the one after a clock change.
func drawMidnight(t *rapid.T, loc *time.Location) time.Time {
	year := rapid.SampledFrom([]int{2027, 2011, 2023, 2024, 1994, 2037, 2040, 2100}).Draw(t, "year")
	midnight := time.Date(year, time.January, rapid.IntRange(1, 366).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
	if rapid.IntRange(0, 3).Draw(t, "quiet") == 3 {
		return midnight
	}
	_, before := midnight.In(loc).Zone()
	for range 366 {
		midnight = midnight.AddDate(0, 0, 1)
		if _, offset := midnight.In(loc).Zone(); offset != before {
			break
		}
	}
	return midnight
}

func agreesWithOracle(t *rapid.T) {
	zone := rapid.SampledFrom([]string{
		newYork, "Europe/Dublin", "Australia/Lord_Howe", "Pacific/Apia", "Pacific/Kiritimati", "America/Santiago",
		"America/Havana", "America/Nuuk", "America/St_Johns", "Antarctica/Troll", "Africa/Casablanca", "Pacific/Chatham", "UTC",
	}).Draw(t, "zone")
	loc, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	midnight := drawMidnight(t, loc)
	monthDays, weekdays := drawFloating(t, midnight.AddDate(0, 0, -1))
	o := oracle{
		minute:   drawField(t, 1, 0, 59, time.Time.Minute),
		hour:     drawField(t, 1, 0, 23, time.Time.Hour),
		monthDay: drawField(t, 5, 1, 31, time.Time.Day, monthDays...),
		month:    drawField(t, 8, 1, 12, func(w time.Time) int { return int(w.Month()) }),
		weekday:  drawField(t, 5, 0, 6, func(w time.Time) int { return int(w.Weekday()) }, weekdays...),
		dialect:  rapid.SampledFrom([]schedule.Dialect{standard, vixie}).Draw(t, "dialect"),
		loc:      loc,
	}
	expression := strings.Join([]string{o.minute.text, o.hour.text, o.monthDay.text, o.month.text, o.weekday.text}, " ")
	t.Logf("%q around %v", expression, midnight)

	from, to := midnight.AddDate(0, 0, -2), midnight.AddDate(0, 0, 2)
	want := o.slots(from, to)
	s, err := schedule.Parse(schedule.Spec{Expression: expression, Timezone: zone, Dialect: o.dialect, Lenient: true})
	if err != nil {
		if len(want) > 0 || !strings.Contains(err.Error(), "never fires") {
			t.Fatalf("Parse: %v; the oracle has %d slots", err, len(want))
		}
		return
	}

	start := from.Add(-time.Second)
	var got []time.Time
	for slot := range s.After(start) {
		if slot.After(to) {
			break
		}
		got = append(got, slot)
	}
	if !slices.EqualFunc(got, want, time.Time.Equal) {
		t.Fatalf("slots are %v; want %v", got, want)
	}
	// Probes that are not slots also start inside gaps and second passes.
	stride := 47*time.Minute + time.Duration(rapid.IntRange(0, 60_000).Draw(t, "stride"))*time.Millisecond
	for probe := from; probe.Before(to); probe = probe.Add(stride) {
		checkProbe(t, s, probe, start, to, want)
	}
}

// checkProbe compares the answers at one time with all the slots in (start, end].
func checkProbe(t *rapid.T, s *schedule.Schedule, probe, start, end time.Time, slots []time.Time) {
	n, _ := slices.BinarySearchFunc(slots, probe.Add(time.Nanosecond), time.Time.Compare)
	if before, after := s.Count(start, probe), s.Count(probe, end); before != int64(n) || after != int64(len(slots)-n) {
		t.Fatalf("Count splits at %v into %d and %d; want %d and %d", probe, before, after, n, len(slots)-n)
	}
	if next, _ := s.Next(probe); n < len(slots) && !next.Equal(slots[n]) {
		t.Fatalf("Next(%v) = %v; want %v", probe, next, slots[n])
	}
	if last, _ := s.Last(probe); n > 0 && !last.Equal(slots[n-1]) || n == 0 && last.After(start) {
		t.Fatalf("Last(%v) = %v; the slots until then are %v", probe, last, slots[:n])
	}
}

func TestAgreesWithOracle(t *testing.T) {
	t.Parallel()
	rapid.Check(t, agreesWithOracle)
}

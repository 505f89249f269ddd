package schedule_test

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

const (
	newYork  = "America/New_York"
	standard = schedule.Standard
	vixie    = schedule.Vixie
)

func parse(tb testing.TB, spec schedule.Spec) *schedule.Schedule {
	tb.Helper()
	s, err := schedule.Parse(spec)
	if err != nil {
		tb.Fatalf("Parse(%+v): %v", spec, err)
	}
	return s
}

// instant reads a date, a date and time in UTC, or either with an offset.
func instant(tb testing.TB, text string) time.Time {
	tb.Helper()
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	tb.Fatalf("cannot read the time %q", text)
	return time.Time{}
}

// checkSlots checks Next, Last and Count against the slots that follow after.
func checkSlots(t *testing.T, s *schedule.Schedule, after, slots string) {
	t.Helper()
	start := instant(t, after)
	previous := start
	for i, text := range strings.Fields(slots) {
		want := instant(t, text)
		if got, ok := s.Next(previous); !ok || !got.Equal(want) || got.Location() != time.UTC {
			t.Fatalf("Next(%v) = %v, %t; want %v", previous, got, ok, want.UTC())
		}
		if got, ok := s.Last(want); !ok || !got.Equal(want) {
			t.Errorf("Last(%v) = %v, %t; want the same time", want, got, ok)
		}
		if got, _ := s.Last(want.Add(-time.Nanosecond)); i > 0 && !got.Equal(previous) {
			t.Errorf("Last(just before %v) = %v; want %v", want, got, previous)
		}
		if got := s.Count(start, want); got != int64(i+1) {
			t.Errorf("Count(%v, %v) = %d; want %d", start, want, got, i+1)
		}
		previous = want
	}
}

func TestSyntax(t *testing.T) {
	t.Parallel()
	// 1 January 2027 is a Friday.
	for expression, slots := range map[string]string{
		"  0\t9  * *\u00a0mon-TUES\n": "2027-01-04T09:00 2027-01-05T09:00 2027-01-11T09:00",
		"10/20 0 * * ?":               "2027-01-01T00:10 2027-01-01T00:30 2027-01-01T00:50 2027-01-02T00:10",
		"55-5/5 1 * * *":              "2027-01-01T01:00 2027-01-01T01:05 2027-01-01T01:55",
		"0 23-1 * * *":                "2027-01-01T01:00 2027-01-01T23:00 2027-01-02T00:00",
		"*/60 * * * *":                "2027-01-01T01:00 2027-01-01T02:00",
		"20,40 5 0 * * *":             "2027-01-01T00:05:20 2027-01-01T00:05:40 2027-01-02T00:05:20",
		"0 0 * * 6-7":                 "2027-01-02 2027-01-03 2027-01-09",
		"0 0 * * Saturday-Monday":     "2027-01-02 2027-01-03 2027-01-04 2027-01-09",
		"0 0 * * 7-1":                 "2027-01-03 2027-01-04 2027-01-10",
		"0 0 * * 1/2":                 "2027-01-04 2027-01-06 2027-01-08 2027-01-11",
		"0 0 1 dec-feb *":             "2027-02-01 2027-12-01 2028-01-01",
		"0 0 L 2 *":                   "2027-02-28 2028-02-29",
		"0 0 lw * *":                  "2027-01-29 2027-02-26 2027-03-31",
		"0 0 1W 5,8 *":                "2027-05-03 2027-08-02",
		"0 0 31W * *":                 "2027-01-29 2027-03-31 2027-05-31 2027-07-30",
		"0 0 * * friL,7#1":            "2027-01-03 2027-01-29 2027-02-07 2027-02-26",
		"0 0 * 2 1#5":                 "2044-02-29 2072-02-29 2112-02-29",
		"0 0 29 2 *":                  "2028-02-29 2032-02-29",
		"0 0 30 2 1":                  "2027-02-01 2027-02-08",
		"@HOURLY":                     "2027-01-01T01:00 2027-01-01T02:00",
		"@daily":                      "2027-01-02 2027-01-03",
		"@midnight":                   "2027-01-02 2027-01-03",
		"@weekly":                     "2027-01-03 2027-01-10",
		"@monthly":                    "2027-02-01 2027-03-01",
		"@yearly":                     "2028-01-01 2029-01-01",
		"@annually":                   "2028-01-01 2029-01-01",
		"@every 45m":                  "2027-01-01T00:45 2027-01-01T01:30",
		"@every 1h30m":                "2027-01-01T01:30 2027-01-01T03:00",
		"@Every 1.5 Hours":            "2027-01-01T01:30 2027-01-01T03:00",
		"@every 2d":                   "2027-01-02 2027-01-04",
		"@every 1w":                   "2027-01-07 2027-01-14",
		"@at 2027-03-01T09:00":        "2027-03-01T09:00",
		"@AT 2027-03-01  9:00:30":     "2027-03-01T09:00:30",
		"@at 2027-03-01T09:00+05:30":  "2027-03-01T03:30",
	} {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			checkSlots(t, parse(t, schedule.Spec{Expression: expression}), "2027-01-01", slots)
		})
	}
}

func TestDayRule(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		expression string
		dialect    schedule.Dialect
		slots      string
	}{
		{"0 0 6 * 1", standard, "2027-01-04 2027-01-06 2027-01-11"},
		{"0 0 6 * 1", vixie, "2027-01-04 2027-01-06 2027-01-11"},
		{"0 0 */2 * 1", standard, "2027-01-03 2027-01-04 2027-01-05"},
		{"0 0 */2 * 1", vixie, "2027-01-11 2027-01-25 2027-02-01"},
		{"0 0 1-7 * */7", " Vixie", "2027-01-03 2027-02-07"},
		{"0 0 1-31 * 1", "", "2027-01-02 2027-01-03"},
	} {
		t.Run(tt.expression+" "+string(tt.dialect), func(t *testing.T) {
			t.Parallel()
			checkSlots(t, parse(t, schedule.Spec{Expression: tt.expression, Dialect: tt.dialect}), "2027-01-01", tt.slots)
		})
	}
}

func TestClockChanges(t *testing.T) {
	t.Parallel()
	const spring, autumn = "2027-03-14T00:45-05:00", "2027-11-07T00:45-04:00"
	for _, tt := range []struct {
		name, expression, zone string
		dialect                schedule.Dialect
		after, slots           string
	}{
		{"gap is skipped", "30 2 * * *", newYork, standard, spring, "2027-03-15T02:30-04:00"},
		{"fixed time follows gap", "30 2 * * *", newYork, vixie, spring, "2027-03-14T03:00-04:00 2027-03-15T02:30-04:00"},
		{"gap fires once", "0,30 2,3 * * *", newYork, vixie, spring, "2027-03-14T03:00-04:00 2027-03-14T03:30-04:00"},
		{"wildcard skips gap", "*/30 2 * * *", newYork, vixie, spring, "2027-03-15T02:00-04:00"},
		{"first pass", "30 * * * *", newYork, standard, autumn, "2027-11-07T01:30-04:00 2027-11-07T02:30-05:00"},
		{"fixed first pass", "30 1 * * *", newYork, vixie, autumn, "2027-11-07T01:30-04:00 2027-11-08T01:30-05:00"},
		{"both passes", "30 * * * *", newYork, vixie, autumn, "2027-11-07T01:30-04:00 2027-11-07T01:30-05:00"},
		{"from second pass", "30 1 * * *", newYork, standard, "2027-11-07T01:10-05:00", "2027-11-08T01:30-05:00"},
		{"no midnight", "@daily", "America/Havana", vixie, "2024-03-09T12:00-05:00", "2024-03-10T01:00-04:00"},
		{"half-hour gap", "15,45 2 * * *", "Australia/Lord_Howe", standard, "2027-10-03T00:00+10:30", "2027-10-03T02:45+11:00"},
		{"day skipped", "0 9 * * *", "Pacific/Apia", standard, "2011-12-29T12:00-10:00", "2011-12-31T09:00+14:00"},
		{"day made up", "0 9 * * *", "Pacific/Apia", vixie, "2011-12-29T12:00-10:00", "2011-12-31T00:00+14:00 2011-12-31T09:00+14:00"},
		{"day repeated", "0 9 * * *", "Pacific/Kwajalein", standard, "1969-09-30T00:00+11:00", "1969-09-30T09:00+11:00 1969-10-01T09:00-12:00"},
		{"far leap year ends", "0 9 * * *", newYork, standard, "2096-12-30T12:00-05:00", "2096-12-31T09:00-05:00 2097-01-01T09:00-05:00"},
		{"always in gap", "30 2 * 3 0#2", newYork, vixie, spring, "2027-03-14T03:00-04:00 2028-03-12T03:00-04:00"},
		{"interval", "@every 1h", newYork, standard, autumn, "2027-11-07T01:00-04:00 2027-11-07T01:00-05:00"},
		{"moment in gap", "@at 2027-03-14T02:30", newYork, vixie, spring, "2027-03-14T03:00-04:00"},
		{"moment repeated", "@at 2027-11-07T01:30", newYork, standard, autumn, "2027-11-07T01:30-04:00"},
		{"moment with offset", "@at 2027-11-07T01:30-05:00", newYork, standard, autumn, "2027-11-07T01:30-05:00"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			checkSlots(t, parse(t, schedule.Spec{Expression: tt.expression, Timezone: tt.zone, Dialect: tt.dialect}), tt.after, tt.slots)
		})
	}
}

func TestScheduleThatHasEnded(t *testing.T) {
	t.Parallel()
	now := instant(t, "2027-01-01")
	for expression, last := range map[string]string{
		"@at 2020-05-01T09:00": "2020-05-01T09:00-04:00",
		// The clocks have gone forward at this time since 2007.
		"30 2 * 3 0#2": "2006-03-12T02:30-05:00",
	} {
		s := parse(t, schedule.Spec{Expression: expression, Timezone: newYork, Lenient: true})
		for slot := range s.After(now) {
			t.Fatalf("%s fires at %v", expression, slot)
		}
		if got, ok := s.Last(now); !ok || !got.Equal(instant(t, last)) {
			t.Errorf("%s: Last = %v, %t; want %s", expression, got, ok, last)
		}
	}
}

func TestExtremeTimes(t *testing.T) {
	t.Parallel()
	past, future := time.Unix(math.MinInt64/2, 0), time.Unix(math.MaxInt64/2, 0)
	for _, expression := range []string{"* * * * * *", "0 0 29 2 *", "@every 3660d", "@at 9999-12-30T00:00"} {
		for _, zone := range []string{"UTC", "Pacific/Kiritimati", newYork} {
			s := parse(t, schedule.Spec{Expression: expression, Timezone: zone})
			first, hasFirst := s.Next(past)
			last, hasLast := s.Last(future)
			if !hasFirst || !hasLast || first.Year() < 1 || last.Year() > 9999 {
				t.Errorf("%s in %s runs from %v (%t) to %v (%t)", expression, zone, first, hasFirst, last, hasLast)
			}
			if got, ok := s.Next(last); ok {
				t.Errorf("%s in %s fires at %v, after its last slot", expression, zone, got)
			}
			if got, ok := s.Last(first.Add(-time.Second)); ok {
				t.Errorf("%s in %s fires at %v, before its first slot", expression, zone, got)
			}
			if got := s.Count(future, past); got != 0 {
				t.Errorf("%s in %s has %d slots in a reversed range", expression, zone, got)
			}
		}
	}
}

func TestCountOverYears(t *testing.T) {
	t.Parallel()
	from, to := instant(t, "2020-01-01"), instant(t, "2030-01-01")
	seconds := to.Unix() - from.Unix()
	for dialect, want := range map[schedule.Dialect]int64{vixie: seconds, standard: seconds - 10*3600} {
		s := parse(t, schedule.Spec{Expression: "* * * * * *", Timezone: newYork, Dialect: dialect})
		if got := s.Count(from, to); got != want {
			t.Errorf("%s: Count = %d; want %d", dialect, got, want)
		}
	}
}

func TestSeededSecond(t *testing.T) {
	t.Parallel()
	// The CRC-32 of this seed is 0xCBF43926, which leaves 2 when divided by 60.
	s := parse(t, schedule.Spec{Expression: "# 5 * * * *", Seed: "123456789"})
	checkSlots(t, s, "2027-01-01", "2027-01-01T00:05:02 2027-01-01T01:05:02")

	used := map[int]bool{}
	for i := range 1000 {
		slot, _ := parse(t, schedule.Spec{Expression: "# * * * * *", Seed: strconv.Itoa(i)}).Next(time.Time{})
		used[slot.Second()] = true
	}
	if len(used) != 60 {
		t.Errorf("1000 seeds use %d different seconds; want 60", len(used))
	}
}

func TestLenientStep(t *testing.T) {
	t.Parallel()
	s := parse(t, schedule.Spec{Expression: "*/90 * * * *", Lenient: true})
	checkSlots(t, s, "2027-01-01", "2027-01-01T01:00 2027-01-01T02:00")
}

func TestConcurrentUse(t *testing.T) {
	t.Parallel()
	spec := schedule.Spec{Expression: "0 9 * * 3#4", Timezone: "Asia/Tokyo"}
	shared := parse(t, spec)
	after, want := instant(t, "2027-01-01"), instant(t, "2027-01-27T09:00+09:00")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			own, err := schedule.Parse(spec)
			if err != nil {
				t.Error(err)
				return
			}
			for _, s := range []*schedule.Schedule{shared, own} {
				if got, _ := s.Next(after); !got.Equal(want) {
					t.Errorf("Next = %v; want %v", got, want)
				}
			}
		})
	}
	wg.Wait()
}

package schedule

import (
	"fmt"
	"strconv"
	"strings"
)

// A run is a stretch of consecutive values of a field. In one that wraps around
// the field's end, last is less than first.
type run struct{ first, last, length int }

func (f *field) runs(s set, wrap bool) []run {
	var runs []run
	for _, v := range s.values() {
		if n := len(runs) - 1; n >= 0 && runs[n].last == v-1 {
			runs[n].last = v
			runs[n].length++
		} else {
			runs = append(runs, run{first: v, last: v, length: 1})
		}
	}
	if n := len(runs) - 1; wrap && n > 0 && s.has(f.lo) && s.has(f.hi) {
		runs[n].last = runs[0].last
		runs[n].length += runs[0].length
		return runs[1:]
	}
	return runs
}

// items names the values, with three or more in a row as one range.
func (f *field) items(s set) []string {
	name := func(v int) string {
		if f.names == nil {
			return strconv.Itoa(v)
		}
		return f.names[v-f.lo]
	}
	var items []string
	// "November to February" is natural, but "minutes 50 to 10" is a puzzle.
	for _, r := range f.runs(s, f.names != nil) {
		switch {
		case r.length == 1:
			items = append(items, name(r.first))
		case r.length == 2 && f == monthField && r.last < r.first:
			items = append(append([]string{name(r.last)}, items...), name(r.first))
		case r.length == 2:
			items = append(items, name(r.first), name(r.last))
		default:
			items = append(items, name(r.first)+" to "+name(r.last))
		}
	}
	return items
}

// numbered returns a phrase such as "minute 5" or "minutes 0 to 10 and 30".
func (f *field) numbered(noun string, s set) string {
	if s.len() > 1 {
		noun += "s"
	}
	return noun + " " + list(f.items(s), "and")
}

// step returns n if s is what */n selects and has several values, and otherwise 0.
func (f *field) step(s set) int {
	if s.len() < 2 || s.min() != f.lo {
		return 0
	}
	step := s.atLeast(f.lo+1).min() - f.lo
	var want set
	for v := f.lo; v <= f.hi; v += step {
		want |= 1 << v
	}
	if s != want {
		return 0
	}
	return step
}

// rhythm returns a phrase such as "Every 5 minutes" if the values are evenly
// spaced, also across the field's end, and otherwise "".
func (f *field) rhythm(s set) string {
	switch step := f.step(s); {
	case step == 0 || f.size()%step != 0:
		return ""
	case step == 1:
		return "Every " + f.name
	default:
		return "Every " + plural(step, f.name)
	}
}

func list(items []string, conjunction string) string {
	n := len(items) - 1
	if n < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:n], ", ") + " " + conjunction + " " + items[n]
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + suffix
}

// clockText writes a wall time's time of day, with seconds only if it has any.
func clockText(wall int64) string {
	if wall%minute != 0 {
		return utc(wall).Format("15:04:05")
	}
	return utc(wall).Format("15:04")
}

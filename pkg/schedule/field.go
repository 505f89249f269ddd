package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A field is one position of a cron expression.
type field struct {
	name   string
	lo, hi int
	// names are the English names of the values from lo upwards, if they have any.
	names []string
	// unit is the @every unit to suggest in place of a step that is too large.
	unit string
}

var (
	secondField   = &field{name: "second", hi: 59, unit: "s"}
	minuteField   = &field{name: "minute", hi: 59, unit: "m"}
	hourField     = &field{name: "hour", hi: 23, unit: "h"}
	monthDayField = &field{name: "day of month", lo: 1, hi: 31, unit: "d"}
	monthField    = &field{name: "month", lo: 1, hi: 12, names: []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}}
	weekdayField = &field{name: "day of week", hi: 6, names: []string{
		"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
	}}
)

// lateSunday is the second number for Sunday, which lets a range end on it.
const lateSunday = 7

func (f *field) size() int { return f.hi - f.lo + 1 }

func (f *field) all() set { return between(f.lo, f.hi) }

// A selection is what the text of one field asks for.
type selection struct {
	values   set
	floating []floatingDay
	// starred is whether the text starts with * or ?, and open whether that is
	// all of it. The dialects' rules turn on these, not on the values.
	starred, open bool
	notes         []string
}

// parse reads a field's text, which is in lower case and not empty.
func (f *field) parse(text string, lenient bool) (selection, error) {
	sel := selection{starred: isWildcard(text[:1]), open: isWildcard(text)}
	if sel.open {
		sel.values = f.all()
		return sel, nil
	}
	for term := range strings.SplitSeq(text, ",") {
		if term == "" {
			return selection{}, errorf(f.name, "%s has an empty item; a list takes no spaces or spare commas", quote(text))
		}
		floating, ok, err := f.parseFloating(term)
		if err != nil {
			return selection{}, err
		}
		if !ok {
			if err := f.addRange(&sel, term, lenient); err != nil {
				return selection{}, err
			}
		} else if !slices.Contains(sel.floating, floating) {
			sel.floating = append(sel.floating, floating)
		}
	}
	return sel, nil
}

// addRange adds a term made of a value, a range or a wildcard, and perhaps a step.
func (f *field) addRange(sel *selection, term string, lenient bool) error {
	bounds, stepText, stepped := strings.Cut(term, "/")
	first, last, err := f.parseBounds(bounds, stepped)
	if err != nil {
		return err
	}
	step := 1
	if stepped {
		var ok bool
		if step, ok = number(stepText); !ok || step == 0 {
			return errorf(f.name, "the step in %s must be a whole number from 1 to %d", quote(term), f.size())
		}
	}
	switch {
	case step > f.size() && !lenient:
		return errorf(f.name, "the step in %s is larger than the field's %d values%s", quote(term), f.size(), f.suggestEvery(step))
	case step > f.size():
		sel.notes = append(sel.notes, fmt.Sprintf(
			"The step in %s is larger than the %s field, so as in cron it matches only %s %d%s.",
			quote(term), f.name, f.name, first, f.suggestEvery(step)))
	case step > 1 && f == monthDayField:
		sel.notes = append(sel.notes, fmt.Sprintf(
			"The day-of-month step in %s restarts each month, so firings are not always %d days apart%s.",
			quote(term), step, f.suggestEvery(step)))
	}
	for n := first; n <= last; n += step {
		sel.values |= 1 << (f.lo + (n-f.lo)%f.size())
	}
	return nil
}

// parseBounds returns first <= last. For a range that wraps, last lies beyond
// the field's end.
func (f *field) parseBounds(text string, stepped bool) (first, last int, err error) {
	if isWildcard(text) {
		return f.lo, f.hi, nil
	}
	firstText, lastText, ranged := strings.Cut(text, "-")
	if first, err = f.parseValue(firstText); err != nil {
		return 0, 0, err
	}
	switch {
	case ranged:
		if last, err = f.parseValue(lastText); err != nil {
			return 0, 0, err
		}
		if last < first {
			last += f.size()
		}
		return first, last, nil
	case stepped:
		return first, max(first, f.hi), nil
	default:
		return first, first, nil
	}
}

// parseValue reads a number, or a name cut to three letters or more.
func (f *field) parseValue(text string) (int, error) {
	hi := f.hi
	if f == weekdayField {
		hi = lateSunday
	}
	if n, ok := number(text); ok {
		if n < f.lo || n > hi {
			return 0, errorf(f.name, "%d is out of range (%d to %d)%s", n, f.lo, hi, f.yearHint(n))
		}
		return n, nil
	}
	for i, name := range f.names {
		if len(text) >= 3 && len(text) <= len(name) && strings.EqualFold(text, name[:len(text)]) {
			return f.lo + i, nil
		}
	}
	expected := fmt.Sprintf("a number from %d to %d", f.lo, hi)
	if f.names != nil {
		expected += " or a name such as " + strings.ToUpper(f.names[1][:3])
	}
	if text == "" {
		return 0, errorf(f.name, "a value is missing; expected %s", expected)
	}
	return 0, errorf(f.name, "%s is not %s", quote(text), expected)
}

func (f *field) suggestEvery(step int) string {
	if f.unit == "" {
		return ""
	}
	return fmt.Sprintf("; for a steady interval use @every %d%s", step, f.unit)
}

// yearHint helps someone who wrote five fields and a year, as some schedulers allow.
func (f *field) yearHint(n int) string {
	if f != weekdayField || n < 1970 {
		return ""
	}
	return "; six fields start with seconds, and there is no year field"
}

func isWildcard(text string) bool { return text == "*" || text == "?" }

// number reads plain digits, with no sign, that are too few to overflow a sum.
func number(text string) (int, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 10, 30)
	return int(n), err == nil
}

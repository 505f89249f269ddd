package shortform

import (
	"slices"
	"testing"
)

func FuzzWeekdays(f *testing.F) {
	for _, seed := range []string{"mon,fri", "sat-tues", "0-6", "-", "mon,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		// No days would mean every day.
		if days, err := parseWeekdays(list); err == nil && (len(days) == 0 || !slices.IsSorted(days)) {
			t.Errorf("%q gave %v", list, days)
		}
	})
}

package fault

import (
	"slices"
	"strings"
	"time"
)

// Between refuses a number outside [low, high].
func Between(field string, n, low, high int32) error {
	if n < low || n > high {
		return Invalid(field, "must be from %d to %d, not %d", low, high, n)
	}
	return nil
}

// Duration refuses a length of time outside [low, high].
func Duration(field string, d, low, high time.Duration) error {
	if d < low || d > high {
		return Invalid(field, "must be from %s to %s, not %s", low, high, d)
	}
	return nil
}

// OneOf replaces *value with the choice that it names, in any letter case, and
// refuses any other. An empty value becomes the fallback.
func OneOf(field string, value *string, fallback string, choices ...string) error {
	if *value == "" {
		*value = fallback
		return nil
	}
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, *value) })
	if i < 0 {
		return Invalid(field, "must be one of %s, not %.40q", strings.Join(choices, ", "), *value)
	}
	*value = choices[i]
	return nil
}

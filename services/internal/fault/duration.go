package fault

import "time"

// Duration refuses a length of time outside [low, high].
func Duration(field string, d, low, high time.Duration) error {
	if d < low || d > high {
		return Invalid(field, "must be from %s to %s, not %s", low, high, d)
	}
	return nil
}

package schedule

import "time"

// wallTimes is a set of readings of a clock. Its ranges include from and exclude to.
type wallTimes interface {
	first(from, to int64) (int64, bool)
	count(from, to int64) int64
}

// A wallRule maps wall times to instants in a zone.
type wallRule struct {
	times wallTimes
	loc   *time.Location
	// afterGap fires once, when a gap ends, for all wall times that it skipped.
	afterGap bool
	// bothPasses fires again for wall times that a clock change repeats.
	bothPasses bool
}

func (w *wallRule) first(from, to int64) (int64, bool) {
	for p := range periods(w.loc, from, min(to, from+searchHorizon)) {
		if w.firesForGap(p, from) {
			return p.start, true
		}
		if wall, ok := w.times.first(w.walls(p, from)); ok {
			return wall - p.offset, true
		}
	}
	return 0, false
}

func (w *wallRule) count(from, to int64) int64 {
	var total int64
	for p := range periods(w.loc, from, to) {
		wallFrom, wallTo := w.walls(p, from)
		if w.firesForGap(p, from) {
			// The period's first second is one slot, even if it also matches.
			total++
			wallFrom++
		}
		total += w.times.count(wallFrom, wallTo)
	}
	return total
}

// walls returns the range of wall times that may fire in p, from an instant on.
func (w *wallRule) walls(p period, from int64) (wallFrom, wallTo int64) {
	wallFrom = max(from, p.start) + p.offset
	if !w.bothPasses {
		wallFrom = max(wallFrom, p.reached)
	}
	return wallFrom, p.end + p.offset
}

// firesForGap reports whether p starts, at or after from, with a slot that
// stands in for skipped wall times.
func (w *wallRule) firesForGap(p period, from int64) bool {
	return w.afterGap && p.start >= from && w.times.count(p.reached, p.wallStart()) > 0
}

// skipped counts the wall times that never happen, and that no slot stands in for.
func (w *wallRule) skipped(from, to int64) (skipped int64) {
	for p := range periods(w.loc, from, to) {
		if !w.afterGap && p.start >= from && p.reached < p.wallStart() {
			skipped += w.times.count(p.reached, p.wallStart())
		}
	}
	return skipped
}

package audit

import "math"

// A span is the times in [from, to).
type span struct{ from, to int64 }

var noSpan = span{math.MaxInt64, math.MinInt64}

func (s span) has(t int64) bool    { return s.from <= t && t < s.to }
func (s span) empty() bool         { return s.from >= s.to }
func (s span) widen(by int64) span { return span{s.from - by, s.to + by} }
func (s span) join(t span) span    { return span{min(s.from, t.from), max(s.to, t.to)} }

func spanOf(records []record) span {
	all := noSpan
	for _, r := range records {
		all = all.join(span{r.start, r.start + 1})
	}
	return all
}

// trueSpan returns the times that the records of the unshifted tasks cover.
// If every task is shifted, it uses their corrected times instead.
func trueSpan(log *Log, subjects []*subject) span {
	shifted, corrected, plain := map[string]bool{}, noSpan, noSpan
	for _, s := range subjects {
		if s.shift != nil {
			shifted[s.ID], corrected = true, corrected.join(s.correctedSpan())
		}
	}
	for task, records := range log.byTask {
		if !shifted[task] {
			plain = plain.join(spanOf(*records))
		}
	}
	if plain.empty() {
		return corrected
	}
	return plain
}

// window returns the window, taking from logged each end that is not given.
func (o Options) window(logged span) span {
	if !o.From.IsZero() {
		logged.from = o.From.UnixMicro()
	}
	if !o.To.IsZero() {
		logged.to = o.To.UnixMicro()
	}
	return logged
}

// covered returns the times for which the log would have one of the task's
// records. A log may have been cut by true time or by the task's shifted time.
func (s *subject) covered(logged span) span {
	if s.shift == nil {
		return logged
	}
	both := span{max(logged.from, logged.from-s.shift.offset), min(logged.to, logged.to-s.shift.offset)}
	if both.empty() {
		return s.correctedSpan()
	}
	return both.join(s.correctedSpan())
}

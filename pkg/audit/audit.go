// Package audit holds a scheduler's log against its schedules, and says of each
// slot whether it ran: once, on time, and alone. docs/audit.md has the rules.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// The defaults of [Options].
const (
	DefaultOnTime     = 2 * time.Minute
	DefaultMaxDrift   = time.Hour
	DefaultDriftShare = 0.45
	DefaultMaxShift   = 15 * time.Hour
	DefaultMaxSlots   = 20_000_000
)

const (
	// MaxFindings bounds a report. An audit with more is refused.
	MaxFindings = 1_000_000
	// maxTolerance keeps the margins around a window in proportion.
	maxTolerance = 7 * 24 * time.Hour
)

// ErrRefused matches an error that is about what was asked for, such as a window with too many slots.
var ErrRefused = errors.New("the audit is refused")

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// A Timetable gives a task's slots. A *schedule.Schedule is one.
type Timetable interface {
	// Next returns the first slot later than after.
	Next(after time.Time) (time.Time, bool)
	// Count returns how many slots are later than after, and not later than until.
	Count(after, until time.Time) int64
	// Skipped returns how many times in the same range never came, because the clocks went forward.
	Skipped(after, until time.Time) int64
	Location() *time.Location
}

// A Task is something that should have run.
type Task struct {
	ID        string
	Timetable Timetable
	// Unreadable says why there is no Timetable. The task is then reported as a problem, and not judged.
	Unreadable string
	// Source is where the task was defined.
	Source Source
	// Trusted means that every record names its slot, by the clock that also gave
	// its start. No shift is looked for, and OnTime holds however close the slots are.
	Trusted bool
	// Doubt, if set, is given to each of the task's findings.
	Doubt string
	// Alternative, if set, returns another guess at a Timetable that was guessed, and the doubt to raise if that fits better.
	Alternative func() (Timetable, string)
}

// Options set the window and the tolerances. A zero field takes its default.
type Options struct {
	// The window is [From, To). An end that is not given is that of the log.
	From, To time.Time
	// OnTime is how far from its slot a record may be and not be a finding.
	OnTime time.Duration
	// A record is drift within MaxDrift of a slot, and within DriftShare, which
	// must be under a half, of the gap to the next slot on that side.
	MaxDrift   time.Duration
	DriftShare float64
	// MaxShift bounds the constant offsets that are tried.
	MaxShift time.Duration
	MaxSlots int64

	// Slot, if set, is given every slot that is judged, task by task and in order. Its error ends the audit.
	Slot func(Slot) error
	// Progress, if set, is called as tasks are done.
	Progress func(done, total int)
}

func (o *Options) complete() error {
	o.OnTime, o.MaxDrift = cmp.Or(o.OnTime, DefaultOnTime), cmp.Or(o.MaxDrift, max(DefaultMaxDrift, o.OnTime))
	o.DriftShare, o.MaxShift, o.MaxSlots = cmp.Or(o.DriftShare, DefaultDriftShare), cmp.Or(o.MaxShift, DefaultMaxShift), cmp.Or(o.MaxSlots, DefaultMaxSlots)
	switch {
	case min(o.OnTime, o.MaxDrift, o.MaxShift) < 0 || max(o.OnTime, o.MaxDrift, o.MaxShift) > maxTolerance:
		return refuse("a tolerance must be from 0 to %s", maxTolerance)
	case !(o.DriftShare > 0 && o.DriftShare < 0.5):
		return refuse("the share of a gap that counts as drift must be between 0 and 0.5, not %g", o.DriftShare)
	case !o.From.IsZero() && !o.To.IsZero() && !o.To.After(o.From):
		return refuse("the window must end after it starts")
	}
	return nil
}

// Run audits a log. It reorders the log's records, and may be called again on it.
func Run(ctx context.Context, tasks []Task, log *Log, opts Options) (*Report, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	report := newReport(log)
	subjects := report.pair(tasks, log)
	// No shift is known yet, so these are the times as the log has them.
	logged := trueSpan(log, subjects)
	if logged.empty() && (opts.From.IsZero() || opts.To.IsZero()) {
		return nil, refuse("the log has no records, so both ends of the window must be given")
	}
	if err := checkSize(subjects, opts.window(logged), opts.MaxSlots); err != nil {
		return nil, err
	}

	// Shifts come first, because a log that is hours out would misplace the window for every task.
	for _, s := range subjects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.findShift(opts, opts.window(logged))
	}
	logged = trueSpan(log, subjects)
	window := opts.window(logged)
	if window.empty() {
		return nil, refuse("the log, from %s to %s, lies outside the window: give both of its ends",
			instant(logged.from).Format(time.RFC3339), instant(logged.to).Format(time.RFC3339))
	}
	report.From, report.To = instant(window.from), instant(window.to)

	for i, s := range subjects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		before := len(report.Findings)
		if err := s.judge(opts, logged, report); err != nil {
			return nil, err
		}
		s.doubt(opts, logged, report.Tasks[i].Summary, report.Findings[before:])
		if opts.Progress != nil {
			opts.Progress(i+1, len(subjects))
		}
	}
	return report, nil
}

// checkSize refuses an absurd window by counting, before any slot is made.
func checkSize(subjects []*subject, window span, limit int64) error {
	var total int64
	for _, s := range subjects {
		if total += s.Timetable.Count(instant(window.from-1), instant(window.to-1)); total > limit {
			return refuse("the window from %s to %s has more than %d slots: narrow it",
				instant(window.from).Format(time.RFC3339), instant(window.to).Format(time.RFC3339), limit)
		}
	}
	return nil
}

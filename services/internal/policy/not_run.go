package policy

import (
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const (
	// skipsInARow is how many slots must be skipped one after another before the owner is told.
	skipsInARow = 3
	// rareSlots is the time between slots from which a single skip is worth telling.
	rareSlots = time.Hour
)

// ReasonLate is the [NotRun.Reason] of runs that have waited long for a free executor.
const ReasonLate = "late"

// NotRun is work of one task that should have run and did not.
type NotRun struct {
	// Reason is a skip reason, or ReasonLate.
	Reason string
	Slots  int64
	First  time.Time
}

// A SkipStreak is a task's slots that have been skipped in a row, behind an unfinished run or a switched-off owner.
type SkipStreak struct {
	// Since is the first of them, or zero if the latest slot was not skipped so.
	Since time.Time
	// Reported is the slot at which the owner was last told of a streak.
	Reported time.Time
}

// notRun returns the task's streak after a firing, and what to report. Missed slots are always
// reported. A streak is reported once, and no sooner than a reminder would be after the previous one.
func (task Due) notRun(firing Firing) (streak SkipStreak, report []NotRun) {
	var skipped Entry
	for _, entry := range firing.Entries {
		switch entry.SkipReason {
		case vocab.SkipMissed:
			report = append(report, NotRun{entry.SkipReason, int64(entry.Slots), entry.Slot})
		case vocab.SkipPriorInFlight, vocab.SkipMaxConcurrency, vocab.SkipOwnerDisabled:
			skipped = entry
		}
	}
	streak = task.Skips
	if firing.Fired > 0 || skipped.SkipReason == "" {
		streak.Since = time.Time{}
		return streak, report
	}
	if streak.Since.IsZero() {
		streak.Since = skipped.Slot
	}
	slots := 1 + task.Timetable.Schedule.Count(streak.Since, skipped.Slot)
	long := slots >= skipsInARow || firing.Next.IsZero() || firing.Next.Sub(skipped.Slot) >= rareSlots
	if long && streak.Reported.Before(streak.Since) && skipped.Slot.Sub(streak.Reported) >= ReminderAfter {
		streak.Reported = skipped.Slot
		report = append(report, NotRun{skipped.SkipReason, slots, streak.Since})
	}
	return streak, report
}

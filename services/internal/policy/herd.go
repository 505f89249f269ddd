package policy

import "time"

const (
	// SmallestHerd is the fewest tasks whose runs are worth writing ahead.
	SmallestHerd = 100
	// LargestHerd is the most that are written ahead for one moment. The rest fire when it comes.
	LargestHerd = 200_000
	// LongestLead is the Lead of the largest.
	LongestLead = shortestLead + LargestHerd*draftTime

	shortestLead = 1500 * time.Millisecond
	// These are for each task, and about twice what two cores take.
	draftTime = 200 * time.Microsecond
	drainTime = 100 * time.Microsecond
)

// A Herd is many tasks that are due at the same moment.
type Herd struct {
	DueAt time.Time
	// In is how far off that was when the herd was counted.
	In    time.Duration
	Tasks int
}

// Lead returns how long before it is due a herd's runs are written.
func (h Herd) Lead() time.Duration {
	return min(shortestLead+time.Duration(h.Tasks)*draftTime, LongestLead)
}

// Drain returns how long idle executors may need to claim a herd's runs.
func (h Herd) Drain() time.Duration { return time.Duration(h.Tasks) * drainTime }

// Plain reports whether a firing is one run, of the task's next slot, on any node, and nothing more.
// Only such a firing can be written ahead and taken back.
func (f Firing) Plain(task Due) bool {
	if len(f.Entries) != 1 || f.PauseReason != "" {
		return false
	}
	run := f.Entries[0]
	return run.Slot.Equal(task.NextRunAt) && run.Place == Place{} && run.SkipReason == "" && !run.Held
}

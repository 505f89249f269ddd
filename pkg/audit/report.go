package audit

import (
	"maps"
	"slices"
	"time"
)

// A Kind is a way in which a log departs from a schedule.
type Kind string

// The kinds of finding.
const (
	// Missed is a slot with no record.
	Missed Kind = "missed"
	// Duplicate is a further record on a slot.
	Duplicate Kind = "duplicate"
	// Drift is a slot whose record is not on time.
	Drift Kind = "drift"
	// Ghost is a record that no slot took.
	Ghost Kind = "ghost"
	// Overlap is a slot whose run started while an earlier slot's was still going.
	Overlap Kind = "overlap"
	// Shift is a task whose whole log is out by one offset. It is corrected before the rest is judged.
	Shift Kind = "shift"
	// Failed is a run that the log gives an exit status other than 0.
	Failed Kind = "failed"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{Missed, Duplicate, Drift, Ghost, Overlap, Shift, Failed} }

// A Report is the result of an audit. Findings are by task, and then by time.
type Report struct {
	// The window was [From, To).
	From       time.Time    `json:"from"`
	To         time.Time    `json:"to"`
	Summary    Summary      `json:"summary"`
	Findings   []Finding    `json:"findings"`
	BlindSpots []BlindSpot  `json:"blind_spots"`
	Problems   []Problem    `json:"problems"`
	Tasks      []TaskResult `json:"tasks"`
	// Skipped has the times that the clocks skipped, and the slots that a scheduler's records say it skipped.
	Skipped []Skip `json:"skipped,omitempty"`
	// Assumptions is for whoever read the input to say what it took for granted.
	Assumptions []string `json:"assumptions"`
}

func newReport(log *Log) *Report {
	return &Report{
		Summary: Summary{Records: log.records}, Problems: append([]Problem{}, log.problems...),
		Findings: []Finding{}, BlindSpots: []BlindSpot{}, Tasks: []TaskResult{}, Assumptions: []string{},
	}
}

// Clean reports whether all of the input was read and nothing was found. There may still be blind spots.
func (r *Report) Clean() bool { return len(r.Findings) == 0 && len(r.Problems) == 0 }

// Merge adds the report of other tasks to r, whose window stands.
func (r *Report) Merge(other *Report) {
	r.Summary.add(other.Summary)
	r.Findings, r.BlindSpots = append(r.Findings, other.Findings...), append(r.BlindSpots, other.BlindSpots...)
	r.Problems, r.Tasks = append(r.Problems, other.Problems...), append(r.Tasks, other.Tasks...)
	r.Skipped = append(r.Skipped, other.Skipped...)
}

// Days returns the counts of all tasks together, by day.
func (r *Report) Days() []Day {
	byDate := map[int64]Day{}
	for _, task := range r.Tasks {
		for _, d := range task.Days {
			sum := byDate[d.Date.Unix()]
			byDate[d.Date.Unix()] = Day{d.Date, sum.Slots + d.Slots, sum.Excused + d.Excused, sum.Findings + d.Findings}
		}
	}
	return slices.SortedFunc(maps.Values(byDate), func(a, b Day) int { return a.Date.Compare(b.Date) })
}

// A Summary counts.
type Summary struct {
	Records int `json:"records"`
	Slots   int `json:"slots"`
	// DSTGaps are times of a schedule that the clocks skipped. They are not slots.
	DSTGaps   int `json:"dst_gaps"`
	Missed    int `json:"missed"`
	Duplicate int `json:"duplicate"`
	Drift     int `json:"drift"`
	Ghost     int `json:"ghost"`
	Overlap   int `json:"overlap"`
	Shift     int `json:"shift"`
	// Failed is left out at 0, because most logs do not say how a run ended.
	Failed int `json:"failed,omitempty"`
	// Excused are slots for which a record says why they did not run as planned.
	Excused int `json:"excused,omitempty"`
	// Undecided are slots with no record so near an end of the log that it could lie beyond. They are not among Slots.
	Undecided int `json:"undecided,omitempty"`
}

func (s *Summary) counter(kind Kind) *int {
	return [...]*int{&s.Missed, &s.Duplicate, &s.Drift, &s.Ghost, &s.Overlap, &s.Shift, &s.Failed}[slices.Index(Kinds(), kind)]
}

// Of returns the number of findings of one of the [Kinds].
func (s Summary) Of(kind Kind) int { return *s.counter(kind) }

// Findings returns the number of findings of every kind.
func (s Summary) Findings() int {
	return s.Missed + s.Duplicate + s.Drift + s.Ghost + s.Overlap + s.Shift + s.Failed
}

func (s *Summary) add(t Summary) {
	s.Records, s.Slots, s.DSTGaps = s.Records+t.Records, s.Slots+t.Slots, s.DSTGaps+t.DSTGaps
	s.Excused, s.Undecided = s.Excused+t.Excused, s.Undecided+t.Undecided
	for _, kind := range Kinds() {
		*s.counter(kind) += t.Of(kind)
	}
}

// A Finding is one departure, with its evidence.
type Finding struct {
	Kind         Kind      `json:"kind"`
	TaskID       string    `json:"task_id"`
	ScheduledFor time.Time `json:"scheduled_for,omitzero"`
	// StartedAt is as it was logged, with any shift left in.
	StartedAt time.Time `json:"started_at,omitzero"`
	// OffsetSeconds is how late the record is for its slot or, in a Shift, how far ahead the log is.
	OffsetSeconds int `json:"offset_seconds,omitempty"`
	// WallClock marks a Shift that is the task's wall time written as UTC. Its offset is the first record's.
	WallClock bool `json:"wall_clock,omitempty"`
	// Continues marks a Missed slot that comes right after another.
	Continues bool `json:"continues,omitempty"`
	// ExitCode is that of a Failed run.
	ExitCode int `json:"exit_code,omitempty"`
	// Doubt says that the finding rests on a guess, and that another guess fits the log better.
	Doubt string `json:"doubt,omitempty"`
	// Source is the record's.
	Source
	// StillRunning is the earlier record of an Overlap.
	StillRunning *Source `json:"still_running,omitempty"`
}

// ClockChange is the reason of a [Skip] of times that never came. Its From and To are when the clocks went forward.
const ClockChange = "clock_change"

// A Skip is slots in a row that one task skipped for one reason.
type Skip struct {
	TaskID string `json:"task_id"`
	// From is the first slot, and To the last.
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Slots  int       `json:"slots"`
	Reason string    `json:"reason"`
}

// A BlindSpot is something that the audit could not have seen.
type BlindSpot struct {
	TaskID string `json:"task_id"`
	Reason string `json:"reason"`
}

// The kinds of [Problem].
const (
	BadRow         = "bad_row"
	UnreadableTask = "unreadable_task"
	UnknownTask    = "unknown_task"
)

// A Problem is a part of the input that could not be judged.
type Problem struct {
	Kind   string `json:"kind"`
	TaskID string `json:"task_id,omitempty"`
	Source
	Detail string `json:"detail"`
	// Records is how many were left out because of it.
	Records int `json:"records,omitempty"`
}

// The statuses of a [TaskResult].
const (
	TaskVerified    = "verified"
	TaskHasFindings = "findings"
	TaskBlind       = "blind_spot"
	TaskNoSlots     = "no_slots"
	// TaskSkipped is a task whose every slot is among [Report.Skipped].
	TaskSkipped = "skipped"
)

// A TaskResult is how one task fared.
type TaskResult struct {
	TaskID  string  `json:"task_id"`
	Status  string  `json:"status"`
	Summary Summary `json:"summary"`
	// Days has those on which there was something.
	Days []Day `json:"-"`
}

func status(s Summary, blind bool) string {
	switch {
	case s.Findings() > 0:
		return TaskHasFindings
	case s.Slots == 0:
		return TaskNoSlots
	case blind:
		return TaskBlind
	}
	return TaskVerified
}

// A Day counts by UTC date.
type Day struct {
	Date                     time.Time
	Slots, Excused, Findings int
}

// The statuses of a [Slot].
const (
	SlotOnTime  = "on_time"
	SlotDrift   = "drift"
	SlotMissed  = "missed"
	SlotExcused = "excused"
)

// A Slot is one time at which a task should have run, with the record that it took, if any.
type Slot struct {
	TaskID       string
	ScheduledFor time.Time
	Status       string
	StartedAt    time.Time
	Source       Source
}

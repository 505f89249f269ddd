package policy

import (
	"math"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/calendar"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// MaxCatchUp is the most slots that one catch-up or one backfill runs.
const MaxCatchUp = 1000

// Due is a task whose next slot has come.
type Due struct {
	Rules
	Timetable  Timetable
	NextRunAt  time.Time
	Executions int
	// OwnerEnabled is false while Belfry is switched off for the owner.
	OwnerEnabled bool
	// BudgetSpentUntil is when the task has money again.
	BudgetSpentUntil time.Time
	// Loads has the lanes that have unfinished runs.
	Loads map[string]Load
	Skips SkipStreak
	// Excepted has the calendars that the rules name.
	Excepted calendar.Set
	// RestoredAt is when the database last came from a backup. A slot that was due by then may have run already.
	RestoredAt time.Time
}

// A Firing accounts for every slot of a task up to now.
type Firing struct {
	Entries []Entry
	// Fired is how many slots got a run.
	Fired int
	// Next is zero when the task has no slot left, or is to pause.
	Next        time.Time
	PauseReason string
	Skips       SkipStreak
	// NotRun is what the task's owner should be told.
	NotRun []NotRun
}

// Fire decides what becomes of a due task's slots.
func Fire(task Due, nodes []Node, now time.Time) Firing {
	table := task.Timetable
	barred := task.barred(now)
	now = now.Add(-table.Delay)
	latest := table.latest(task.NextRunAt, now)
	slots := slices.DeleteFunc(task.slotsToRun(latest, now), func(slot time.Time) bool { return slot.Add(table.Delay).Before(task.RestoredAt) })

	firing := Firing{Next: table.Next(latest)}
	switch {
	case len(slots) == 0:
		firing.Entries = task.passed(task.NextRunAt, latest)
	case slots[0].After(task.NextRunAt):
		firing.Entries = task.passed(task.NextRunAt, slots[0].Add(-time.Nanosecond))
	}

	places, standby := task.Places(nodes)
	for _, slot := range slots {
		if task.Exhausted(task.Executions + firing.Fired) {
			firing.Entries = append(firing.Entries, task.passed(slot, latest)...)
			break
		}
		if table.InCalendar(task.Excepted, slot) {
			firing.Entries = append(firing.Entries, Entry{Slot: slot, Slots: 1, SkipReason: vocab.SkipCalendar})
			continue
		}
		if barred != "" {
			firing.Entries = append(firing.Entries, Entry{Slot: slot, Slots: 1, SkipReason: barred})
			continue
		}
		fired := false
		for _, place := range places {
			entry := task.admit(slot, place, len(slots) > 1)
			fired = fired || entry.SkipReason == ""
			firing.Entries = append(firing.Entries, entry)
		}
		if fired {
			firing.Fired++
		}
		for _, node := range standby {
			firing.Entries = append(firing.Entries,
				Entry{Slot: slot, Slots: 1, Place: Place{Lane: node, Node: node}, SkipReason: vocab.SkipNotPrimary})
		}
	}
	if task.Exhausted(task.Executions + firing.Fired) {
		firing.Next, firing.PauseReason = time.Time{}, vocab.PauseMaxExecutions
	}
	firing.Skips, firing.NotRun = task.notRun(firing)
	return firing
}

// barred returns the reason why no slot of the task may run, if there is one.
func (task Due) barred(now time.Time) string {
	switch {
	case !task.OwnerEnabled:
		return vocab.SkipOwnerDisabled
	case now.Before(task.BudgetSpentUntil):
		return vocab.SkipBudgetExhausted
	}
	return ""
}

// slotsToRun returns the slots up to latest that the catch-up rule still runs, oldest first.
func (task Due) slotsToRun(latest, now time.Time) []time.Time {
	if task.CatchUp == vocab.CatchUpOnce {
		return []time.Time{latest}
	}
	most := 1
	if task.CatchUp == vocab.CatchUpAll {
		most = MaxCatchUp
	}
	var slots []time.Time
	for slot := latest; len(slots) < most && now.Sub(slot) <= task.CatchUpWindow; {
		slots = append(slots, slot)
		if slot.Equal(task.NextRunAt) {
			break
		}
		slot = task.Timetable.latest(task.NextRunAt, slot.Add(-time.Nanosecond))
	}
	slices.Reverse(slots)
	return slots
}

// admit decides one slot's run. A backlog waits its turn, up to a bound; a lone
// slot does not wait, unless all slots are to run and a backlog is in its way.
func (task Due) admit(slot time.Time, place Place, backlog bool) Entry {
	if task.Route == RouteMonitor {
		return Awaited(slot, slot.Add(task.Grace))
	}
	load, whenBusy := task.Loads[place.Lane], core.Trigger(vocab.TriggerScheduled).WhenBusy
	if (backlog || task.CatchUp == vocab.CatchUpAll && load.Backlog) && load.Unfinished < MaxCatchUp {
		whenBusy = core.Queue
	}
	entry := task.Admit(whenBusy, place, load)
	entry.Slot = slot
	return entry
}

// passed is [Missed], but stretches of slots that were not to run get rows of their own, unless there are more than MaxCatchUp slots to look at.
func (task Due) passed(first, until time.Time) (entries []Entry) {
	all := Missed(task.Timetable, first, until)
	if len(task.Excepted) == 0 || len(all) == 0 || all[0].Slots > MaxCatchUp {
		return all
	}
	slot := first
	for range all[0].Slots {
		reason := vocab.SkipMissed
		if task.Timetable.InCalendar(task.Excepted, slot) {
			reason = vocab.SkipCalendar
		}
		if len(entries) == 0 || entries[len(entries)-1].SkipReason != reason {
			entries = append(entries, Entry{Slot: slot, SkipReason: reason})
		}
		entries[len(entries)-1].Slots++
		slot = task.Timetable.Next(slot)
	}
	return entries
}

// Missed returns the one row for the slots in [first, until], or none if until is before first.
func Missed(table Timetable, first, until time.Time) []Entry {
	if until.Before(first) {
		return nil
	}
	count := 1 + table.Schedule.Count(first, table.latest(first, until))
	return []Entry{{Slot: first, Slots: int(min(count, math.MaxInt32)), SkipReason: vocab.SkipMissed}}
}

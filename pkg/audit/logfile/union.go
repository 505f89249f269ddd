package logfile

import (
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

const maxUnion = 500

// A union has the slots of all its timetables.
type union []audit.Timetable

func (u *union) Next(after time.Time) (first time.Time, found bool) {
	for _, table := range *u {
		if slot, ok := table.Next(after); ok && (!found || slot.Before(first)) {
			first, found = slot, true
		}
	}
	return first, found
}

// Count has a slot twice if two lines share it, which only makes the audit's limit stricter.
func (u *union) Count(after, until time.Time) (total int64) {
	for _, table := range *u {
		total += table.Count(after, until)
	}
	return total
}

func (u *union) Skipped(after, until time.Time) (total int64) {
	for _, table := range *u {
		total += table.Skipped(after, until)
	}
	return total
}

func (u *union) Location() *time.Location { return (*u)[0].Location() }

package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A subject is a task with its records.
type subject struct {
	Task
	log *Log
	// records are in the order of their starts.
	records []record
	slots   *slots
	shift   *shift
}

// pair gives each task its records, and reports those of either that cannot be paired.
func (r *Report) pair(tasks []Task, log *Log) (subjects []*subject) {
	known := make(map[string]bool, len(tasks))
	for _, task := range tasks {
		var records []record
		if logged := log.byTask[task.ID]; logged != nil {
			records = *logged
		}
		switch {
		case known[task.ID]:
			r.Problems = append(r.Problems, Problem{Kind: BadRow, TaskID: task.ID, Source: task.Source, Detail: "the task is defined twice, and only the first counts"})
		case task.Timetable == nil:
			r.Problems = append(r.Problems, Problem{Kind: UnreadableTask, TaskID: task.ID, Source: task.Source, Detail: task.Unreadable, Records: len(records)})
		default:
			slices.SortFunc(records, func(a, b record) int {
				if a.start != b.start {
					return cmp.Compare(a.start, b.start)
				}
				return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
			})
			subjects = append(subjects, &subject{Task: task, log: log, records: records})
		}
		known[task.ID] = true
	}
	for _, id := range slices.Sorted(maps.Keys(log.byTask)) {
		if records := *log.byTask[id]; !known[id] {
			r.Problems = append(r.Problems, Problem{
				Kind: UnknownTask, TaskID: id, Source: log.source(records[0]), Records: len(records),
				Detail: fmt.Sprintf("the log has records of it (%d), but it is not among the tasks", len(records)),
			})
		}
	}
	return subjects
}

// within returns the records that start in a span.
func (s *subject) within(times span) []record {
	index := func(t int64) int {
		i, _ := slices.BinarySearchFunc(s.records, t, func(r record, t int64) int { return cmp.Compare(r.start, t) })
		return i
	}
	return s.records[index(times.from):max(index(times.from), index(times.to))]
}

// expand makes sure of the slots in a span, and of those near enough to take its records or to narrow their reach.
func (s *subject) expand(opts Options, times span) {
	drift := float64(opts.MaxDrift.Microseconds())
	wanted := times.widen(int64(drift + min(drift/opts.DriftShare, float64(7*day))))
	if s.slots == nil || wanted.from < s.slots.covers.from || wanted.to > s.slots.covers.to {
		s.slots = expand(s.Task, wanted, opts)
	}
}

func (s *subject) correctedSpan() span {
	return span{s.shift.undo(s.records[0].start, s.slots), s.shift.undo(s.records[len(s.records)-1].start, s.slots) + 1}
}

package logfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// The fields of a row. The first two are required, of a task as of a run.
const (
	fieldID = iota
	fieldCron
	fieldTimezone
	fieldDialect
)

const (
	fieldStarted = iota + 1
	fieldDuration
	fieldFinished
	fieldScheduled
	fieldCount
)

type row [fieldCount]string

// A form is the fields that a kind of file has, and the names that they go by.
type form struct {
	option string
	fields []string
	// names are by field, the best first.
	names    [][]string
	required []bool
	meanings map[string]meaning
}

type meaning struct{ field, rank int }

func taskForm(own map[string]string) (*form, error) {
	return newForm("TaskColumns", own, "task_id task job_id job task_name job_name name id", "cron cron_expression schedule expression",
		"timezone tz zone", "dialect")
}

func runForm(own map[string]string) (*form, error) {
	return newForm("RunColumns", own, "task_id task job_id job task_name job_name name", "started_at start_time started start timestamp time",
		"duration_seconds duration", "finished_at ended_at end_time finished end", "scheduled_for scheduled_at scheduled_time")
}

func newForm(option string, own map[string]string, fields ...string) (*form, error) {
	f := &form{option: option, meanings: map[string]meaning{}}
	for i, list := range fields {
		names := strings.Fields(list)
		f.fields, f.names, f.required = append(f.fields, names[0]), append(f.names, names), append(f.required, i < 2)
		for rank, name := range names {
			f.meanings[fold(name)] = meaning{i, rank}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		field := slices.Index(f.fields, name)
		if field < 0 {
			return nil, &Error{Reason: fmt.Sprintf("%.40q is not one of %s", name, strings.Join(f.fields, ", ")), Option: option}
		}
		maps.DeleteFunc(f.meanings, func(_ string, m meaning) bool { return m.field == field })
		f.meanings[fold(own[name])], f.names[field], f.required[field] = meaning{field, 0}, []string{own[name]}, true
	}
	return f, nil
}

// fold makes "Task ID", taskId and task_id the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (f *form) needs() string {
	var names []string
	for field, required := range f.required {
		if required {
			names = append(names, f.names[field][0])
		}
	}
	return strings.Join(names, " and ")
}

// A layout says which column holds each field, or has -1.
type layout struct {
	column [fieldCount]int
	// complete is whether every required field has a column.
	complete bool
	// twice is a name that two columns have.
	twice string
}

func (f *form) layout(header []string) layout {
	var l layout
	var ranks [fieldCount]int
	for field := range l.column {
		l.column[field] = -1
	}
	for i, name := range header {
		switch m, known := f.meanings[fold(name)]; {
		case !known:
		case l.column[m.field] < 0 || m.rank < ranks[m.field]:
			l.column[m.field], ranks[m.field] = i, m.rank
		case m.rank == ranks[m.field]:
			l.twice = name
		}
	}
	l.complete = true
	for field, required := range f.required {
		l.complete = l.complete && (!required || l.column[field] >= 0)
	}
	return l
}

func (l *layout) row(cells []string) (r row) {
	for field, column := range l.column {
		if column >= 0 && column < len(cells) {
			r[field] = strings.TrimSpace(cells[column])
		}
	}
	return r
}

// noteAliases states each column that was taken for a field of another name.
func (r *reader) noteAliases(in *text, f *form, l layout, header []string) {
	for field, names := range f.names {
		if column := l.column[field]; column >= 0 && fold(header[column]) != fold(names[0]) {
			r.assume("In %s, %.40q was read as %s.", in.name, header[column], f.fields[field])
		}
	}
}

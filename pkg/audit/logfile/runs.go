package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

const maxDuration = 366 * 24 * time.Hour

// A run is a record whose times may still be either pass of a repeated hour.
type run struct {
	task                         string
	started, finished, scheduled stamp
	duration                     time.Duration
	exit                         uint8
	source                       audit.Source
}

func (r *reader) readRuns(in *text) error {
	if in.blank() {
		r.assume("%s is empty.", in.name)
		return nil
	}
	if jsonStart.Match(in.head) {
		r.noteUnfiltered(in)
		return r.readJSON(in, r.runForm, r.takeRun)
	}
	if h, found := findHeader(in.head, r.runForm); found {
		r.noteUnfiltered(in)
		return r.readCSV(in, r.runForm, h, r.takeRun)
	}
	if supercronicLine.Match(in.head) {
		return r.readSupercronic(in)
	}
	if isSyslog(in.head) {
		return r.readSyslog(in)
	}
	return in.unknown(r.runForm, "a log of cron or supercronic with a time on each line")
}

func (r *reader) noteUnfiltered(in *text) {
	if r.opts.User+r.opts.Host != "" {
		r.assume("All records of %s were read: a user or a host selects only among cron's lines.", in.name)
	}
}

func checkID(id string) error {
	switch {
	case id == "":
		return errors.New("task_id is empty")
	case len(id) > MaxIDBytes:
		return fmt.Errorf("task_id is longer than %d bytes", MaxIDBytes)
	}
	return nil
}

// absent reports whether a cell has one of the things that exports write for no value.
func absent(cell string) bool {
	if cell == "" || cell[0] > '0' && cell[0] <= '9' {
		return cell == ""
	}
	return slices.Contains([]string{"-", "null", "none", "nil", "na", "n/a", "#n/a", "nan", "nat", `\n`, "0001-01-01t00:00:00z"}, strings.ToLower(cell))
}

func (r *reader) takeRun(fields row, at audit.Source) (err error) {
	one := run{task: r.taskID(fields[fieldID]), source: at}
	if err := checkID(one.task); err != nil {
		return err
	}
	if one.started, err = r.clock.parse("started_at", fields[fieldStarted]); err != nil {
		return err
	}
	if cell := fields[fieldScheduled]; !absent(cell) {
		if one.scheduled, err = r.clock.parse("scheduled_for", cell); err != nil {
			return err
		}
	}
	// A start is evidence even if the end is not, and to drop it would make its slot a false miss.
	spoiled := r.readEnd(&one, fields)
	if err := r.countRecord(); err != nil {
		return err
	}
	if r.add(&one); spoiled != nil {
		r.goodRows++
		return fmt.Errorf("%w; the run counts, with no length", spoiled)
	}
	return nil
}

func (r *reader) readEnd(one *run, fields row) (err error) {
	if cell := fields[fieldDuration]; !absent(cell) {
		one.duration, err = parseDuration(r.ungrouped(cell))
	} else if cell := fields[fieldFinished]; !absent(cell) {
		var end stamp
		if end, err = r.clock.parse("finished_at", cell); err != nil {
			return err
		}
		if end.Add(end.again).Before(one.started.Time) {
			return errors.New("finished_at is before started_at")
		}
		one.finished = end
	}
	return err
}

var (
	clockLength = regexp.MustCompile(`^(\d{1,4}):([0-5]\d):([0-5]\d)(\.\d+)?$`)
	// decimalComma leaves out 1,234, which may as well be a thousand and more.
	decimalComma = regexp.MustCompile(`^\d+,(\d\d?|\d{4,})$`)
)

func parseDuration(cell string) (time.Duration, error) {
	if whole, err := strconv.Atoi(cell); err == nil && whole >= 0 && whole <= int(maxDuration/time.Second) {
		return time.Duration(whole) * time.Second, nil
	}
	seconds, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		text := clockLength.ReplaceAllString(strings.ReplaceAll(cell, " ", ""), "${1}h${2}m${3}${4}s")
		if decimalComma.MatchString(text) {
			text = strings.Replace(text, ",", ".", 1) + "s"
		}
		var d time.Duration
		d, err = time.ParseDuration(text)
		seconds = d.Seconds()
	}
	if err != nil || !(seconds >= 0 && seconds <= maxDuration.Seconds()) {
		return 0, fmt.Errorf("duration_seconds %.40q is not a length of up to a year, such as 90, 1.5, 1m30s or 0:01:30", cell)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func (r *reader) add(one *run) {
	if one.started.again == 0 {
		r.log(one)
		return
	}
	held := *one
	held.task = strings.Clone(one.task)
	r.repeated = append(r.repeated, held)
}

func (r *reader) log(one *run) {
	record := audit.Record{StartedAt: one.started.Time, Duration: one.duration, ScheduledFor: one.scheduled.Time, ExitCode: int(one.exit), Source: one.source}
	if again := one.scheduled.again; again > 0 && record.StartedAt.Sub(record.ScheduledFor) > again-audit.DefaultOnTime {
		record.ScheduledFor = record.ScheduledFor.Add(again)
	}
	if !one.finished.IsZero() {
		if record.Duration = one.finished.Sub(record.StartedAt); record.Duration < 0 {
			record.Duration = max(0, record.Duration+one.finished.again)
		}
	}
	r.Log.Add(one.task, record)
}

// placeRepeated settles the times of a repeated hour by the schedule, because rows may come in any order.
func (r *reader) placeRepeated() {
	if len(r.repeated) == 0 {
		return
	}
	r.assume("Times in an hour that the clocks repeated (%d) were put in its first pass, or in the second if only that had a slot free.", len(r.repeated))
	tables := map[string]audit.Timetable{}
	for _, task := range slices.Backward(r.Tasks) {
		tables[task.ID] = task.Timetable
	}
	type slot struct {
		task string
		at   int64
	}
	taken := map[slot]bool{}
	take := func(task string, t time.Time) bool {
		// A run starts at its slot or after it, but for a clock that is a little out.
		t = t.Add(5 * time.Second)
		var latest time.Time
		for at, ok := tables[task].Next(t.Add(-audit.DefaultOnTime)); ok && !at.After(t); at, ok = tables[task].Next(at) {
			latest = at
		}
		free := !latest.IsZero() && !taken[slot{task, latest.Unix()}]
		taken[slot{task, latest.Unix()}] = true
		return free
	}
	slices.SortStableFunc(r.repeated, func(a, b run) int { return cmp.Compare(a.source.Line, b.source.Line) })
	for _, one := range r.repeated {
		if late := one.started.Add(one.started.again); tables[one.task] != nil && !take(one.task, one.started.Time) && take(one.task, late) {
			one.started.Time = late
		}
		r.log(&one)
	}
}

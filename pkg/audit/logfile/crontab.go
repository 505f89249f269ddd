package logfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/audit"
	"github.com/belfry-scheduler/belfry/pkg/crontab"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// A crontabFile is read both ways, because only the log can tell a user's name from a command's first word.
type crontabFile struct {
	name         string
	user, system *crontab.Table
	// unlogged are the lines that start with -, which cronie keeps out of its log.
	unlogged map[int]bool
}

func (r *reader) readCrontab(in *text) error {
	content, err := io.ReadAll(in)
	if err != nil && len(content) > MaxRecordBytes {
		return in.unknown(r.taskForm, "a crontab of up to 1 MiB")
	} else if err != nil {
		return err
	}
	file := crontabFile{name: in.name, unlogged: map[int]bool{}}
	for i, line := range bytes.Split(content, []byte("\n")) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("-")) {
			file.unlogged[i+1] = true
		}
	}
	if file.user, err = crontab.Parse(bytes.NewReader(content), crontab.Options{Timezone: r.opts.Timezone}); err == nil {
		file.system, err = crontab.Parse(bytes.NewReader(content), crontab.Options{Timezone: r.opts.Timezone, System: true})
	}
	if err != nil || len(file.user.Entries) == 0 && slices.ContainsFunc(file.user.Skipped, func(s crontab.Skipped) bool { return !atBoot(s.Entry) }) {
		return in.unknown(r.taskForm, "a crontab with a line that can be read")
	}
	r.crontabs = append(r.crontabs, file)
	return nil
}

func atBoot(e crontab.Entry) bool { return strings.EqualFold(e.Schedule, "@reboot") }

func clipped(command string) string {
	command = strings.TrimSpace(command)
	return command[:min(len(command), MaxIDBytes)]
}

// spellings returns the ways in which a command stands in a log. Cron logs what it
// runs: without the input after a bare %, and with \% as %. Debian's also reads \\
// as \, and both spell out the bytes that are not printable ASCII.
func spellings(e crontab.Entry) []string {
	var all []string
	for _, command := range []string{e.Command, strings.ReplaceAll(e.Command, `\\`, `\`), e.Written} {
		var printed strings.Builder
		for _, b := range []byte(command) {
			switch {
			case b < ' ' || b == 0x7f:
				printed.Write([]byte{'^', b ^ 0x40})
			case b > 0x7f:
				fmt.Fprintf(&printed, `\%03o`, b)
			default:
				printed.WriteByte(b)
			}
		}
		all = append(all, clipped(command), clipped(printed.String()))
	}
	return all
}

func (j job) id() string {
	if j.user == "" {
		return j.command
	}
	return j.user + ": " + j.command
}

// table returns the reading that the log bears out. Logged has each job with its user and without, and each user alone.
func (r *reader) table(file crontabFile, logged map[job]bool) *crontab.Table {
	if r.opts.System {
		return file.system
	}
	matches := func(table *crontab.Table) (n int) {
		for _, e := range table.Entries {
			if slices.ContainsFunc(spellings(e), func(command string) bool { return logged[job{e.User, command}] }) {
				n++
			}
		}
		return n
	}
	namesUser := slices.ContainsFunc(file.system.Entries, func(e crontab.Entry) bool { return e.User == "root" || logged[job{user: e.User}] })
	if lead := matches(file.system) - matches(file.user); lead > 0 || lead == 0 && namesUser {
		r.assume("%s was read as a system crontab, with a user on each line.", file.name)
		return file.system
	}
	r.assume("%s was read as a user's crontab, whose commands count when run by %s.", file.name, cmp.Or(r.opts.User, "anyone"))
	return file.user
}

// addCrontab adds a task for each job, and to ids the task of each of its spellings. A job that runs only at boot has "".
func (r *reader) addCrontab(file crontabFile, table *crontab.Table, ids map[job]string, index map[string]int) error {
	r.assume("Crontab lines were read in the vixie dialect, and in %s unless CRON_TZ says otherwise.", r.clock.zone)
	lines, warnings := slices.Clone(table.Skipped), map[int][]string{}
	for _, w := range table.Warnings {
		warnings[w.Line] = append(warnings[w.Line], w.Text)
	}
	for _, e := range table.Entries {
		for _, warning := range warnings[e.Line] {
			r.assume("%s:%d: %s.", file.name, e.Line, warning)
		}
		lines = append(lines, crontab.Skipped{Entry: e})
	}
	slices.SortFunc(lines, func(a, b crontab.Skipped) int { return cmp.Compare(a.Line, b.Line) })
	for _, line := range lines {
		if r.opts.User != "" && line.User != "" && line.User != r.opts.User {
			continue
		}
		at := audit.Source{File: file.name, Line: line.Line}
		task := audit.Task{ID: job{line.User, clipped(line.Command)}.id(), Unreadable: line.Reason, Source: at}
		switch {
		case atBoot(line.Entry):
			task.ID = ""
			r.assume("%s: @reboot has no slots, and was not judged.", at.Place())
		case line.Command == "":
			task.ID = at.Place()
		case line.Reason == "" && file.unlogged[line.Line]:
			task.Unreadable = "the line starts with -, so cron does not log its runs"
		case line.Reason == "" && strings.Contains(line.Options, "q"):
			task.Unreadable = "the line has the option -q, so cron does not log its runs"
		case line.Reason == "" && line.Random:
			task.Unreadable = "~ stands for a time that cron picks at random, so the slots are not known"
		case line.Reason == "":
			task = r.task(task.ID, schedule.Spec{Expression: line.Schedule, Timezone: line.Timezone, Dialect: schedule.Vixie}, at)
		}
		for _, command := range spellings(line.Entry) {
			ids[job{line.User, command}] = cmp.Or(ids[job{line.User, command}], task.ID)
		}
		if i, again := index[task.ID]; again {
			r.mergeLine(&r.Tasks[i], task)
		} else if task.ID != "" {
			index[task.ID] = len(r.Tasks)
			if err := r.addTask(task); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergeLine makes one task of the lines that run the same command, since the log cannot tell them apart.
func (r *reader) mergeLine(task *audit.Task, line audit.Task) {
	r.assume("%s runs the same command as %s, so they were judged as one task.", line.Source.Place(), task.Source.Place())
	switch joined, isUnion := task.Timetable.(*union); {
	case task.Timetable == nil:
	case line.Timetable == nil:
		*task = line
	case !isUnion:
		task.Timetable = &union{task.Timetable, line.Timetable}
	case len(*joined) == maxUnion:
		task.Timetable, task.Unreadable = nil, fmt.Sprintf("more than %d lines run this command", maxUnion)
	default:
		*joined = append(*joined, line.Timetable)
	}
}

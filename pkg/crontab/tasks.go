package crontab

import (
	"cmp"
	"fmt"
	"maps"
	"net/mail"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const (
	// Cron has no time limit, and Belfry's usual five minutes would cut a backup short.
	timeoutSeconds = 24 * 60 * 60
	// Cron starts a job whenever it wakes within the job's minute.
	lateSeconds = 59
)

// An Account is the one under which Belfry's executors run commands.
type Account struct{ Name, Home string }

// A Machine is what is known of the place where the jobs are to run.
type Machine struct {
	Account
	// HasUser and HasProgram, if set, help to tell a user's name from a command's first word.
	HasUser, HasProgram func(name string) bool
	// Secrets are the names that stored secrets already have.
	Secrets []string
}

// A Job is an entry as a task, with what must be stored before the task can run.
type Job struct {
	Line int
	// Task is a create body, but for the IDs of its channels.
	Task *pb.Task
	// Secrets holds the values of the task's secrets, by name.
	Secrets map[string]string
	// MailTo are the addresses that the task is to report to.
	MailTo []string
	// Plain is the task's command as the crontab has it, credentials included.
	Plain *pb.Shell
}

func byLine(warnings []Warning) []Warning {
	slices.SortStableFunc(warnings, func(a, b Warning) int { return a.Line - b.Line })
	return warnings
}

// Jobs returns a job for each entry, in order, and the table's warnings with those of what a task
// cannot carry over. A job that might not do what it did under cron comes paused.
func (t *Table) Jobs(m Machine) (jobs []Job, warnings []Warning) {
	warnings = slices.Clone(t.Warnings)
	secrets := secretSet{taken: map[string]bool{}, byValue: map[string]string{}}
	for _, name := range m.Secrets {
		secrets.taken[name] = true
	}
	names, lastMailTo, system := map[string]int{}, "", m.mostNameUsers(t.Entries)
	for _, entry := range t.Entries {
		job := Job{Line: entry.Line, Task: entry.task(m.Account)}
		job.Plain = proto.CloneOf(job.Task.Shell)
		job.Secrets = secrets.take(job.Task.Shell)
		job.Task.Name = nameOf(job.Task.Shell.Command)
		if names[job.Task.Name]++; names[job.Task.Name] > 1 {
			job.Task.Name += fmt.Sprintf(" (%d)", names[job.Task.Name])
		}
		notes := entry.notes()
		if reason := entry.pauseReason(m, system); reason != "" {
			job.Task.Status, notes = vocab.TaskPaused, append(notes, reason)
		}
		var local []string
		if job.MailTo, local = recipients(entry.Env["MAILTO"]); len(local) > 0 && entry.Env["MAILTO"] != lastMailTo {
			notes = append(notes, fmt.Sprintf("MAILTO names %.80q, which is not an e-mail address, so no channel is made for it", strings.Join(local, ", ")))
		}
		if lastMailTo = entry.Env["MAILTO"]; len(job.MailTo) > 0 {
			job.Task.Notify = &pb.Notify{On: []string{vocab.TopicFailure}}
			if !strings.Contains(entry.Options, "n") {
				job.Task.Notify.On = append(job.Task.Notify.On, vocab.TopicResult)
			}
		}
		for _, note := range notes {
			warnings = append(warnings, Warning{entry.Line, note})
		}
		jobs = append(jobs, job)
	}
	return jobs, byLine(warnings)
}

// recipients splits MAILTO into e-mail addresses and the rest, such as the names of local users.
func recipients(mailTo string) (addresses, others []string) {
	for _, name := range strings.FieldsFunc(mailTo, func(r rune) bool { return r == ',' || r == ' ' }) {
		if address, err := mail.ParseAddress(name); err != nil {
			others = append(others, name)
		} else if !slices.Contains(addresses, address.Address) {
			addresses = append(addresses, address.Address)
		}
	}
	return addresses, others
}

func (e Entry) pauseReason(m Machine, system bool) string {
	switch user := m.leadingUser(e.Command, system); {
	case e.User != "" && e.User != m.Name:
		return fmt.Sprintf("the job is the user %s's, but Belfry would run it as %s, so it comes paused", e.User, cmp.Or(m.Name, "its own account"))
	case e.User == "" && user != "":
		return fmt.Sprintf("the command starts with %s, which looks like a user, so the task comes paused: import a system crontab with --system", user)
	case strings.ContainsRune(e.Written, utf8.RuneError):
		return "the command is not UTF-8, so some of its characters are lost, and the task comes paused"
	case e.Backwards != "":
		return fmt.Sprintf("Belfry would wrap %s round and run the job, so the task comes paused: resume it if that is what you meant", e.Backwards)
	}
	return ""
}

// notes are what may surprise someone about a job that runs just as it did under cron.
func (e Entry) notes() (notes []string) {
	if e.Random {
		notes = append(notes, "~ stands for a random time, and the task keeps to this one: "+e.Schedule)
	}
	if e.Stdin != "" {
		notes = append(notes, `cron ends the command at its first bare %, and so does the task, whose standard input is the rest: write \% for a percent sign`)
	}
	if holdsCredential(e.Stdin) {
		notes = append(notes, "the standard input seems to hold a credential, which the task keeps in the clear")
	}
	if program := hiddenByPipe(e.Command); program != "" {
		notes = append(notes, "the pipe hides a failure of "+program+": set SHELL=/bin/bash, and start the command with `set -o pipefail;`")
	}
	return notes
}

func (e Entry) task(as Account) *pb.Task {
	shell := &pb.Shell{Command: e.Command, Env: map[string]string{}}
	maps.Copy(shell.Env, e.Env)
	for _, forCron := range []string{"CRON_TZ", "MAILTO", "MAILFROM", "RANDOM_DELAY"} {
		delete(shell.Env, forCron)
	}
	// Nothing else in a task tells one user's job from the same line of another's.
	if e.User != "" {
		shell.Env["CRON_USER"] = e.User
	}
	if e.Stdin != "" {
		shell.Stdin = &e.Stdin
	}
	if home := cmp.Or(e.Env["HOME"], as.Home); path.IsAbs(home) {
		shell.WorkDir = &home
	}
	task := &pb.Task{
		Shell: shell, Timezone: e.Timezone, Dialect: string(schedule.Vixie),
		EditorMode: schedule.ModeAdvanced, EditorPayload: &pb.EditorPayload{Cron: &e.Schedule},
		TimeoutSeconds: timeoutSeconds, Concurrency: vocab.Parallel, CatchUp: vocab.CatchUpSkip, CatchUpWindowSeconds: new(int32(lateSeconds)),
	}
	if strings.Contains(e.Options, "s") {
		task.Concurrency = vocab.Singleton
	}
	if minutes, err := strconv.ParseInt(e.Env["RANDOM_DELAY"], 10, 16); err == nil && minutes > 0 {
		task.JitterSeconds = new(int32(minutes) * 60)
	}
	return task
}

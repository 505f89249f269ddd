package crontab

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

const (
	// curl stays off the job's standard input and output.
	curl = "curl -fsS -m 10 -o /dev/null"
	// longestCommand leaves room for the pings in the 1,000 bytes that Debian's cron takes.
	longestCommand = 700
)

var (
	bourneShells = []string{"sh", "ash", "dash", "bash", "ksh", "mksh", "zsh"}
	pings        = regexp.MustCompile(`/ping/[0-9a-f-]{36}`)
	// escapesTrap finds what would keep a shell from running its EXIT trap.
	escapesTrap = regexp.MustCompile(`\b(exec|trap)\b`)
)

// Monitors returns a monitor for each entry that can be given pings, and has none yet. Only a job's Line and Task are set.
func (t *Table) Monitors(grace time.Duration) (monitors []Job, warnings []Warning) {
	for _, warning := range t.Warnings {
		warnings = append(warnings, Warning{warning.Line, strings.Replace(warning.Text, "the line is left out", "it gets no monitor", 1)})
	}
	jobs, _ := t.Jobs(Machine{}) // Their warnings are about running the jobs.
	for i, entry := range t.Entries {
		if reason := entry.unmonitorable(); reason != "" {
			warnings = append(warnings, Warning{entry.Line, reason + ", so it gets no monitor"})
			continue
		}
		task := jobs[i].Task
		monitors = append(monitors, Job{Line: entry.Line, Task: &pb.Task{
			Name: task.Name, EditorMode: task.EditorMode, EditorPayload: task.EditorPayload, Timezone: task.Timezone, Dialect: task.Dialect,
			Monitor: &pb.Monitor{GraceSeconds: int32(grace.Seconds()) + task.GetJitterSeconds()},
		}})
	}
	return monitors, byLine(warnings)
}

// Pings reports whether the job calls a monitor's ping URL.
func (e Entry) Pings() bool { return pings.MatchString(e.Command) }

func (e Entry) unmonitorable() string {
	switch shell := path.Base(cmp.Or(e.Env["SHELL"], "sh")); {
	case e.Pings():
		return "the job pings already"
	case !slices.Contains(bourneShells, shell):
		return fmt.Sprintf("the pings are written for sh, and the job's shell is %.40s", shell)
	case e.Random:
		return "cron picks the job's time at random"
	case e.Backwards != "":
		return "cron does not run the job in all of its schedule"
	case len(e.Command) > longestCommand:
		return fmt.Sprintf("the command has over %d bytes, which leaves no room for pings", longestCommand)
	}
	return ""
}

// WithPings returns the text that the table was read from, with the job of each line in urls reporting its start and its exit status.
// The text must be UTF-8. The job keeps its input, output and status, and runs even if the pings fail.
func (t *Table) WithPings(text string, urls map[int]string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for _, entry := range t.Entries {
		written := entry.Written
		for jobOption.MatchString(written) {
			written = jobOption.ReplaceAllString(written, "")
		}
		url, line := urls[entry.Line], lines[entry.Line-1]
		if at := strings.LastIndex(line, written); url != "" && at >= 0 {
			lines[entry.Line-1] = line[:at] + withPings(written, strings.ReplaceAll(url, "%", `\%`))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func withPings(written, url string) string {
	end := 0
	for ; end < len(written) && written[end] != '%'; end++ {
		if written[end] == '\\' && end+1 < len(written) {
			end++
		}
	}
	command, stdin := written[:end], written[end:]
	if escapesTrap.MatchString(command) {
		command = "(eval '" + strings.ReplaceAll(command, "'", `'"'"'`) + "')"
	}
	return fmt.Sprintf(`trap '%s --retry 3 "%s/$?"' EXIT; %[1]s "%[2]s/start"; %s%s`, curl, url, command, stdin)
}

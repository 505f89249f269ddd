// Package crontab reads user and system crontabs as Debian's cron and cronie do.
package crontab

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// The most that Parse reads.
const (
	MaxLines     = 100_000
	MaxLineBytes = 100_000
	MaxVariables = 200
	MaxBytes     = 8 << 20
)

// Options say what a crontab itself does not.
type Options struct {
	// System is for /etc/crontab and /etc/cron.d, whose lines name a user before the command.
	System bool
	// Timezone is the machine's, for lines under no CRON_TZ. Empty is UTC.
	Timezone string
}

// A Table is a crontab.
type Table struct {
	Entries []Entry
	// Skipped are the jobs that have no schedule, or none that can be read.
	Skipped []Skipped
	// Warnings are in the order of their lines, and include one for each that is skipped.
	Warnings []Warning
	// Format names what the file looks like, if that is something other than a crontab.
	Format string
}

// An Entry is one job.
type Entry struct {
	Line int
	// Schedule is in the vixie dialect, and parses without Lenient wherever it can fire.
	Schedule, Timezone string
	// User is empty in a user's crontab.
	User string
	// Written is the line after its schedule and user. Command and Stdin are the two parts into which cron splits that.
	Command, Stdin string
	Written        string
	// Options are the letters of the options before the command: n mails only failures, q logs nothing, and s runs one at a time.
	Options string
	// Random is set if cron picks a time anew whenever it loads the line. Schedule has one such pick.
	Random bool
	// Backwards is a range such as 22-2, which Schedule reads as wrapping round, and cron as empty.
	Backwards string
	// Env holds the variables that are set above the line. Entries may share it.
	Env map[string]string
}

// A Skipped is a line that cannot be an Entry, with as much of one as could be read.
type Skipped struct {
	Entry
	Reason string
}

// A Warning is about one line.
type Warning struct {
	Line int
	Text string
}

func (w Warning) String() string { return fmt.Sprintf("line %d: %s", w.Line, w.Text) }

// blanks separate fields. A line that was copied from a web page may have no-break spaces.
const blanks = " \t\u00a0"

var assignment = regexp.MustCompile(`^("[^"=]+"|'[^'=]+'|[^\s=]+)\s*=\s*(.*)$`)

// Parse reads a crontab. A bad line is a warning; an error means that the file as a whole cannot be read.
func Parse(r io.Reader, opts Options) (*Table, error) {
	if _, err := schedule.LoadZone(opts.Timezone); err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: r, N: MaxBytes + 1}
	lines := bufio.NewScanner(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Buffer(nil, MaxLineBytes)
	table, env, n := &Table{}, map[string]string{}, 0
	for lines.Scan() {
		if n++; n > MaxLines {
			return nil, fmt.Errorf("a crontab must have at most %d lines", MaxLines)
		}
		line := strings.TrimLeft(lines.Text(), blanks)
		var set []string
		if !strings.HasPrefix(line, "#") || strings.HasPrefix(line, "#!") {
			set = assignment.FindStringSubmatch(line)
			if len(table.Entries) == 0 && table.Format == "" {
				table.Format = formatOf(line)
			}
		}
		switch {
		case strings.ContainsRune(line, 0):
			return nil, fmt.Errorf("line %d holds a NUL, so this is not a crontab", n)
		case strings.Contains(strings.TrimSpace(line), "\r"):
			return nil, fmt.Errorf("line %d holds a carriage return: save the file with Unix or Windows line ends", n)
		case strings.TrimSpace(line) == "" || line[0] == '#':
		case set != nil:
			name, value := unquote(set[1]), unquote(strings.TrimRight(set[2], " \t"))
			env = maps.Clone(env)
			if env[name] = value; len(env) > MaxVariables {
				return nil, fmt.Errorf("line %d: a crontab must set at most %d variables", n, MaxVariables)
			}
			table.warnOfVariable(n, name, value)
		default:
			table.add(Entry{Line: n, Timezone: cmp.Or(env["CRON_TZ"], opts.Timezone, "UTC"), Env: env}, line, opts.System)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than %d bytes", n+1, MaxLineBytes)
	case err != nil:
		return nil, err
	case limited.N == 0:
		return nil, fmt.Errorf("a crontab must be at most %d bytes", MaxBytes)
	}
	return table, nil
}

// unquote takes off one pair of matching quotes. Cron expands nothing inside them, or outside.
func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
		return s[1 : len(s)-1]
	}
	return s
}

func (t *Table) warnOfVariable(line int, name, value string) {
	if name == "PATH" && strings.Contains(value, "$") {
		t.Warnings = append(t.Warnings, Warning{line, "cron does not expand variables, so PATH holds the $ as it stands"})
	}
	if strings.ContainsRune(value, utf8.RuneError) {
		t.Warnings = append(t.Warnings, Warning{line, "the value is not UTF-8, so some of its characters are lost"})
	}
	if name == "CRON_TZ" && value != "" {
		t.Warnings = append(t.Warnings, Warning{line, "CRON_TZ is honoured, as in cronie; Debian's and Ubuntu's cron ignore it, and run the lines below in the machine's zone"})
	}
}

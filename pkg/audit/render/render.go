// Package render writes an audit's report for a terminal, a browser, a
// spreadsheet or a program. In each, what came from a log stays text.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

// A View is a report with what else is known of it.
type View struct {
	*audit.Report
	// Names are shown in place of the task IDs that have one.
	Names map[string]string
	// Calendar stands in for [audit.Report.Days] where the tasks have no days of their own.
	Calendar []audit.Day
}

func (v View) name(id string) string { return cmp.Or(v.Names[id], id) }

func (v View) verdict() string {
	findings, problems := v.Summary.Findings(), len(v.Problems)
	switch {
	case findings > 0:
		troubled := 0
		for _, task := range v.Tasks {
			if task.Summary.Findings() > 0 {
				troubled++
			}
		}
		verdict := fmt.Sprintf("%s in %s of %s.", count(findings, "finding"), grouped(troubled), count(len(v.Tasks), "task"))
		return strings.Join(append([]string{verdict}, v.doubts()...), " ")
	case problems > 0:
		return fmt.Sprintf("No findings, but %s with the input.", count(problems, "problem"))
	case v.Summary.Slots == 0:
		return "Nothing was due in this window."
	case len(v.BlindSpots) > 0:
		return fmt.Sprintf("No findings, but %s.", count(len(v.BlindSpots), "blind spot"))
	case v.Summary.Excused > 0:
		return "Every slot ran, or a record says why it did not."
	}
	return "Everything that was due ran, once and on time."
}

func (v View) scope() string {
	s := v.Summary
	parts := []string{count(len(v.Tasks), "task"), count(s.Slots, "slot"), count(s.Records, "record")}
	for _, extra := range []struct {
		n    int
		what string
	}{{s.Excused, "excused"}, {s.Undecided, "too near an end of the log to tell"}, {s.DSTGaps, "skipped by a clock change"}} {
		if extra.n > 0 {
			parts = append(parts, grouped(extra.n)+" "+extra.what)
		}
	}
	return strings.Join(parts, ", ")
}

// kinds leaves out failures where there are none, because most logs would not show them.
func (v View) kinds() []audit.Kind {
	return slices.DeleteFunc(audit.Kinds(), func(kind audit.Kind) bool { return kind == audit.Failed && v.Summary.Failed == 0 })
}

// doubts returns each doubt of the findings once.
func (v View) doubts() (doubts []string) {
	for _, f := range v.Findings {
		if f.Doubt != "" && !slices.Contains(doubts, f.Doubt) {
			doubts = append(doubts, f.Doubt)
		}
	}
	return doubts
}

func (v View) window() string { return moment(v.From) + " to " + moment(v.To) + " UTC" }

// worstFirst returns the tasks with the most findings first, and then those that are not verified.
func (v View) worstFirst() []audit.TaskResult {
	statuses := []string{audit.TaskHasFindings, audit.TaskSkipped, audit.TaskBlind, audit.TaskVerified, audit.TaskNoSlots}
	return slices.SortedStableFunc(slices.Values(v.Tasks), func(a, b audit.TaskResult) int {
		return cmp.Or(cmp.Compare(b.Summary.Findings(), a.Summary.Findings()), cmp.Compare(slices.Index(statuses, a.Status), slices.Index(statuses, b.Status)))
	})
}

// An entry is a finding, or the missed slots in a row that start with it.
type entry struct {
	*audit.Finding
	slots int
	last  time.Time
}

func entries(findings []audit.Finding) (all []entry) {
	outage := -1
	for i := range findings {
		f := &findings[i]
		if f.Kind == audit.Missed && f.Continues && outage >= 0 && all[outage].TaskID == f.TaskID {
			all[outage].slots++
			all[outage].last = f.ScheduledFor
			continue
		}
		if f.Kind == audit.Missed {
			outage = len(all)
		}
		all = append(all, entry{f, 1, f.ScheduledFor})
	}
	return all
}

func (e entry) at() time.Time {
	if e.ScheduledFor.IsZero() {
		return e.StartedAt
	}
	return e.ScheduledFor
}

// detail says what was found, with its evidence.
func (e entry) detail() string {
	text := moment(e.at())
	switch e.Kind {
	case audit.Missed:
		if e.slots > 1 {
			text += fmt.Sprintf(" to %s, %s in a row", moment(e.last), count(e.slots, "slot"))
		}
	case audit.Duplicate:
		text += ", ran again at " + e.start()
	case audit.Drift:
		text += ", started " + offset(e.OffsetSeconds, "late", "early")
	case audit.Ghost:
		text += ", on no slot"
	case audit.Overlap:
		other := "an earlier run"
		if e.StillRunning != nil && e.StillRunning.File == e.File {
			other = fmt.Sprint("the run on line ", e.StillRunning.Line)
		} else if e.StillRunning != nil {
			other = e.StillRunning.Place()
		}
		text += fmt.Sprintf(", started at %s with %s still going", e.start(), other)
	case audit.Failed:
		text += fmt.Sprint(", exited with status ", e.ExitCode)
	case audit.Shift:
		if text = "the log is " + offset(e.OffsetSeconds, "ahead", "behind"); e.WallClock {
			text += ": local time written as UTC"
		}
	}
	if e.Doubt != "" {
		text += ", if the guess is right"
	}
	if e.File != "" {
		text += " (" + e.Place() + ")"
	}
	return text
}

func (e entry) start() string {
	return strings.TrimPrefix(moment(e.StartedAt), e.ScheduledFor.UTC().Format(time.DateOnly)+" ")
}

func skipDetail(s audit.Skip) string {
	if s.Reason == audit.ClockChange {
		return fmt.Sprintf("%s: the clocks went forward past %s", moment(s.From), count(s.Slots, "slot"))
	}
	if s.Slots == 1 {
		return moment(s.From) + ": " + s.Reason
	}
	return fmt.Sprintf("%s to %s, %s in a row: %s", moment(s.From), moment(s.To), count(s.Slots, "slot"), s.Reason)
}

// problems returns a line for each problem of a kind.
func (v View) problems(kind string) (lines []string) {
	for _, p := range v.Problems {
		if p.Kind == kind {
			parts := []string{p.Place(), fmt.Sprintf("%.80s", v.name(p.TaskID)), p.Detail}
			lines = append(lines, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
		}
	}
	return lines
}

// problemKinds are in the order in which a report lists them.
var problemKinds = []struct{ kind, heading string }{
	{audit.UnreadableTask, "Tasks that cannot be read"}, {audit.UnknownTask, "Unknown tasks"}, {audit.BadRow, "Bad rows"},
}

func moment(t time.Time) string { return t.UTC().Format(time.DateTime) }

func offset(seconds int, after, before string) string {
	if seconds < 0 {
		seconds, after = -seconds, before
	}
	text := (time.Duration(seconds) * time.Second).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text) + " " + after
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func steers(r rune) bool {
	return r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// plain spells out, as Go does, what could steer a terminal, start a line or reorder the text around it.
func plain(s string) string {
	var out strings.Builder
	for _, r := range s {
		if steers(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

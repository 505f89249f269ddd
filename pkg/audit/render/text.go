package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

const (
	shownOfEach = 20
	shownTasks  = 10
	nameWidth   = 44
)

type screen struct{ strings.Builder }

// Text writes the report for a terminal.
func Text(w io.Writer, v View) error {
	var s screen
	counts := make([]string, 0, len(audit.Kinds()))
	for _, kind := range v.kinds() {
		counts = append(counts, grouped(v.Summary.Of(kind))+" "+string(kind))
	}
	fmt.Fprintf(&s, "%s\n\n", v.verdict())
	s.rows([][2]string{{"Window", v.window()}, {"Checked", v.scope()}, {"Found", strings.Join(counts, ", ")}})

	var worst [][2]string
	for _, task := range v.worstFirst() {
		if task.Summary.Findings() > 0 {
			worst = append(worst, [2]string{v.name(task.TaskID), tally(task.Summary) + " in " + count(task.Summary.Slots, "slot")})
		}
	}
	s.section("Worst tasks", worst, shownTasks)
	all := entries(v.Findings)
	for _, kind := range audit.Kinds() {
		s.findings(v, kind, all)
	}
	for _, of := range problemKinds {
		lines := v.problems(of.kind)
		s.section(fmt.Sprintf("%s (%s)", of.heading, grouped(len(lines))), unlabelled(lines), shownOfEach)
	}
	var skipped [][2]string
	for _, skip := range v.Skipped {
		skipped = append(skipped, [2]string{v.name(skip.TaskID), skipDetail(skip)})
	}
	s.section("Skipped", skipped, shownOfEach)
	s.blindSpots(v)
	s.section("Assumed", unlabelled(v.Assumptions), len(v.Assumptions))
	_, err := io.WriteString(w, s.String())
	return err
}

func unlabelled(lines []string) (rows [][2]string) {
	for _, line := range lines {
		rows = append(rows, [2]string{"", line})
	}
	return rows
}

func tally(s audit.Summary) string {
	var parts []string
	for _, kind := range audit.Kinds() {
		if n := s.Of(kind); n > 0 {
			parts = append(parts, grouped(n)+" "+string(kind))
		}
	}
	return strings.Join(parts, ", ")
}

// findings shows the earliest of a kind, whichever their tasks, so that one outage of many stands together.
func (s *screen) findings(v View, kind audit.Kind, all []entry) {
	var ofKind []entry
	for _, e := range all {
		if e.Kind == kind {
			ofKind = append(ofKind, e)
		}
	}
	slices.SortStableFunc(ofKind, func(a, b entry) int { return a.at().Compare(b.at()) })
	var rows [][2]string
	left := v.Summary.Of(kind)
	for _, e := range ofKind[:min(len(ofKind), shownOfEach)] {
		rows, left = append(rows, [2]string{v.name(e.TaskID), e.detail()}), left-e.slots
	}
	s.section(fmt.Sprintf("%s%s (%s)", strings.ToUpper(string(kind[:1])), kind[1:], grouped(v.Summary.Of(kind))), rows, shownOfEach)
	if len(rows) > 0 {
		s.more(left)
	}
}

func (s *screen) blindSpots(v View) {
	byReason, reasons := map[string][]string{}, []string(nil)
	for _, spot := range v.BlindSpots {
		if byReason[spot.Reason] == nil {
			reasons = append(reasons, spot.Reason)
		}
		byReason[spot.Reason] = append(byReason[spot.Reason], clip(v.name(spot.TaskID)))
	}
	var rows [][2]string
	for _, reason := range reasons {
		names := byReason[reason]
		list := strings.Join(names[:min(len(names), shownTasks)], ", ")
		if len(names) > shownTasks {
			list += " and " + grouped(len(names)-shownTasks) + " more"
		}
		rows = append(rows, [2]string{"", reason + ":"}, [2]string{"", "  " + list})
	}
	s.section(fmt.Sprintf("Blind spots (%s)", grouped(len(v.BlindSpots))), rows, 2*shownOfEach)
}

func (s *screen) section(heading string, rows [][2]string, limit int) {
	if len(rows) > 0 {
		fmt.Fprintf(s, "\n%s\n", heading)
		s.rows(rows[:min(len(rows), limit)])
		s.more(len(rows) - limit)
	}
}

func (s *screen) more(n int) {
	if n > 0 {
		fmt.Fprintf(s, "  and %s more\n", grouped(n))
	}
}

func (s *screen) rows(rows [][2]string) {
	width := 0
	for _, row := range rows {
		width = max(width, uniseg.StringWidth(clip(row[0])))
	}
	for _, row := range rows {
		label := clip(row[0])
		fmt.Fprintf(s, "  %s%s%s\n", label, strings.Repeat(" ", width+min(2*width, 2)-uniseg.StringWidth(label)), plain(row[1]))
	}
}

// clip drops the middle of a long name, because commands tend to differ at their ends.
func clip(name string) string {
	if name = plain(name); uniseg.StringWidth(name) <= nameWidth {
		return name
	}
	var head, tail int
	total, used := uniseg.StringWidth(name), 0
	for characters := uniseg.NewGraphemes(name); characters.Next(); {
		from, to := characters.Positions()
		if total-used < nameWidth/2 {
			tail = cmp.Or(tail, from)
		}
		if used += characters.Width(); used <= nameWidth/2 {
			head = to
		}
	}
	return name[:head] + "…" + name[cmp.Or(tail, len(name)):]
}

package render

import (
	"bufio"
	_ "embed" // The page.
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

const (
	// A browser lays out only the groups that are open, which keeps thousands of tasks quick.
	tasksInGroup  = 100
	shownProblems = 200
)

//go:embed report.html
var pageSource string

type page struct {
	Verdict, Window, Scope, From, To string
	Clean                            bool
	Counts                           []kindCount
	Months                           []month
	MonthsLeftOut                    int
	Groups                           []taskGroup
	Lists                            []list
}

type kindCount struct {
	Kind  audit.Kind
	Count string
}

type list struct {
	Heading string
	Lines   []string
	More    int
}

type taskGroup struct {
	Label string
	Rows  []taskRow
}

type taskRow struct {
	Name, Tally, Slots, Blind string
	Timeline                  []mark
	Findings                  [][2]string
	More                      int
}

// HTML writes the report as one page that needs no script and no other file.
func HTML(w io.Writer, v View) error {
	layout, err := template.New("report").Parse(pageSource)
	if err != nil {
		return err
	}
	p := page{Verdict: v.verdict(), Window: v.window(), Scope: v.scope(), From: moment(v.From), To: moment(v.To), Groups: v.groups()}
	p.Clean = v.Summary.Findings() == 0 && len(v.Problems) == 0
	p.Months, p.MonthsLeftOut = v.months()
	for _, kind := range v.kinds() {
		p.Counts = append(p.Counts, kindCount{kind, grouped(v.Summary.Of(kind))})
	}
	addList := func(heading string, lines []string) {
		if len(lines) > 0 {
			shown := slices.Clone(lines[:min(len(lines), shownProblems)])
			for i, line := range shown {
				shown[i] = plain(line)
			}
			p.Lists = append(p.Lists, list{fmt.Sprintf("%s (%s)", heading, grouped(len(lines))), shown, len(lines) - len(shown)})
		}
	}
	for _, of := range problemKinds {
		addList(of.heading, v.problems(of.kind))
	}
	var skipped []string
	for _, skip := range v.Skipped {
		skipped = append(skipped, v.name(skip.TaskID)+": "+skipDetail(skip))
	}
	addList("Skipped", skipped)
	addList("Assumed", v.Assumptions)
	out := bufio.NewWriter(w)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func (v View) groups() (groups []taskGroup) {
	found, blind := map[string][]entry{}, map[string]string{}
	for _, e := range entries(v.Findings) {
		found[e.TaskID] = append(found[e.TaskID], e)
	}
	for _, spot := range v.BlindSpots {
		blind[spot.TaskID] = plain(spot.Reason)
	}
	for tasks := range slices.Chunk(v.worstFirst(), tasksInGroup) {
		var group taskGroup
		findings := 0
		for _, task := range tasks {
			own := found[task.TaskID]
			row := taskRow{
				Name: plain(v.name(task.TaskID)), Tally: tally(task.Summary), Slots: count(task.Summary.Slots, "slot"),
				Blind: blind[task.TaskID], Timeline: v.timeline(task, own), More: task.Summary.Findings(),
			}
			if row.Tally == "" {
				row.Tally = strings.ReplaceAll(task.Status, "_", " ")
			}
			for _, e := range own[:min(len(own), shownOfEach)] {
				row.Findings, row.More = append(row.Findings, [2]string{string(e.Kind), plain(e.detail())}), row.More-e.slots
			}
			group.Rows, findings = append(group.Rows, row), findings+task.Summary.Findings()
		}
		first := len(groups)*tasksInGroup + 1
		group.Label = fmt.Sprintf("Tasks %s to %s: %s", grouped(first), grouped(first+len(tasks)-1), count(findings, "finding"))
		groups = append(groups, group)
	}
	return groups
}

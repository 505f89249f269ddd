package render_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
	"github.com/belfry-scheduler/belfry/pkg/audit/render"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// outage is a day on which each hourly task ran at noon only.
func outage(t *testing.T, ids ...string) render.View {
	t.Helper()
	hourly, err := schedule.Parse(schedule.Spec{Expression: "@hourly"})
	if err != nil {
		t.Fatal(err)
	}
	from, log, tasks := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), &audit.Log{}, []audit.Task(nil)
	for _, id := range ids {
		tasks = append(tasks, audit.Task{ID: id, Timetable: hourly})
		log.Add(id, audit.Record{StartedAt: from.Add(12 * time.Hour)})
	}
	report, err := audit.Run(t.Context(), tasks, log, audit.Options{From: from, To: from.AddDate(0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	return render.View{Report: report}
}

func written(t *testing.T, format func(io.Writer, render.View) error, v render.View, wants ...string) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, v); err != nil {
		t.Fatal(err)
	}
	for _, want := range wants {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%.3000s", want, &out)
		}
	}
	return out.String()
}

func TestOutagesAreRanges(t *testing.T) {
	t.Parallel()
	v := outage(t, "a")
	v.Names = map[string]string{"a": "Backup"}
	written(t, render.Text, v, "23 findings in 1 of 1 task.", "Backup  2026-03-02 00:00:00 to 2026-03-02 11:00:00, 12 slots in a row", "11 slots in a row", "Blind spots (1)")
	written(t, render.HTML, v, `class="missed" d="M0 1H92M108 1H192"`, `class="h4" title="Mon 2026-03-02: 24 slots, 23 findings"`)
	written(t, render.CSV, v, "missed,a,2026-03-02T23:00:00Z", "blind_spot,a,")
}

func TestManyTasksStayReadable(t *testing.T) {
	t.Parallel()
	ids := make([]string, 2000)
	for i := range ids {
		ids[i] = fmt.Sprint("job-", i)
	}
	v := outage(t, ids...)
	if text := written(t, render.Text, v, "Missed (46,000)", "and 45,760 more"); strings.Count(text, "\n") > 60 {
		t.Errorf("the report is too long:\n%s", text)
	}
	if page := written(t, render.HTML, v, "Tasks 1,901 to 2,000"); strings.Count(page, "<svg") != len(ids) || strings.Count(page, " open>") != 1 {
		t.Error("want a timeline for each task, and one group open")
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	const id = "=1;@2<script>\x1b[2J\u202e\u009b"
	v := outage(t, id)
	for _, out := range []string{
		written(t, render.Text, v, `\x1b[2J\u202e`), written(t, render.CSV, v, ",'=1;'@2"), written(t, render.HTML, v, "&lt;script&gt;"), written(t, render.JSON, v),
	} {
		if strings.ContainsAny(out, "\x1b\u202e\u009b") {
			t.Errorf("a control character in %q", out)
		}
	}
	var back audit.Report
	if err := json.Unmarshal([]byte(written(t, render.JSON, v)), &back); err != nil || back.Findings[0].TaskID != id {
		t.Errorf("the JSON does not read back: %v", err)
	}
}

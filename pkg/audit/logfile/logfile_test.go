package logfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

const (
	hourly = "task_id,cron\na,0 * * * *\n"
	twoRun = "task_id,started_at,duration_seconds\na,2026-03-02T09:00:00Z,3700\na,2026-03-02T10:00:00Z,5\n"
)

func read(t testing.TB, opts Options, tasks string, runs ...string) (*Input, error) {
	t.Helper()
	opts.Now = time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	var files []File
	for i, content := range runs {
		files = append(files, File{fmt.Sprint("r", i), strings.NewReader(content)})
	}
	return Read(t.Context(), []File{{"tasks", strings.NewReader(tasks)}}, files, opts)
}

// outcome is the window's start, the number of records, and each finding and problem with its place.
func outcome(t *testing.T, opts Options, tasks string, runs ...string) string {
	t.Helper()
	input, err := read(t, opts, tasks, runs...)
	if err != nil {
		return err.Error()
	}
	report, err := audit.Run(t.Context(), input.Tasks, input.Log, audit.Options{})
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	fmt.Fprint(&text, report.From.Format("2006-01-02T15:04"), " ", report.Summary.Records)
	for _, f := range report.Findings {
		fmt.Fprint(&text, " ", f.Kind, "@", f.Place())
	}
	for _, p := range report.Problems {
		fmt.Fprint(&text, " ", p.Kind, "@", p.Place())
	}
	return text.String()
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestTables(t *testing.T) {
	t.Parallel()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoRun)
	const one, two = `{"taskId":"a","startedAt":1772442000,"duration":3700}`, `{"task_id":"a","started_at":"2026-03-02 10:00:00","finished_at":null}`
	for _, c := range []struct{ name, runs, want string }{
		{"csv", twoRun, "2 overlap@r0:3"},
		{"a row of totals", twoRun + "Total,,3705\n", "2 overlap@r0:3"},
		{"gzip", gzipped(twoRun), "2 overlap@r0:3"},
		{"utf-16", utf16, "2 overlap@r0:3"},
		{"spreadsheet", "\ufeffRuns\r\n\r\nStarted At;Job;Duration\r\n2026-03-02 10:00;a;5\r\n;;\r\n2026-03-02 9:00; a ;3700,5\r\n", "2 overlap@r0:4"},
		{"finished_at", "task_id\tstarted_at\tfinished_at\na\t1772442000000\t2026-03-02T10:01:00Z\na\t1772445600000\tNULL\n", "2 overlap@r0:3"},
		{"joined files", twoRun + twoRun, "4 duplicate@r0:5 overlap@r0:3 duplicate@r0:6"},
		{"bad rows", twoRun + "a,soon,1\n,2026-03-02T09:00:00Z,1\na,b\"c\na,2026-03-02T09:00:00Z,1,2\n", "2 overlap@r0:3 bad_row@r0:4 bad_row@r0:5 bad_row@r0:6 bad_row@r0:7"},
		{"a bad length keeps its run", strings.Replace(twoRun, "3700", "long", 1), "2 bad_row@r0:2"},
		{"json lines", "{broken\n" + one + "\n\n" + two + "\n7\n", "2 overlap@r0:4 bad_row@r0:1 bad_row@r0:5"},
		{"json list", "[\n" + one + ",\n{},\n" + two + "\n]", "2 overlap@r0:4 bad_row@r0:3"},
		{"wrapped json", `{"tags":["x"],"data":{"items":[` + one + ",\n" + two + `]},"next":null}`, "2 overlap@r0:2"},
		{"indented objects", strings.ReplaceAll(one+"\n"+two, "{", "{\n"), "2 overlap@r0:3"},
	} {
		want := "2026-03-02T09:00 " + c.want
		if got := outcome(t, Options{}, hourly, c.runs); got != want {
			t.Errorf("%s: got %q, want %q", c.name, got, want)
		}
	}
}

func TestCron(t *testing.T) {
	t.Parallel()
	const (
		tab  = "0 * * * * job\n"
		job  = "CRON[7]: (root) CMD (job)\n"
		nine = "Mar  2 09:00:01 web "
	)
	berlin := Options{Timezone: "Europe/Berlin"}
	for _, c := range []struct {
		name, tasks string
		opts        Options
		runs        []string
		want        string
	}{
		{"classic", tab, berlin, []string{"-- Boot 1 --\n" + nine + job + nine + "sudo[1]: (root) CMD (job)\n"}, "2026-03-02T08:00 1"},
		{"rfc 3339", tab, Options{}, []string{"2026-03-02T09:00:01.123456+01:00 web " + job}, "2026-03-02T08:00 1"},
		{"short-iso", tab, Options{}, []string{"2026-03-02T09:00:01+0100 web " + job}, "2026-03-02T08:00 1"},
		{"journal", tab, Options{}, []string{`{"__REALTIME_TIMESTAMP":"1772442001000000","SYSLOG_IDENTIFIER":"CROND","MESSAGE":"(root) CMD (job)"}` + "\n" +
			`{"__REALTIME_TIMESTAMP":"1772442001000000","MESSAGE":[1,2]}`}, "2026-03-02T09:00 1"},
		{"new year", tab, Options{}, []string{"Jan  1 00:00:01 web " + job, "Dec 31 23:00:01 web " + job}, "2026-12-31T23:00 2"},
		{"a given year", tab, Options{Year: 2020}, []string{"Dec 31 23:00:01 web " + job + "Jan  1 00:00:01 web " + job}, "2020-12-31T23:00 2"},
		{"the window's year", tab, Options{Before: time.Date(2024, 4, 1, 0, 0, 0, 0, time.UTC)}, []string{nine + job}, "2024-03-02T09:00 1"},
		{"a repeated hour", tab, berlin, []string{"Oct 25 01:00:01 web " + job + strings.Repeat("Oct 25 02:00:01 web "+job, 2) + "Oct 25 03:00:01 web " + job}, "2026-10-24T23:00 4"},
		{"percent signs", "0 9 * * * date +\\%F\té %input\n", Options{}, []string{nine + "CRON[7]: (root) CMD (date +%F^I\\303\\251 )\n"}, "2026-03-02T09:00 1"},
		{"a system crontab", "0 9 * * * www job\n", Options{}, []string{nine + "CRON[7]: (www) CMD ([8] job)\n" + nine + job}, "2026-03-02T09:00 2 unknown_task@r0:2"},
		{"one user", tab, Options{User: "root"}, []string{nine + "CRON[7]: (www) CMD (job)\n" + nine + job}, "2026-03-02T09:00 1"},
		{"one command on two lines", "0 9 * * * job\n30 9 * * * job\n@reboot up\n", Options{},
			[]string{nine + job + "Mar  2 09:30:01 web " + job + nine + "CRON[9]: (root) CMD (up)\n"}, "2026-03-02T09:00 2"},
		{"lines that cannot be judged", tab + "61 * * * * bad\n-0 9 * * * quiet\n", Options{}, []string{nine + job + nine + "CRON[7]: (root) CMD (jo"},
			"2026-03-02T09:00 1 bad_row@r0:2 unreadable_task@tasks:2 unreadable_task@tasks:3"},
		{"each end finds its start", tab, Options{}, []string{nine + "CROND[11]: (root) CMD (job)\nMar  2 10:00:01 web CROND[21]: (root) CMD (job)\n" +
			"Mar  2 10:00:01 web CROND[20]: (root) CMDEND (job)\nMar  2 10:05:00 web CROND[10]: (root) CMDEND (job)\n"}, "2026-03-02T09:00 2 overlap@r0:2"},
		{"a lost end", tab, Options{}, []string{nine + "CROND[11]: (root) CMD (job)\nMar  2 10:00:01 web CROND[21]: (root) CMD (job)\n" +
			"Mar  2 10:05:00 web CROND[20]: (root) CMDEND (job)\n"}, "2026-03-02T09:00 2"},
	} {
		if got := outcome(t, c.opts, c.tasks, c.runs...); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	t.Parallel()
	zone, _ := time.LoadLocation("Europe/Berlin")
	c := clock{zone: zone}
	for _, text := range []string{
		"2026-03-13T14:00:00Z", "2026-03-13t14:00:00z", "2026-03-13 15:00:00", "2026-03-13T15:00", "2026-03-13 09:00:00-05", "2026-03-13 19:30:00 +0530",
		"2026-03-13 14:00:00 UTC", "2026-03-13 15:00:00 +0100 CET", "Fri Mar 13 15:00:00 CET 2026", "Fri, 13 Mar 2026 14:00:00 GMT", "March 13, 2026 3:00 PM",
		"13.03.2026 15:00", "3/13/2026 3:00:00 pm", "20260313150000", "20260313T140000Z", "1773410400", "1773410400.0", "1773410400000", "1773410400000000000",
	} {
		if got, err := c.parse("time", text); err != nil || got.Unix() != 1773410400 {
			t.Errorf("%s: got %v, %v", text, got.UTC(), err)
		}
	}
	for _, text := range []string{"", "2026-03-13", "46094.6", "2026-02-30 09:00:00", "2026-03-13 24:00:00", "2026-03-13 15:00 EST", "1970-01-01T00:00:00Z"} {
		if got, err := c.parse("time", text); err == nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestOptionsAndRefusals(t *testing.T) {
	t.Parallel()
	const unclear = "task_id,started_at\na,01/02/2026 09:00\n"
	for _, c := range []struct {
		opts       Options
		runs, want string
	}{
		{Options{}, unclear, `r0:2: started_at "01/02/2026 09:00" is ambiguous`},
		{Options{DateOrder: "dmy"}, unclear, "2026-02-01T09:00 1"},
		{Options{DateOrder: "mdy"}, unclear, "2026-01-02T09:00 1"},
		{Options{RunColumns: map[string]string{"task_id": "DAG", "started_at": "when"}}, "name,dag,when\nx,a,1772442000\n", "2026-03-02T09:00 1"},
		{Options{RunColumns: map[string]string{"finished_at": "done"}}, twoRun, "task_id and started_at and done"},
		{Options{RunColumns: map[string]string{"start": "x"}}, twoRun, "is not one of task_id"},
		{Options{}, "task_id,started_at,Started At\n", "two columns"},
		{Options{}, "task_id,started_at\na,never\n", "no row of the file can be read"},
		{Options{}, strings.ReplaceAll(twoRun, "\n", "\r"), "carriage return"},
		{Options{}, twoRun + strings.Repeat("\n", 2*headBytes) + "\"a\",never,1", fmt.Sprint("bad_row@r0:", 2*headBytes+4)},
		{Options{}, `{"errors":[],"items":[{"job":"a","status":{"startTime":"2026-03-02T09:00:00Z"}}]}`, "needs the keys task_id and started_at"},
		{Options{}, `{"errors":[],"notes":[{"a":1}],"items":[{"job":"a","start":1772442000}]}`, "2026-03-02T09:00 1"},
		{Options{}, "PK\x03\x04\x00", "is not text"},
		{Options{}, gzipped(twoRun)[:40], "cannot be read to its end"},
		{Options{}, "[\n{\"task_id\":", "cut short"},
		{Options{}, strings.Repeat(`{"a":`, 100), "nested"},
		{Options{}, twoRun + `"` + strings.Repeat("x\n", MaxRecordBytes), "r0:4: a line or record is longer"},
		{Options{}, "Mar  2 09:00:01 web CRON[1]: " + strings.Repeat("x", 2*MaxRecordBytes), "r0:1: a line or record is longer"},
		{Options{}, twoRun + strings.Repeat("a,b\n", MaxBadRows+1), "rows cannot be read"},
		{Options{MaxBytes: 1 << 20}, gzipped(twoRun + strings.Repeat(",,\n", 1<<20)), "more than 1048576 bytes"},
		{Options{MaxRecords: 1}, twoRun, "more than 1 records"},
	} {
		if got := outcome(t, c.opts, hourly, c.runs); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAssumptionsAreStated(t *testing.T) {
	t.Parallel()
	input, err := read(t, Options{Timezone: "Asia/Tokyo"}, `[{"name":"job","cron":"*/90 * * * *"}]`, "Mar  2 09:00:01 web CRON[7]: (root) CMD (job)\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"name" was read as task_id`, "no zone were read in Asia/Tokyo", "step larger", "read as 2026-03-02", "no offset were read in Asia/Tokyo"} {
		if all := strings.Join(input.Assumptions, "\n"); !strings.Contains(all, want) {
			t.Errorf("no %q in:\n%s", want, all)
		}
	}
}

func TestAHostThatCannotNarrowATableIsStated(t *testing.T) {
	t.Parallel()
	input, err := read(t, Options{Host: "web"}, hourly, twoRun)
	if err != nil || !strings.Contains(strings.Join(input.Assumptions, "\n"), "selects only among cron's lines") {
		t.Error(input, err)
	}
}

func TestEachWarningOfACrontabsLineIsStated(t *testing.T) {
	t.Parallel()
	input, err := read(t, Options{}, "*/90 22-2,5 * * * job\n", "Mar  2 05:00:01 web CRON[7]: (root) CMD (job)\n")
	if err != nil {
		t.Fatal(err)
	}
	if all := strings.Join(input.Assumptions, "\n"); !strings.Contains(all, "step is larger") || !strings.Contains(all, "runs backwards") {
		t.Error(all)
	}
}

func fuzzFiles(f *testing.F, tasks, runs string) {
	f.Add(tasks, runs)
	f.Fuzz(func(t *testing.T, tasks, runs string) {
		input, err := read(t, Options{Timezone: "Europe/Berlin", MaxBytes: 1 << 20}, tasks, runs)
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("an error that names nothing: %v", err)
			}
			return
		}
		if _, err := audit.Run(t.Context(), input.Tasks, input.Log, audit.Options{MaxSlots: 10_000}); err != nil && !errors.Is(err, audit.ErrRefused) {
			t.Fatal(err)
		}
	})
}

func FuzzCSV(f *testing.F) { fuzzFiles(f, hourly, twoRun) }

func FuzzJSON(f *testing.F) {
	fuzzFiles(f, `{"items":[{"id":"a","cron":"@daily"}]}`, `{"job":"a","start":1772442000}`+"\n"+`{"__REALTIME_TIMESTAMP":"1772442001000000","MESSAGE":"(u) CMD (a)"}`)
}

func FuzzCron(f *testing.F) {
	fuzzFiles(f, "0 2 * * * root a\n@daily root a\n", "Oct 25 02:00:01 h CROND[2]: (root) CMD (a)\n2026-10-25T02:00:09+01:00 h CROND[1]: (root) CMDEND (a)\n")
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"Fri, 13 Mar 2026 2:00:00.5 PM +01:00", "1773410400.5", "13/03/2026 09:00", "1:02:03"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := parseDuration(text); err == nil && (d < 0 || d > maxDuration) {
			t.Errorf("%q is %v long", text, d)
		}
		c := clock{zone: time.UTC}
		if s, err := c.parse("time", text); err == nil {
			if again, err := c.parse("time", s.UTC().Format(time.RFC3339Nano)); err != nil || !again.Equal(s.Time) {
				t.Errorf("%q is %v, and then %v, %v", text, s, again, err)
			}
		}
	})
}

func FuzzSupercronic(f *testing.F) {
	fuzzFiles(f, "0 9 * * * sync\n", `time="2027-01-05T09:00:00Z" level=info msg=starting iteration=4 job.command="sync" job.position=0`+"\n")
}

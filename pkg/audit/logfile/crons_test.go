package logfile

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
)

func TestEachCronsLog(t *testing.T) {
	t.Parallel()
	const table = "0 * * * * -n sync \"a b\"\n"
	for _, c := range []struct{ name, log, want string }{
		{"Alpine", `Jan  5 09:00:00 pi cron.info crond[7]: USER root pid  31 cmd sync "a b"`, "1"},
		{"OpenWrt", `Tue Jan  5 09:00:00 2027 cron.err crond[7]: USER root pid 31 cmd sync "a b"`, "1"},
		{"BusyBox in Docker", `2027-01-05T09:00:00.123456789Z crond: USER root pid 31 cmd sync "a b"`, "1"},
		{"supercronic", `time="2027-01-05T08:59:00Z" level=info msg="read crontab: /etc/crontab"
time="2027-01-05T09:00:00Z" level=info msg=starting iteration=4 job.command="sync \"a b\"" job.position=0
time="2027-01-05T09:00:01Z" level=info msg=starting channel=stdout iteration=4 job.command="sync \"a b\""
time="2027-01-05T09:00:02Z" level=error msg="error running command: exit status 2" iteration=4 job.command="sync \"a b\""`, "1 failed@r0:2"},
		{"supercronic's JSON", `{"level":"info","msg":"read crontab: x","time":"2027-01-05T08:59:00Z"}
{"iteration":0,"job.command":"sync \"a b\"","level":"info","msg":"starting","time":"2027-01-05T09:00:00Z"}`, "1"},
		{"Debian's failures", `Jan  5 09:00:01 h CRON[11]: (me) CMD (sync "a b")
Jan  5 09:00:01 h CRON[10]: (CRON) error (grandchild #11 failed with exit status 3)
Jan  5 09:30:00 h incrond[5]: (me) CMD (other)
Jan  5 10:00:01 h CRON[11]: (me) CMD (sync "a b")
Jan  5 11:00:01 h CRON[20]: (me) CMD ([21] sync "a b")
Jan  5 11:00:09 h CRON[20]: (CRON) error (grandchild #21 terminated by signal 9)`, "3 failed@r0:1 failed@r0:5"},
	} {
		if got := outcome(t, Options{}, table, c.log); got != "2027-01-05T09:00 "+c.want {
			t.Errorf("%s: %s", c.name, got)
		}
	}
	if _, err := read(t, Options{}, table, "Jan  5 09:00:01 h dcron[1]: FILE root began sync\n"); err == nil || !strings.Contains(err.Error(), "no run could be read") {
		t.Errorf("a log of no known cron: %v", err)
	}
}

func TestAFindingSaysWhenAnotherGuessFitsBetter(t *testing.T) {
	t.Parallel()
	const (
		mondays = "Jan  6 08:00:01 h CRON[1]: (me) CMD (report)\nJan 13 08:00:01 h CRON[2]: (me) CMD (report)\n"
		nightly = "task_id,cron,timezone\na,30 2 * * *,Europe/Berlin\n"
		spring  = "task_id,started_at\na,2026-03-28T01:30:00Z\na,2026-03-29T01:00:00Z\na,2026-03-30T00:30:00Z\n"
	)
	for _, c := range []struct {
		opts              Options
		tasks, runs, want string
	}{
		{Options{}, "0 8 * * mon report", mondays, "2025 fits"},
		{Options{Year: 2027}, "0 8 * * mon report", mondays, ""},
		{Options{}, nightly, spring, "vixie fits"},
		{Options{Dialect: "standard"}, nightly, spring, ""},
		{Options{}, nightly, strings.Replace(spring, "29T01:00", "29T12:00", 1), ""},
	} {
		input, err := read(t, c.opts, c.tasks, c.runs)
		if err != nil {
			t.Fatal(err)
		}
		report, err := audit.Run(t.Context(), input.Tasks, input.Log, audit.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if doubt := report.Findings[0].Doubt; !strings.Contains(doubt, c.want) || c.want == "" && doubt != "" {
			t.Errorf("%q with %+v: the doubt is %q", c.tasks, c.opts, doubt)
		}
	}
}

func TestNumbersWithThousandsSeparators(t *testing.T) {
	t.Parallel()
	r, _ := newReader(t.Context(), Options{})
	for cell, want := range map[string]float64{
		"3,700": 3700, "3,700.5": 3700.5, "3,700.125": 3700.125, "3.700,5": 3700.5, "3\u202f700": 3700, "3'700": 3700, "1.003.700": 1003700, "1,03,700": 103700, "3.750": 3.75,
	} {
		if got, err := parseDuration(r.ungrouped(cell)); got != time.Duration(want*float64(time.Second)) {
			t.Errorf("%q is %s, %v", cell, got, err)
		}
	}
	if got := outcome(t, Options{}, hourly, "task_id,started_at\na,\"1,772,442,000\"\n"); got != "2026-03-02T09:00 1" {
		t.Error(got)
	}
}

func TestAPointGroupsThousandsBesideDecimalCommas(t *testing.T) {
	t.Parallel()
	r, _ := newReader(t.Context(), Options{})
	r.decimalCommas = true
	var got []string
	for _, cell := range []string{"3.900", "1.200,5", "3.900", "0.125"} {
		got = append(got, r.ungrouped(cell))
	}
	if want := "3.900 1200.5 3900 0.125"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestHowAPointWasReadIsStatedOnceAndOnlyIfItWasAGuess(t *testing.T) {
	t.Parallel()
	for lengths, want := range map[[2]string]int{{"3.900", "5"}: 1, {"1,5", "3.900"}: 0, {"1.5", "0.125"}: 0} {
		input, err := read(t, Options{}, hourly, "task_id;started_at;duration_seconds\na;1772442000;"+lengths[0]+"\na;1772445600;"+lengths[1]+"\n")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(strings.Join(input.Assumptions, "\n"), "read as a decimal point"); got != want {
			t.Errorf("%q: got the note %d times, want %d, in %q", lengths, got, want, input.Assumptions)
		}
	}
}

func TestAnIDInAnotherCaseOrFormMeansItsOneTask(t *testing.T) {
	t.Parallel()
	const tasks = "task_id,cron\ncaf\u00e9,0 9 * * *\nab,0 1 * * *\nAB,0 1 * * *\n"
	if got := outcome(t, Options{}, tasks, "task_id,started_at\nCAFE\u0301,2026-03-02T09:00:00Z\nAb,2026-03-02T09:00:00Z\n"); got != "2026-03-02T09:00 2 unknown_task@r0:3" {
		t.Error(got)
	}
}

func TestTimesThatTheClocksSkippedAreListed(t *testing.T) {
	t.Parallel()
	input, err := read(t, Options{}, "task_id,cron,timezone\na,*/30 2 * * *,Europe/Berlin\n", "task_id,started_at\na,2026-03-28T01:30:00Z\na,2026-03-30T00:30:00Z\n")
	if err != nil {
		t.Fatal(err)
	}
	report, err := audit.Run(t.Context(), input.Tasks, input.Log, audit.Options{})
	change := time.Date(2026, 3, 29, 1, 0, 0, 0, time.UTC)
	if err != nil || len(report.Skipped) != 1 || report.Skipped[0] != (audit.Skip{TaskID: "a", From: change, To: change, Slots: 2, Reason: audit.ClockChange}) {
		t.Errorf("got %+v, %v", report, err)
	}
}

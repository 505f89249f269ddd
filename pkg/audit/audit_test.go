package audit_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// task returns one whose ID is "a".
func task(t testing.TB, expression, zone string) audit.Task {
	t.Helper()
	parsed, err := schedule.Parse(schedule.Spec{Expression: expression, Timezone: zone})
	if err != nil {
		t.Fatal(err)
	}
	return audit.Task{ID: "a", Timetable: parsed}
}

// at reads a time in UTC in 2026: "09:00" or "09:00:30" on 2 March, or "03-08T09:00".
func at(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	if !strings.Contains(text, "T") {
		text = "03-02T" + text
	}
	t, err := time.Parse("2006-01-02T15:04:05", ("2026-" + text + ":00")[:19])
	if err != nil {
		panic(err)
	}
	return t
}

func short(t time.Time) string {
	return strings.TrimPrefix(strings.TrimSuffix(t.Format("01-02T15:04:05"), ":00"), "03-02T")
}

// add reads records such as "09:00", "09:00+90m" with a length, and "09:07@09:00" with a slot.
func add(log *audit.Log, id, records string) *audit.Log {
	for i, text := range strings.Fields(records) {
		text, slot, _ := strings.Cut(text, "@")
		start, length, _ := strings.Cut(text, "+")
		duration, _ := time.ParseDuration(length)
		log.Add(id, audit.Record{StartedAt: at(start), Duration: duration, ScheduledFor: at(slot), Source: audit.Source{File: "runs", Line: i + 1}})
	}
	return log
}

func run(t testing.TB, log *audit.Log, opts audit.Options, tasks ...audit.Task) *audit.Report {
	t.Helper()
	report, err := audit.Run(t.Context(), tasks, log, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func found(report *audit.Report) string {
	var all []string
	for _, f := range report.Findings {
		switch {
		case f.WallClock:
			all = append(all, fmt.Sprint("wall ", f.OffsetSeconds))
		case f.Kind == audit.Shift:
			all = append(all, fmt.Sprint("shift ", f.OffsetSeconds))
		default:
			all = append(all, string(f.Kind)+" "+short(cmp.Or(f.ScheduledFor, f.StartedAt)))
		}
	}
	return strings.Join(all, ", ")
}

func TestRules(t *testing.T) {
	t.Parallel()
	const hourly, daily, berlin, york = "0 * * * *", "0 9 * * *", "Europe/Berlin", "America/New_York"
	for _, c := range []struct{ name, cron, zone, from, to, records, want string }{
		{"120 s is on time", hourly, "", "09:00", "11:00", "09:02 09:58", ""},
		{"121 s is drift", hourly, "", "09:00", "11:00", "09:02:01 09:57:59", "drift 09:00, drift 10:00"},
		{"each further record", hourly, "", "09:00", "10:00", "09:00 09:00 09:02", "duplicate 09:00, duplicate 09:00"},
		{"late beside on time", hourly, "", "09:00", "10:00", "09:00 09:10", "ghost 09:10"},
		{"the nearest drifts", hourly, "", "08:30", "10:00", "08:45 09:10 09:20", "ghost 08:45, drift 09:00, ghost 09:20"},
		{"0.45 of the gap", hourly, "", "09:00", "11:00", "09:27 10:27:01", "drift 09:00, missed 10:00, ghost 10:27:01"},
		{"an hour at most", daily, "", "00:00", "03-04T00:00", "10:00 03-03T10:00:01", "drift 09:00, missed 03-03T09:00, ghost 03-03T10:00:01"},
		{"each side has its gap", "0,10 9 * * *", "", "08:00", "12:00", "08:10 09:05", "drift 09:00, ghost 09:05, missed 09:10"},
		{"close slots narrow on time", "* * * * *", "", "09:00", "09:02", "09:00:27 09:01:28", "missed 09:01, ghost 09:01:28"},
		{"overlap", hourly, "", "09:00", "12:00", "09:00+121m 10:00+1m 11:00", "overlap 10:00, overlap 11:00"},
		{"touching is no overlap", hourly, "", "09:00", "11:00", "09:00+60m 10:00", ""},
		{"a copy overlaps", hourly, "", "09:00", "11:00", "09:00+1m 09:01+60m 10:00", "duplicate 09:00, overlap 10:00"},
		{"a ghost does not", hourly, "", "09:00", "11:00", "09:00 09:30+60m 10:00", "ghost 09:30"},
		{"overlap from before the window", hourly, "", "09:00", "10:00", "02:00+8h 09:00", "overlap 09:00"},
		{"a named slot, however late", hourly, "", "09:00", "11:00", "09:59@09:00 10:00@10:00", "drift 09:00"},
		{"a named slot that is none", hourly, "", "09:00", "10:00", "09:00@09:00 09:30@09:30", "ghost 09:30"},
		{"a leap day", "0 0 29 2 *", "", "01-01T00:00", "12-31T00:00", "", ""},
		{"a spring gap", "30 2 * * *", york, "03-07T00:00", "03-10T00:00", "03-07T07:30 03-09T06:30", ""},
		{"a repeated hour", "30 1 * * *", york, "11-01T00:00", "11-02T00:00", "11-01T05:30 11-01T06:30", "ghost 11-01T06:30"},

		{"from is in and to is out", hourly, "", "09:00", "10:00", "", "missed 09:00"},
		{"runs outside for slots inside", hourly, "", "09:00", "10:00:01", "08:59 10:01", ""},
		{"runs inside for slots outside", hourly, "", "09:00:01", "11:00", "09:01 10:00 10:59", ""},
		{"a log that starts late and ends early", hourly, "", "", "", "11:00:05 12:00:05 13:00:05", ""},
		{"a hole in it", hourly, "", "", "", "11:00:05 13:00:05", "missed 12:00"},
		{"drift at its ends", hourly, "", "", "", "11:10 12:00 13:00 13:50", "drift 11:00, drift 14:00"},
		{"only from", hourly, "", "10:00", "", "11:00 12:00", "missed 10:00"},
		{"only to", hourly, "", "", "13:30", "11:00 12:00", "missed 13:00"},

		{"a shift", daily, "", "00:00", "03-05T00:00", "17:00 03-03T17:00 03-04T17:00", "shift 28800"},
		{"a shift under the default window", daily, "", "", "", "03:30 03-03T03:30 03-05T03:30", "shift -19800, missed 03-04T09:00"},
		{"an odd shift", daily, "", "", "", "12:07:13 03-03T12:07:13 03-04T12:07:13", "shift 11233"},
		{"two are too few", daily, "", "00:00", "03-04T00:00", "17:00 03-03T17:00", "missed 09:00, ghost 17:00, missed 03-03T09:00, ghost 03-03T17:00"},
		{"half on time is no shift", daily, "", "", "03-07T12:00", "09:00 03-03T09:00 03-04T09:00 03-05T09:30 03-06T09:30 03-07T09:30",
			"drift 03-05T09:00, drift 03-06T09:00, drift 03-07T09:00"},
		{"wall time across spring", daily, berlin, "", "", "03-27T09:00 03-28T09:00 03-29T09:00 03-30T09:00", "wall 3600"},
		{"wall time across autumn", daily, york, "", "", "10-30T09:00 10-31T09:00 11-01T09:00 11-03T09:00", "wall -14400, missed 11-02T14:00"},
		{"wall time in the repeated hour", "30 2 * * *", berlin, "", "", "10-24T02:30 10-25T02:30 10-26T02:30", "wall 7200"},
		{"an odd shift across spring", daily, berlin, "", "", "03-27T10:11 03-28T10:11 03-29T09:11 03-30T09:11", "shift 7860"},
		{"a shift that only scheduled_for shows", hourly, "", "09:00", "12:00", "12:00@09:00 13:00@10:00 14:00@11:00", "shift 10800"},
		{"a shifted scheduled_for", daily, "", "", "", "12:00@12:00 03-03T12:00@03-03T12:00 03-04T12:00@03-04T12:00", "shift 10800"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			report := run(t, add(&audit.Log{}, "a", c.records), audit.Options{From: at(c.from), To: at(c.to)}, task(t, c.cron, c.zone))
			if got := found(report); got != c.want || report.Clean() != (c.want == "") {
				t.Errorf("found %q, want %q", got, c.want)
			}
		})
	}
}

func TestEndsOfALogOfSeveralTasks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, other, records, want string }{
		{"cut between two runs of one minute", "08:00 03-04T09:00:01", "09:00:05 03-03T09:00:05", ""},
		{"cut after an early run", "08:59:50 03-04T12:00", "03-03T08:59:30 03-04T08:59:30", ""},
		{"missed at the first moment", "09:00 03-04T12:00", "03-03T09:00 03-04T09:00", "missed 09:00"},
		{"stopped for good", "08:00 03-04T12:00", "09:00", "missed 03-03T09:00, missed 03-04T09:00"},
		{"ahead, and cut by logged time", "12:00 03-06T12:00", "17:00 03-03T17:00 03-04T17:00 03-05T17:00", "shift 28800"},
		{"behind, and cut by logged time", "05:00 03-05T05:00", "03-03T01:00 03-04T01:00 03-05T01:00", "shift -28800"},
		{"ahead, and cut by true time", "12:00 03-05T12:00", "03-03T17:00 03-04T17:00 03-05T17:00", "shift 28800"},
	} {
		log := add(add(&audit.Log{}, "other", c.other), "a", c.records)
		if got := found(run(t, log, audit.Options{}, task(t, "0 9 * * *", ""))); got != c.want {
			t.Errorf("%s: found %q, want %q", c.name, got, c.want)
		}
	}
}

func TestBlindSpots(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ cron, records, want string }{
		{"0 * * * *", "00:00", audit.TaskBlind},
		{"0 */6 * * *", "00:00", audit.TaskBlind},
		{"@every 90m", "00:00", audit.TaskBlind},
		{"0 * * * *", "00:00@00:00", audit.TaskVerified},
		{"0 0 * * *", "00:00", audit.TaskVerified},
		{"0 * * * 1-5", "00:00", audit.TaskVerified},
		{"0 */5 * * *", "00:00", audit.TaskVerified},
	} {
		report := run(t, add(&audit.Log{}, "a", c.records), audit.Options{From: at("00:00"), To: at("00:30")}, task(t, c.cron, ""))
		if got := report.Tasks[0].Status; got != c.want || (len(report.BlindSpots) == 1) != (c.want == audit.TaskBlind) {
			t.Errorf("%s with %s: %s, %v", c.cron, c.records, got, report.BlindSpots)
		}
	}
}

func TestWhatCannotBeJudgedIsAProblem(t *testing.T) {
	t.Parallel()
	log := add(add(add(&audit.Log{}, "a", "09:00"), "broken", "09:00"), "stranger", "09:00 09:00")
	a := task(t, "0 9 * * *", "")
	report := run(t, log, audit.Options{}, a, a, audit.Task{ID: "broken", Unreadable: "why"})
	var got []string
	for _, p := range report.Problems {
		got = append(got, fmt.Sprint(p.Kind, " ", p.TaskID, " ", p.Records))
	}
	if want := []string{"bad_row a 0", "unreadable_task broken 1", "unknown_task stranger 2"}; !slices.Equal(got, want) || found(report) != "" || report.Clean() {
		t.Errorf("problems %q, findings %q", got, found(report))
	}
}

func TestEvidenceAndTolerances(t *testing.T) {
	t.Parallel()
	var slots []string
	report := run(t, add(&audit.Log{}, "a", "09:00:40+2h 10:00"), audit.Options{
		From: at("09:00"), To: at("13:00"), OnTime: 30 * time.Second,
		Slot: func(s audit.Slot) error { slots = append(slots, fmt.Sprint(s.Status, s.Source.Line)); return nil },
	}, task(t, "0 * * * *", ""))
	f := report.Findings
	if found(report) != "drift 09:00, overlap 10:00, missed 11:00, missed 12:00" ||
		f[0].OffsetSeconds != 40 || f[1].Place() != "runs:2" || f[1].StillRunning.Line != 1 || f[2].Continues || !f[3].Continues {
		t.Errorf("findings: %+v", f)
	}
	if want := []string{"drift1", "on_time2", "missed0", "missed0"}; !slices.Equal(slots, want) {
		t.Errorf("slots %q, want %q", slots, want)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		want, records string
		opts          audit.Options
	}{
		{"slots: narrow it", "09:00", audit.Options{To: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}},
		{"must end after", "09:00", audit.Options{From: at("10:00"), To: at("09:00")}},
		{"outside the window", "09:00", audit.Options{From: at("04-01T00:00")}},
		{"outside the window", "09:00", audit.Options{To: at("01-01T00:00")}},
		{"no records", "", audit.Options{}},
		{"between 0 and 0.5", "09:00", audit.Options{DriftShare: 0.5}},
		{"a tolerance", "09:00", audit.Options{OnTime: -1}},
	} {
		_, err := audit.Run(t.Context(), []audit.Task{task(t, "* * * * * *", "")}, add(&audit.Log{}, "a", c.records), c.opts)
		if !errors.Is(err, audit.ErrRefused) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", err, c.want)
		}
	}
}

package crontab

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

const sample = "\uFEFF# m h dom mon dow\r\n" + `0 1 * * * first   # not a comment
SHELL = /bin/bash
"GREETING"=' hi '
CRON_TZ=Asia/Tokyo
	*/90 9-17/48  * * mon	date +\%F \\%one%two \% three
@reboot start
MAILTO=ops@example.com
RANDOM_DELAY=2
CRON_TZ=
-@Daily A=b env%
61 * * * * late
5 * * *
CRON_TZ=Mars/Olympus
0 0 * * * lost`

func parse(t *testing.T, text string, opts Options) *Table {
	t.Helper()
	table, err := Parse(strings.NewReader(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestAUsersCrontab(t *testing.T) {
	table := parse(t, sample, Options{Timezone: "Europe/Berlin"})
	jobs, warnings := table.Jobs(Machine{Account: Account{Name: "me", Home: "/home/me"}})
	for i, want := range []string{
		`0 1 * * *|Europe/Berlin|"first   # not a comment"|""|map[]|0`,
		`*/60 9-17/24 * * mon|Asia/Tokyo|"date +%F \\\\"|"one\ntwo % three\n"|map[GREETING: hi  SHELL:/bin/bash]|0`,
		`@Daily|Europe/Berlin|"A=b env"|""|map[GREETING: hi  SHELL:/bin/bash]|120`,
	} {
		task := jobs[i].Task
		got := fmt.Sprintf("%s|%s|%q|%q|%v|%d", task.EditorPayload.GetCron(), task.Timezone, task.Shell.Command, task.Shell.GetStdin(), task.Shell.Env, task.GetJitterSeconds())
		if got != want || task.Dialect != "vixie" || task.Shell.GetWorkDir() != "/home/me" {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	want := []string{"line 5: CRON_TZ", "line 6: a step", "line 6: cron ends", "line 7: @reboot", "line 12: minute", "line 13: expected", "line 14: CRON_TZ", "line 15: timezone"}
	if len(jobs) != 3 || len(table.Skipped) != 4 || len(warnings) != len(want) {
		t.Fatalf("%d jobs, skipped %v, warnings %q", len(jobs), table.Skipped, warnings)
	}
	for i, warning := range warnings {
		if !strings.HasPrefix(warning.String(), want[i]) {
			t.Errorf("got %q, want %q", warning, want[i])
		}
	}
}

func TestASystemCrontab(t *testing.T) {
	const text = "17 * * * *\troot    cd / && run-parts\n@weekly www-data cd / && run-parts\n0 0 * * * root\n"
	jobs, warnings := parse(t, text, Options{System: true}).Jobs(Machine{Account: Account{Name: "root"}})
	if len(jobs) != 2 || jobs[0].Task.Shell.Command != "cd / && run-parts" || jobs[0].Task.Status != "" || jobs[1].Task.Status != "PAUSED" || jobs[1].Task.Name == jobs[0].Task.Name {
		t.Errorf("jobs = %v", jobs)
	}
	if len(warnings) != 2 || !strings.Contains(warnings[0].Text, "www-data") || warnings[1].Line != 3 {
		t.Errorf("warnings = %q", warnings)
	}
	if _, warnings := parse(t, text, Options{}).Jobs(Machine{}); !strings.Contains(warnings[0].Text, "system crontab") {
		t.Errorf("read as a user's: %q", warnings)
	}
}

func TestWhatIsNoCrontabIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a\x00b": "NUL", "@daily a\r@daily b\r": "carriage return", strings.Repeat("x", MaxLineBytes+1): "longer", strings.Repeat("\n", MaxLines+1): "lines",
		strings.Repeat("#"+strings.Repeat("x", 1000)+"\n", 9000): "bytes",
	} {
		if _, err := Parse(strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample, false)
	f.Add("*/0 1/99999999999999999999 * * 0-7/8 u \\", true)
	f.Fuzz(func(t *testing.T, text string, system bool) {
		table, err := Parse(strings.NewReader(text), Options{System: system})
		if err != nil {
			return
		}
		for _, entry := range table.Entries {
			_, err := schedule.Parse(schedule.Spec{Expression: entry.Schedule, Timezone: entry.Timezone, Dialect: schedule.Vixie, Lenient: true})
			if err != nil || strings.TrimSpace(entry.Command) == "" {
				t.Errorf("%+v: %v", entry, err)
			}
		}
		if jobs, _ := table.Jobs(Machine{}); len(jobs) != len(table.Entries) {
			t.Errorf("%d jobs for %d entries", len(jobs), len(table.Entries))
		}
	})
}

package cli

import (
	"net/http"
	"regexp"
	"testing"
)

func TestMonitorsAndCalendars(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	pingURL := regexp.MustCompile(`http://\S+/ping/[0-9a-f-]{36}`)
	contains(t, term.ok("calendar", "set", "freeze", "--date", "2027-01-01", "--window", "@daily for 2d"), "1 date, 1 window")
	created := term.ok(words("task create Backup --monitor --grace 2h --cron @yearly --except-calendar freeze")...)
	answer, err := http.Get(pingURL.FindString(created) + "/2")
	if err != nil {
		t.Fatal(err)
	}
	answer.Body.Close()
	contains(t, term.ok("task", "show", "Backup"), "exit code 2", "2h to report", "freeze")
	contains(t, term.ok("task", "preview", "Backup"), "skipped: freeze")
	term.fails(1, "Backup", "calendar", "delete", "freeze")

	for _, until := range []string{"junk", "2001-01-01T09:00"} {
		term.fails(2, " --until", "task", "pause", "Backup", "--until", until)
	}
	contains(t, term.ok(words("task pause Backup --until 2099-01-01T09:00")...), "PAUSED: until 2099")
	file := term.ok("export")
	contains(t, file, "grace_seconds: 7200", "freeze", "paused_until")
	contains(t, term.with(file).ok("apply", "-f", "-"), "1 unchanged")
	applied := term.with("tasks:\n- {name: Sync, every: 1d, monitor: {}, paused_until: 2020-01-01}").ok("apply", "-f", "-")
	contains(t, applied, "/ping/")
	contains(t, term.ok("export"), "monitor")
	contains(t, term.ok("task", "show", "Sync"), "ACTIVE")

	term.fails(2, "--grace is for --as-monitors", words("import crontab - --grace 5m")...)
	term.fails(2, "can't be used together", words("import crontab - --as-monitors --as root")...)
	pinging := term.with("@yearly /usr/bin/rotate\n").ok(words("import crontab - --as-monitors")...)
	contains(t, pinging, "@yearly trap 'curl", "; /usr/bin/rotate\n")
	if again := term.with(pinging).ok(words("import crontab - --as-monitors")...); again != pinging || !pingURL.MatchString(pinging) {
		t.Errorf("%s became %s", pinging, again)
	}
}

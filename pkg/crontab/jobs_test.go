package crontab

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func jobsOf(t *testing.T, text string) ([]Job, string) {
	t.Helper()
	jobs, warnings := parse(t, text, Options{}).Jobs(Machine{
		HasUser:    func(name string) bool { return name == "git" || name == "carol" },
		HasProgram: func(name string) bool { return name == "git" || name == "find" },
		Secrets:    []string{"cron-API_TOKEN"},
	})
	return jobs, fmt.Sprint(warnings)
}

func TestOnlyAPlainLineBecomesAnActiveTask(t *testing.T) {
	for _, c := range []struct{ line, status, warning string }{
		{"0 15 10 * * ? 2030 report", "none", "seven fields"},
		{"0 15 10 * * MON-FRI report", "none", "six fields"},
		{"7 25 cron.weekly run-parts /etc/cron.weekly", "none", "anacron"},
		{"@monthly 45 cron.monthly run-parts /etc/cron.monthly", "none", "anacron"},
		{"5 1 * * * nobody updatedb", "PAUSED", "--system"},
		{"5 1 * * * carol report", "PAUSED", "--system"},
		{"@daily shop cd /srv/shop && make", "PAUSED", "--system"},
		{"5 1 * * * git /usr/bin/gc", "PAUSED", "--system"},
		{"5 1 * * * rm /srv/caf\xe9", "PAUSED", "UTF-8"},
		{"5 1 * * fri-mon report", "PAUSED", "backwards"},
		{"5 1 * * sat-sun git pull", "", "[]"},
		{"5 1 * * * find /srv/tmp -delete", "", "[]"},
		{"5 1 * * * php8.3 /var/www/cron.php", "", "[]"},
		{"5 1 * * * 7z a x.7z /srv || echo 'a|b' | mail me", "", "[]"},
		{"5 1 * * * cd /srv && nice pg_dump shop | gzip >x", "", "hides a failure of pg_dump"},
		{"5 1 * * * /bin/bash -lc 'pg_dump shop | gzip >x'", "", "hides a failure of pg_dump"},
		{"5 1 * * * grep -c 'a|b' log", "", "[]"},
		{"5 1 * * * postgres vacuumdb -a", "PAUSED", "--system"},
		{"5 1 * * * set -o pipefail; pg_dump shop | gzip >x", "", "[]"},
		{"5 1 * * * tar cf $(date +%F).tar .", "", "bare %"},
	} {
		jobs, warnings := jobsOf(t, c.line)
		status := "none"
		if len(jobs) > 0 {
			status = jobs[0].Task.Status
		}
		if status != c.status || !strings.Contains(warnings, c.warning) {
			t.Errorf("%s: status %q, warnings %s", c.line, status, warnings)
		}
	}
}

func TestAnUnknownUserIsKnownByTheOtherLines(t *testing.T) {
	jobs, _ := jobsOf(t, "@daily root sync\n@daily root updatedb\n@daily shop rake orders\n@daily find /srv/tmp -delete")
	if jobs[2].Task.Status != "PAUSED" || jobs[3].Task.Status != "" {
		t.Errorf("got %v and %v", jobs[2].Task, jobs[3].Task)
	}
}

func TestARandomTimeIsPickedOnce(t *testing.T) {
	first, _ := jobsOf(t, "10~12 ~ * * * sync")
	again, _ := jobsOf(t, "# moved\n10~12 ~ * * * sync")
	var minute, hour int
	cron := first[0].Task.EditorPayload.GetCron()
	if _, err := fmt.Sscanf(cron, "%d %d * * *", &minute, &hour); err != nil || minute < 10 || minute > 12 || cron != again[0].Task.EditorPayload.GetCron() {
		t.Errorf("picked %q, then %v", cron, again[0].Task.EditorPayload)
	}
}

func TestMailToHearsOutputUnlessTheLineSaysOtherwise(t *testing.T) {
	jobs, warnings := jobsOf(t, "MAILTO=a@example.org, root\n@daily one\n@daily -n two\nMAILTO=\"\"\n@daily three")
	var got []string
	for _, job := range jobs {
		got = append(got, fmt.Sprint(job.Task.Shell.Command, job.MailTo, job.Task.Notify.GetOn()))
	}
	if want := []string{"one[a@example.org] [failure result]", "two[a@example.org] [failure]", "three[] []"}; !slices.Equal(got, want) || strings.Count(warnings, "root") != 1 {
		t.Errorf("got %q, with %s", got, warnings)
	}
}

func TestVariablesWithCredentialsBecomeSecrets(t *testing.T) {
	jobs, _ := jobsOf(t, "API_TOKEN=abc\nDB=postgres://me:pw@db/x\nSSH_KEY=/home/me/id\n@daily one\nAPI_TOKEN=def\n@daily two")
	if got := fmt.Sprint(jobs[0].Secrets, jobs[1].Task.Shell.Secrets, jobs[1].Task.Shell.Env); got !=
		"map[cron-API_TOKEN-2:abc cron-DB:postgres://me:pw@db/x] map[API_TOKEN:cron-API_TOKEN-3 DB:cron-DB] map[SSH_KEY:/home/me/id]" {
		t.Error(got)
	}
}

func TestACommandWithoutItsCredentialsGetsTheSameArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`mysqldump -u me -ps3cret shop`:                              "s3cret",
		`mysqldump -p'a $b"c' shop`:                                  `a $b"c`,
		`x --password "two words" --verbose`:                         "two words",
		`x --api-key=a\ b\$c`:                                        "a b$c",
		`env PGPASSWORD=s3cret pg_dump`:                              "s3cret",
		`curl -b 'sid=s3cret' https://example.org`:                   "s3cret",
		`curl -fsSu me:s3cret https://example.org`:                   "s3cret",
		`curl 'https://me:s3@cret@example.org/?a=b'`:                 "s3@cret",
		`curl "https://example.org/?token=s3cret&a=b"`:               "s3cret",
		`curl -H "Authorization: Bearer s3cret.x" -d "a b"`:          "s3cret.x",
		`curl -H 'Authorization: Splunk s3cret.x' https://a.example`: "s3cret.x",
		`curl -H 'Authorization:Bot s3cret.x'`:                       "s3cret.x",
		`curl -H Authorization:s3cret.x https://a.example`:           "s3cret.x",
		`sh -c 'mysql -ps3cret shop' "and more"`:                     "s3cret",
		`"$(echo sshpass -p 's3 cret')" after`:                       "s3 cret",
		`curl "https://example.org/c?sv=1&sig=s3cret&a=b"`:           "s3cret",
		`curl -d 'user=me&pwd=s3cret' https://example.org`:           "s3cret",
		`curl https://example.org/api/push/s3cret0123?status=up`:     "s3cret0123",
		`sqlplus -s me/s3cret@shop @report.sql`:                      "s3cret@shop",
		`etcdctl --user root:s3cret snapshot save`:                   "s3cret",
		`influx backup -t s3cret /srv/b`:                             "s3cret",
		`sh -c 'echo s3cret | sudo -S reboot'`:                       "s3cret",
		`sqlplus / as sysdba`:                                        "",
		`mysql -p"$HOME" -p shop`:                                    "",
		`x --password-file /etc/pw --no-password db --key ~/id`:      "",
		`ssh -p 22 host mkdir -p /srv`:                               "",
	} {
		jobs, _ := jobsOf(t, `@daily printf '<\%s>' `+arguments)
		job := jobs[0]
		if got := strings.Join(slices.Collect(maps.Values(job.Secrets)), ","); got != want || want != "" && strings.Contains(job.Task.String(), want) {
			t.Errorf("%s: took %q, and left %s", arguments, got, job.Task.Shell.Command)
		}
		run := func(command string) string {
			shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", command)
			shell.Env = []string{"CRON_SECRET_1=" + want}
			out, _ := shell.CombinedOutput()
			return string(out)
		}
		if before, after := run(job.Plain.Command), run(job.Task.Shell.Command); before != after {
			t.Errorf("%s gives %s, not %s", job.Task.Shell.Command, after, before)
		}
	}
}

func TestAnotherFormatIsNamed(t *testing.T) {
	for text, want := range map[string]string{"[Unit]\nDescription=x": "systemd", "kind: CronJob": "Kubernetes", "{\n}": "JSON", "1 5 daily nice true": "anacrontab"} {
		if table := parse(t, text, Options{}); len(table.Entries) > 0 || !strings.Contains(table.Format, want) {
			t.Errorf("%q: %+v", text, table)
		}
	}
}

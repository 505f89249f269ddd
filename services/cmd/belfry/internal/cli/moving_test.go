package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestAnImportedCrontabRunsAndIsNotCopied(t *testing.T) {
	t.Parallel()
	const table = "SHELL=/bin/bash\nWHO=world\n*/90 0 29 2 * echo $WHO ${BASH_VERSION:+bash} 5\\% $(cat)%from stdin\n@reboot true\nbad-name=1\n0 0 * * * true\n"
	var dry struct {
		Tasks    []struct{ Name, Timezone string }
		Warnings []string
	}
	if err := json.Unmarshal([]byte(terminal{t: t, stdin: table}.ok(words("import crontab - --dry-run --json")...)), &dry); err != nil {
		t.Fatal(err)
	}
	if len(dry.Tasks) != 1 || dry.Tasks[0].Timezone != testZone || len(dry.Warnings) != 4 {
		t.Fatalf("dry run = %+v", dry)
	}

	term, _ := start(t, nil)
	contains(t, term.with(table).ok(words("import crontab -")...), "Created 1 task;", "line 4: @reboot", "line 6: shell.env")
	term.ok("task", "edit", dry.Tasks[0].Name, "--name", "renamed")
	contains(t, term.with(table).ok(words("import crontab -")...), "Created 0 tasks; 1 already existed")
	contains(t, term.ok(words("task run renamed --wait")...), "world bash 5% from stdin")
	term.fails(2, "no such file", words("import crontab /no/such/crontab")...)
}

func TestExportAndApplyKeepTasksInAFile(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok(words("group create ops")...)
	term.ok("task", "create", "digest", "--daily", "9:00", "--prompt", "Line one.\nLine two.", "--group", "ops", "--max-attempts", "3")
	term.ok(words("task create backup --cron @yearly --shell true --paused")...)
	file := term.ok("export")
	if strings.Contains(file, "host:") || strings.Contains(file, "catch_up") || !strings.Contains(file, "    prompt: |-\n      Line one.\n") {
		t.Errorf("export:\n%s", file)
	}
	for _, source := range []string{file, term.ok("export", "--json")} {
		contains(t, term.with(source).ok(words("apply -f -")...), "updated 0", "2 unchanged")
	}

	other, _ := start(t, nil)
	contains(t, other.with(file).ok(words("apply -f -")...), "Created 2")
	if copied := other.ok("export"); copied != file {
		t.Errorf("on another server:\n%s\nwant:\n%s", copied, file)
	}

	_, digest, _ := strings.Cut(file, "  - name: digest")
	edited := "tasks:\n  - name: digest" + strings.Replace(digest, "Line two.", "Line 2.", 1)
	before := answer(term, &pb.Task{}, "task", "show", "digest")
	contains(t, term.with(edited).ok(words("apply -f - --dry-run --prune")...), "-   Line two.", "+   Line 2.", "delete backup", "Nothing was changed")
	term.with(edited+"  - {name: new, prompt: x, editor_mode: advanced, editor_payload: {cron: 61 * * * *}}\n").fails(2, "minute", words("apply -f - --prune")...)
	if now := term.ok("export"); now != file {
		t.Errorf("a dry run or a bad file changed something:\n%s", now)
	}
	contains(t, term.with(edited).ok(words("apply -f -")...), "updated 1", "--prune")
	contains(t, term.with(edited).ok(words("apply -f - --prune")...), "deleted 1; 1 unchanged")
	if after := answer(term, &pb.Task{}, "task", "show", "digest"); after.Id != before.Id || after.GetPrompt() != "Line one.\nLine 2." || after.Retry.MaxAttempts != 3 {
		t.Errorf("after = %v", after)
	}

	term.ok(words("task create digest --cron @yearly --prompt twin")...)
	term.with(edited).fails(2, "2 tasks are named", words("apply -f -")...)
	contains(t, term.with(term.ok("export")).ok(words("apply -f -")...), "2 unchanged")
}

func TestImportTellsJobsApartByZoneVariablesAndUser(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	const line = "0 0 29 2 * root true\n"
	tables := []string{line, "CRON_TZ=Pacific/Fiji\n" + line, "DB=a\n" + line, "DB=b\n" + line, "0 0 29 2 * backup true\n"}
	for _, want := range []string{"Created 1 task; 0", "Created 0 tasks; 1"} {
		for _, table := range tables {
			contains(t, term.with(table).ok(words("import crontab - --system")...), want)
		}
	}
}

func TestImportMovesCredentialsToSecrets(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.with("other").ok(words("secret set cron-DB_PASSWORD")...)
	const table = "TOKEN_FILE=/etc/token\nDB_PASSWORD=hunter2\n0 0 29 2 * echo $DB_PASSWORD --token=abcdef | wc -c\n"
	out := term.with(table).ok(words("import crontab - --dry-run --json")...) + term.with(table).ok(words("import crontab -")...) + term.ok("export")
	contains(t, out, "DB_PASSWORD: cron-DB_PASSWORD-2", "TOKEN_FILE: /etc/token")
	if strings.Contains(out, "hunter2") || strings.Contains(out, "abcdef") {
		t.Errorf("a credential is in:\n%s", out)
	}
	contains(t, term.ok("task", "run", "echo | wc", "--wait"), "23\n")
	contains(t, term.with(table).ok(words("import crontab -")...), "1 already existed")
}

func TestImportNotifiesAndRefusesAFileWithNoJob(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok(words("channel add slack team https://chat.example.org/hook")...)
	contains(t, term.with("MAILTO=ops@example.org\n0 0 29 2 * true\n").ok(words("import crontab - --notify team")...), "ops@example.org will get no mail", "--smtp-url")
	contains(t, term.ok("export"), "- team", "- result")
	term.with("# nothing\n").fails(2, "no job", words("import crontab -")...)
	term.with("[Timer]\nOnCalendar=daily\n").fails(2, "systemd", words("import crontab -")...)
}

func TestASecondImportAddsItsChannelsToTheTasksOfTheFirst(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	team := answer(term, &pb.Channel{}, words("channel add slack team https://chat.example.org/team")...).Id
	own := answer(term, &pb.Channel{}, words("channel add slack own https://chat.example.org/own")...).Id
	const first = "0 0 29 2 * plain\n0 0 29 2 * edited\nMAILTO=ops@example.org\n0 0 29 2 * mailed\n"
	term.with(first + "0 0 29 2 * unlisted\n").ok(words("import crontab -")...)
	term.ok(words("task edit edited --notify own --notify-on recovery --timeout 1m")...)
	term.ok(words("task pause edited")...)

	second := term.with("0 0 29 2 * added\n" + first)
	contains(t, second.ok(words("import crontab - --notify team")...), "--notify to 3 tasks", "Created 1 task; 3 already existed")
	usual := []string{"failure", "approval", "recovery"}
	for name, want := range map[string]*pb.Notify{
		"added":    {ChannelIds: []string{team}, On: usual},
		"plain":    {ChannelIds: []string{team}, On: usual},
		"edited":   {ChannelIds: []string{own, team}, On: []string{"recovery"}},
		"mailed":   {ChannelIds: []string{team}, On: []string{"failure", "result"}},
		"unlisted": nil,
	} {
		if got := answer(term, &pb.Task{}, "task", "show", name).Notify; !proto.Equal(got, want) {
			t.Errorf("%s reports %v, want %v", name, got, want)
		}
	}
	contains(t, term.ok(words("task show edited")...), "PAUSED", "1m")

	before := term.ok("export")
	if out := second.ok("import", "crontab", "-", "--notify", strings.ToUpper(team)); strings.Contains(out, "--notify") || term.ok("export") != before {
		t.Errorf("a repeat changed something:\n%s", out)
	}
	contains(t, second.ok(words("import crontab - --notify own --json")...), `"already_there": 4`, `"updated": 3`)

	pinging := term.with("@yearly rotate\n").ok(words("import crontab - --as-monitors")...)
	contains(t, term.with(pinging).ok(words("import crontab - --as-monitors --notify team --json")...), "line 1: --notify does not reach")
}

func TestAnImportedTasksNameHoldsNoPassword(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	out := term.with("0 0 29 2 * mysqldump -phunter2 shop | gzip > /srv/shop.gz\n").ok(words("import crontab -")...) + term.ok("task", "list")
	if contains(t, out, "mysqldump | gzip"); strings.Contains(out, "hunter2") {
		t.Errorf("the password is in:\n%s", out)
	}
}

func TestApplyingAnExportKeepsALaterPause(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok(words("task create backup --cron @yearly --shell true")...)
	file := term.ok("export")
	term.ok(words("task pause backup")...)
	contains(t, term.with(file).ok(words("apply -f -")...), "1 unchanged")
	contains(t, term.ok("export"), "status: PAUSED")
}

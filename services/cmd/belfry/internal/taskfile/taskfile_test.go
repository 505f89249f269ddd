package taskfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

func read(source string) ([]Entry, error) {
	reader := Reader{DefaultZone: "Asia/Tokyo"}
	err := reader.Read("f", strings.NewReader(source))
	return reader.Entries, err
}

func TestValuesStayAsTheyWereWritten(t *testing.T) {
	entries, err := read(`
tasks:
  - &base
    name: no
    start_at: 2027-01-01T09:00:00+01:00
    daily: 9:00
    shell: {command: true, env: {PORT: 0800, DEBUG: yes}}
  - <<: *base
    name: 1.10
    group: 2027
`)
	if err != nil {
		t.Fatal(err)
	}
	task := entries[1].Task
	if entries[0].Task.Name != "no" || task.Name != "1.10" || entries[1].Group != "2027" || task.StartAt.AsTime().Hour() != 8 ||
		task.EditorPayload.GetTimeOfDay() != "9:00" || task.Shell.Command != "true" || task.Shell.Env["PORT"] != "0800" || task.Shell.Env["DEBUG"] != "yes" {
		t.Errorf("entries = %v", entries)
	}
}

func TestADateInParamsStaysAsItWasWritten(t *testing.T) {
	entries, err := read(`
tasks:
  - {name: a, description: &day 2020-01-02, daily: 9:00, handler: {ref: "a:b", params: {since: 2020-01-01, days: [*day], n: 1}}}
`)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%#v", entries[0].Task.Handler.Params.AsMap()); !strings.Contains(got, `{"2020-01-02"}, "n":1, "since":"2020-01-01"}`) {
		t.Error(got)
	}
}

func TestAFaultIsNamedByItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"": "tasks: []", "tasks:": "tasks: []", "task: []": "tasks: []", "- name: a": "tasks: []",
		"tasks: []\n---\nname: a":                       "tasks: []",
		"tasks:\n- cron: a\n  shell:\n    comand: x":    `line 4: unknown field "comand"`,
		"tasks:\n- cron: a\n  timeout_seconds: soon":    "line 3: this is not a value that timeout_seconds takes",
		"tasks:\n- name: a\n  name: b":                  "line 2: expected fields, each once",
		"tasks:\n- name: a\n  next_run_at: 2027-01-01":  "line 3: next_run_at is not for a file",
		"tasks:\n- name: a\n  editor_payload: {cron: *": "line 3",
		"tasks:\n- {cron: a, every: 1h}":                "line 2: a task needs exactly one of",
		"tasks:\n- {every: 1h, weekdays: mon}":          "line 2: weekdays needs daily",
		"tasks:\n- cron: */5 * * * *":                   "quote a value that starts with *",
		"tasks:\n- cron: @daily":                        "quote a value that starts with @",
		"tasks:\n- after: [dump]":                       "line 2: after takes fields, as in {task: …}",
		"tasks:\n- {cron: a, shell: df -h}":             "line 2: shell takes fields, as in {command: …}",
		"tasks:\n- {every: often}":                      `line 2: every: "often" is not a length`,
		"tasks:\n- {cron: a, agent: b, agent_id: c}":    "only one of agent and agent_id",
		"tasks:\n- &a {handler: {params: {x: *a}}}":     "inside its own anchor",
		"tasks:\n- handler: {params: {a: &a " + strings.Repeat("x", 500_000) + ", b: [" + strings.Repeat("*a,", 100_000) + "]}}": "the aliases add more than",
	} {
		if _, err := read(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{"a\n\nb\n\n", " a\nb", "\n", "a\tb\r\n", "null", "<<", "* * * * *", "a \nb", "\x1b[2J\u0085\u2028", "tasks:\n- {name: &a [*a]}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = read(text)
		if !utf8.ValidString(text) {
			return
		}
		task := client.Cron("@daily").Apply(&pb.Task{Name: text, Prompt: &text, Shell: &pb.Shell{Env: map[string]string{text: text}}})
		server := NewServer("UTC")
		server.AddName(KindGroup, "g", text)
		for _, id := range []string{"1", "2"} {
			saved := proto.CloneOf(task)
			saved.Id, saved.GroupId = id, new("g")
			add(t, server, saved)
		}
		file, err := server.YAML()
		if err != nil {
			t.Fatal(err)
		}
		task.Key = new("1")
		if back, err := read(string(file)); err != nil || len(back) != 2 || !proto.Equal(back[0].Task, task) || back[0].Group != text {
			t.Errorf("%q came back as %v, %v, from:\n%s", text, back, err, file)
		}
	})
}

func add(t *testing.T, server *Server, task *pb.Task) {
	t.Helper()
	if err := server.AddTask(task); err != nil {
		t.Fatal(err)
	}
}

func TestATimeWithNoOffsetIsInTheTasksZone(t *testing.T) {
	entries, err := read("tasks:\n- {every: 1h, start_at: 2027-01-01 09:00}\n---\ntasks:\n- {every: 1h, start_at: 2027-01-01, timezone: America/Lima}")
	if err != nil || entries[0].Task.StartAt.AsTime().Hour() != 0 || entries[1].Task.StartAt.AsTime().Hour() != 5 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestEachScheduleIsExportedInTheShortForm(t *testing.T) {
	for _, lines := range []string{"cron: 0 9 * * MON", `daily: "09:00"`, "daily: \"09:00\"\n    weekdays: mon,fri", "every: 15m", "every: 3d", "manual: true", "every: 2w\n    time_of_day: \"09:00\"\n    weekdays: tue", "every: 2d\n    time_of_day: \"09:00\"", "at: 2027-03-01T09:00"} {
		source := "tasks:\n  - name: a\n    " + lines + "\n    prompt: x\n"
		entries, err := read(source)
		if err != nil {
			t.Fatal(err)
		}
		server := NewServer("UTC")
		add(t, server, entries[0].Task)
		if file, err := server.YAML(); string(file) != source {
			t.Errorf("got %v with:\n%s\nwant:\n%s", err, file, source)
		}
	}
}

func TestALargeExportIsSplitIntoDocumentsThatCanBeRead(t *testing.T) {
	server, prompt := NewServer("UTC"), strings.Repeat("x", 1<<20)
	const tasks = maxDocumentBytes>>20 + 1
	for i := range tasks {
		add(t, server, client.Cron("@daily").Apply(&pb.Task{Name: strconv.Itoa(i), Prompt: &prompt}))
	}
	file, err := server.YAML()
	if entries, readErr := read(string(file)); len(entries) != tasks {
		t.Errorf("%d tasks came back: %v, %v", len(entries), err, readErr)
	}
}

func TestTheSchemaHasTheKeysThatAreRead(t *testing.T) {
	var schema struct {
		Definitions map[string]struct{ Properties map[string]any }
	}
	source, err := os.ReadFile("../../../../../docs/tasks.schema.json")
	if err := errors.Join(err, json.Unmarshal(source, &schema)); err != nil {
		t.Fatal(err)
	}
	for key := range schema.Definitions["Task"].Properties {
		if _, err := read("tasks: [{<<: {cron: x}, " + key + ": null}]"); err != nil && !strings.Contains(err.Error(), "exactly one") {
			t.Errorf("%s: %v", key, err)
		}
	}
	for _, key := range scheduleKeys {
		if schema.Definitions["Task"].Properties[key] == nil {
			t.Errorf("the schema lacks %s", key)
		}
	}
}

func TestAnIntervalKeepsItsSlotsHereAndElsewhere(t *testing.T) {
	const cron = "@every 3d from 2020-03-04T09:00"
	server := NewServer("UTC")
	spec, _ := taskspec.New(client.EveryDays(3, "09:00").Apply(&pb.Task{Name: "a", Prompt: new("x"), Dialect: "standard"}), "Asia/Tokyo")
	spec.Task.Id, spec.Task.CronExpression = "1", cron
	add(t, server, spec.Task)
	exported, _ := server.YAML()
	entries, _ := read(string(exported))
	if elsewhere, err := taskspec.New(entries[0].Task, "UTC"); elsewhere.Rules.Cron != cron {
		t.Errorf("elsewhere it is %q, %v, from:\n%s", elsewhere.Rules.Cron, err, exported)
	}
	for _, source := range []string{string(exported), `tasks: [{name: a, prompt: x, every: 3d, time_of_day: "09:00", timezone: Asia/Tokyo}]`} {
		entries, _ := read(source)
		if changes, err := server.Plan(entries, true); err != nil || changes[0].Action != Unchanged {
			t.Errorf("%s gives %v, %v", source, changes, err)
		}
	}
}

func TestANameInAnotherUnicodeFormIsTheSameTask(t *testing.T) {
	server := NewServer("UTC")
	add(t, server, client.Manual().Apply(&pb.Task{Id: "1", Name: "caf\u00e9", Prompt: new("x")}))
	entries, _ := read("tasks: [{name: cafe\u0301, manual: true, prompt: x}]")
	if changes, err := server.Plan(entries, true); len(changes) != 1 || changes[0].Action != Update {
		t.Errorf("got %v, %v", changes, err)
	}
}

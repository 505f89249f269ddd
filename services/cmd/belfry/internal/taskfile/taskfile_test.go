package taskfile

import (
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestValuesStayAsTheyWereWritten(t *testing.T) {
	entries, err := Read([]byte(`
tasks:
  - &base
    name: no
    start_at: 2027-01-01T09:00:00+01:00
    editor_payload: {time_of_day: 9:00, weekdays: [1]}
    shell: {command: true, env: {PORT: 0800, DEBUG: yes}}
  - <<: *base
    name: 1.10
    group: 2027
`))
	if err != nil {
		t.Fatal(err)
	}
	task := entries[1].Task
	if entries[0].Task.Name != "no" || task.Name != "1.10" || entries[1].Group != "2027" || task.StartAt.AsTime().Hour() != 8 ||
		task.EditorPayload.GetTimeOfDay() != "9:00" || task.Shell.Command != "true" || task.Shell.Env["PORT"] != "0800" || task.Shell.Env["DEBUG"] != "yes" {
		t.Errorf("entries = %v", entries)
	}
}

func TestAFaultIsNamedByItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"": "tasks: []", "tasks:": "tasks: []", "task: []": "tasks: []", "- name: a": "tasks: []",
		"tasks: []\n---\ntasks: []":                     "one YAML document",
		"tasks:\n- name: a\n  shell:\n    comand: x":    `line 4: unknown field "comand"`,
		"tasks:\n- name: a\n  timeout_seconds: soon":    "line 3: this is not a value that timeout_seconds takes",
		"tasks:\n- name: a\n  name: b":                  "line 2: expected fields, each once",
		"tasks:\n- name: a\n  next_run_at: 2027-01-01":  "line 3: next_run_at is not for a file",
		"tasks:\n- name: a\n  editor_payload: {cron: *": "line 3",
	} {
		if _, err := Read([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{"a\n\nb\n\n", " a\nb", "\n", "a\tb\r\n", "null", "<<", "* * * * *", "a \nb", "\x1b[2J\u0085\u2028", "tasks:\n- {name: &a [*a]}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Read([]byte(text))
		if !utf8.ValidString(text) {
			return
		}
		task := &pb.Task{Name: text, Prompt: &text, Shell: &pb.Shell{Env: map[string]string{text: text}}}
		file, err := Write([]Entry{{Task: task, Group: text}})
		if err != nil {
			t.Fatal(err)
		}
		if back, err := Read(file); err != nil || !proto.Equal(back[0].Task, task) || back[0].Group != text {
			t.Errorf("%q came back as %v, %v, from:\n%s", text, back, err, file)
		}
	})
}

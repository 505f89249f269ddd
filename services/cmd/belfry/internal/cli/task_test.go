package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/tasks"
)

// hasFields compares the fields that wantJSON sets, and checks that those named in unset are.
func hasFields(t *testing.T, got proto.Message, wantJSON string, unset ...protoreflect.Name) {
	t.Helper()
	want, part := got.ProtoReflect().New().Interface(), got.ProtoReflect().New().Interface()
	if err := protojson.Unmarshal([]byte(wantJSON), want); err != nil {
		t.Fatal(err)
	}
	got.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if want.ProtoReflect().Has(field) || slices.Contains(unset, field.Name()) {
			part.ProtoReflect().Set(field, value)
		}
		return true
	})
	if !proto.Equal(part, want) {
		t.Errorf("got  %v\nwant %v", part, want)
	}
}

func TestEveryFlagReachesTheTaskAndEditKeepsTheRest(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	group := answer(term, &pb.Group{}, "group", "create", "ops")
	term.stdin = "hunter2"
	term.ok("secret", "set", "prod")
	created := answer(term, &pb.Task{}, words(`task create backup --description nightly --group ops --paused
		--shell true --work-dir /srv --env A=1;2 --env B=x=y --secret KEY=prod --stdin hello
		--daily 9:30 --weekdays fri-mon --tz Europe/Berlin --dialect vixie --start 2098-01-01 --end 2099-07-01T12:00
		--timeout 1d2h --concurrency parallel --max-concurrency 3 --scope all_node --max-executions 7 --catch-up all
		--catch-up-window 2h --jitter 30s --max-attempts 4 --backoff 5s --max-backoff 1m --pause-after-failures 2
		--keep-days 9 --keep-runs 8`)...)
	hasFields(t, created, `{"name": "backup", "description": "nightly", "group_id": "`+group.Id+`", "status": "PAUSED",
		"shell": {"command": "true", "work_dir": "/srv", "env": {"A": "1;2", "B": "x=y"}, "secrets": {"KEY": "prod"}, "stdin": "hello"},
		"cron_expression": "30 9 * * 0,1,5,6", "timezone": "Europe/Berlin", "dialect": "vixie",
		"start_at": "2097-12-31T23:00:00Z", "end_at": "2099-07-01T10:00:00Z",
		"timeout_seconds": 93600, "concurrency": "parallel", "max_concurrency": 3, "scope": "all_node", "max_executions": 7,
		"catch_up": "all", "catch_up_window_seconds": 7200, "jitter_seconds": 30, "pause_after_failures": 2,
		"retry": {"max_attempts": 4, "backoff_seconds": 5, "max_backoff_seconds": 60}, "retention": {"days": 9, "count": 8}}`)
	contains(t, term.ok("task", "show", "backup"), "ops", "2098-01-01 08:00:00 JST", "1d2h", "0 of 7", "4 attempts", "A=1;2")

	edited := answer(term, &pb.Task{}, words("task edit backup --env C=3 --unset-env A --backoff 6s --keep-runs 0")...)
	want := proto.CloneOf(created)
	want.Shell.Env, want.Retry.BackoffSeconds, want.Retention.Count = map[string]string{"B": "x=y", "C": "3"}, 6, 0
	if want.UpdatedAt, want.Revision = edited.UpdatedAt, 2; !proto.Equal(edited, want) {
		t.Errorf("got  %v\nwant %v", edited, want)
	}

	flags := slices.DeleteFunc(slices.Collect(maps.Keys(tasks.Clearable)), func(flag string) bool { return strings.HasPrefix(tasks.Clearable[flag], "handler.") })
	hasFields(t, answer(term, &pb.Task{}, "task", "edit", "backup", "--clear", strings.Join(flags, ",")),
		`{"shell": {"command": "true"}, "timezone": "UTC", "dialect": "vixie", "timeout_seconds": 300,
		"concurrency": "singleton", "scope": "any", "catch_up": "once"}`,
		"description", "group_id", "start_at", "end_at", "max_concurrency", "max_executions",
		"catch_up_window_seconds", "jitter_seconds", "retry", "pause_after_failures", "retention")

	hasFields(t, answer(term, &pb.Task{}, words(`task edit backup --handler host:session-cleanup --params {"to":["a"]} --handler-secret prod`)...),
		`{"handler": {"ref": "host:session-cleanup", "params": {"to": ["a"]}, "secrets": ["prod"]}}`, "shell")
	term.stdin = "Line one.\nLine two.\n"
	hasFields(t, answer(term, &pb.Task{}, words("task edit backup --prompt-file - --name brief")...),
		`{"name": "brief", "prompt": "Line one.\nLine two.\n"}`, "handler")
}

func TestScheduleFlags(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	for flags, cron := range map[string]string{
		"--every 15m": "*/15 * * * *",
		"--every 2d --time-of-day 7:05 --start 2999-01-01":                "@every 2d from 2999-01-01T07:05",
		"--every 2w --time-of-day 9:00 --weekdays mon --start 2999-01-01": "@every 2w from 2999-01-07T09:00",
		"--every 4h --start 2999-01-01T09:00":                             "@every 4h from 2999-01-01T09:00",
		"--manual":                                                        "@manual",
		"--every 45s":                                                     "@every 45s",
		"--daily 09:00 --weekdays Mon,fri":                                "0 9 * * 1,5",
		"--cron @hourly":                                                  "@hourly",
		"--at 2999-03-01T09:00":                                           "@at 2999-03-01T09:00",
	} {
		task := answer(term, &pb.Task{}, words("task create --name t --prompt p --paused "+flags)...)
		hasFields(t, task, fmt.Sprintf(`{"cron_expression": %q, "timezone": %q}`, cron, testZone))
	}
}

func TestBadTaskInput(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok(words("task create t --prompt p --daily 9:00 --paused")...)
	for line, want := range map[string]string{
		"create --prompt p --every 1h":                                    "name",
		"create x --every 1h":                                             "--prompt",
		"create x --prompt p":                                             "--cron",
		"create x --prompt p --shell s --every 1h":                        "--shell",
		"create x --prompt p --every 1h --daily 9:00":                     "--daily",
		"create x --prompt p --every soon":                                "15m",
		"create x --prompt p --every 0s":                                  "--every",
		"create x --prompt p --every 1h --weekdays mon":                   "--daily",
		"create x --prompt p --daily 9:00 --weekdays noon":                "noon",
		"create x --prompt p --daily 25:00":                               "--daily: ",
		"create x --prompt p --every 1h --tz Mars/Olympus":                "--tz: ",
		"edit t --max-attempts 101":                                       "--max-attempts: ",
		"edit t --at 2020-01-01T09:00":                                    "--at: ",
		"edit t --max-usd=-1":                                             "--max-usd: ",
		"edit t --tool-policy start_at=ask":                               `--tool-policy: "start_at"`,
		"edit t --tool-policy app:x:get=ask --tool-policy app:x:GET=deny": "given twice",
		"edit t --shell x --env SHELL=bash":                               "--env: SHELL must be an absolute path",
		"create x --prompt p --every 1h --env A=1":                        "--shell",
		"create x --prompt-file absent.txt --every 1h":                    "absent.txt",
		"create x --handler a:b --params [1] --every 1h":                  "JSON object",
		"edit t":                               "nothing to change",
		"edit t --clear name":                  "--clear takes",
		"edit t --clear env":                   "shell task",
		"edit t --clear retry --backoff 1s":    "both",
		"edit t --unset-env A":                 "no variable",
		"edit t --start tomorrow":              "--start",
		"list --status asleep":                 "status",
		"list --limit 0":                       "--limit",
		"backfill t --from 2020-01-01 --to no": "--to",
	} {
		term.fails(2, want, words("task "+line)...)
	}
	term.stdin = strings.Repeat("a", console.MaxFileBytes+1)
	term.fails(2, "1 MiB", words("task edit t --prompt-file -")...)
	term.stdin = "\xff"
	term.fails(2, "UTF-8", words("task edit t --prompt-file -")...)
}

func TestNamesAndLifecycle(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	contains(t, term.ok("task", "list", "--kind", "prompt"), "No task matches")
	create := func(name string, flags ...string) *pb.Task {
		return answer(term, &pb.Task{}, append([]string{"task", "create", name, "--prompt", "p", "--at", "2999-01-01T09:00"}, flags...)...)
	}
	first, second := create("twin"), create("twin", "--idempotency-key", "k")
	if again := create("twin", "--idempotency-key", "k"); again.Id != second.Id {
		t.Error("the idempotency key made a second task")
	}
	create("twin peaks")
	term.fails(2, second.Id+"\n  "+first.Id, "task", "delete", "twin")
	term.fails(1, "belfry task list", "task", "show", "twi")

	term.ok("task", "delete", first.Id)
	contains(t, term.ok("task", "pause", "twin"), "PAUSED", second.Id)
	if paused := answer(term, &pb.ListTasksResponse{}, "task", "list", "--status", "paused", "-q", "TWIN"); len(paused.Items) != 1 {
		t.Errorf("paused tasks: %v", paused)
	}
	contains(t, term.ok("task", "resume", "twin"), "ACTIVE", "2999-01-01 09:00:00 JST")
	contains(t, term.ok("task", "reset", "twin"), "Reset twin")
}

func TestListsCrossPages(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	user, created := sys.User(t, "many")
	term.flags = append(term.flags, "--token", created.GetToken())
	contains(t, term.ok("task", "list"), "belfry task create")
	for i := range 105 {
		task := client.Cron("@at 2999-01-01T09:00").Apply(&pb.Task{Name: fmt.Sprint(i), Prompt: new("p")})
		if _, err := user.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: task}); err != nil {
			t.Fatal(err)
		}
	}
	all := answer(term, &pb.ListTasksResponse{}, "task", "list", "--all")
	most := answer(term, &pb.ListTasksResponse{}, "task", "list", "--limit", "102")
	rest := answer(term, &pb.ListTasksResponse{}, "task", "list", "--cursor", most.GetNextCursor())
	if len(all.Items) != 105 || all.NextCursor != nil || len(most.Items) != 102 || len(rest.Items) != 3 {
		t.Errorf("got %d, %d and %d tasks; cursor %v", len(all.Items), len(most.Items), len(rest.Items), all.NextCursor)
	}
	stdout, stderr, _ := term.run("task", "list")
	contains(t, stdout, "(UTC)")
	contains(t, stderr, "--all")
}

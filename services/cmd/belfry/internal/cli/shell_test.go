package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestLogsKeepTheirStreams(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok("task", "create", "job", "--daily", "9:00", "--paused", "--run-now", "--shell", `echo one; echo oops >&2; sleep 0.3; printf '\033[1mtwo'; exit 4`)
	if stdout, stderr, code := term.run("run", "logs", "-f", "job"); stdout != "one\n\\x1b[1mtwo" || stderr != "oops\n" || code != 0 {
		t.Errorf("got %q and %q, exit code %d", stdout, stderr, code)
	}
	contains(t, term.ok("run", "logs", "--raw", "job"), "one\n\x1b[1mtwo")
	if log := answer(term, &pb.RunLog{}, "run", "logs", "job"); !log.Finished || len(log.Items) < 2 {
		t.Errorf("got %v", log)
	}

	stdout, stderr, code := term.run("task", "run", "job", "--wait")
	if contains(t, stderr, "oops\n"); !strings.HasPrefix(stdout, "one\n\\x1b[1mtwo\nRun:") || strings.Contains(stdout, "Standard output") || code != 1 {
		t.Errorf("got %q, exit code %d", stdout, code)
	}

	term.ok("task", "edit", "job", "--shell", "seq 1000000")
	answer(term, &pb.Run{}, "task", "run", "job", "--wait")
	_, stderr, _ = term.run("run", "logs", "job")
	contains(t, stderr, "bytes left out")
}

func TestSecretsComeFromStandardInput(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.fails(2, "must not be empty", "secret", "set", "db")
	for _, line := range []string{"secret set db hunter2", "secret set db=hunter2"} {
		if _, stderr, code := term.run(words(line)...); code != 2 || strings.Contains(stderr, "hunter2") {
			t.Errorf("%s: exit code %d, with %q", line, code, stderr)
		}
	}
	dir := t.TempDir()
	create := []string{"task", "create", "job", "--daily", "9:00", "--paused", "--work-dir", dir, "--secret", "S=db", "--shell", `printf %s "$S" | tee seen`}
	term.fails(2, `no secret named "db"`, create...)
	term.stdin = "first"
	term.ok("secret", "set", "db")
	term.ok(create...)
	for given, want := range map[string]string{"hunter2\n": "hunter2", "hunter2\r\n": "hunter2", "a key\nfile\n": "a key\nfile\n"} {
		term.stdin = given
		term.ok("secret", "set", "db")
		contains(t, term.ok("task", "run", "job", "--wait"), "***\n")
		if seen, _ := os.ReadFile(filepath.Join(dir, "seen")); string(seen) != want {
			t.Errorf("%q became %q", given, seen)
		}
	}
	contains(t, term.ok("secret", "list"), "db")
	term.ok("secret", "delete", "db")
	term.fails(1, "no such secret", "secret", "delete", "db")
}

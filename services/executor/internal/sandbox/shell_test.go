package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

func call(ctx context.Context, s *Sandbox, p Policy, command string, env ...string) (string, error) {
	input, _ := json.Marshal(map[string]string{"command": command})
	shell := Shell{Sandbox: s, Policy: p, Env: env}
	defer shell.Close()
	c, err := shell.Tool().Prepare(input)
	if err != nil {
		return "", err
	}
	return c.Run(ctx)
}

func awaitPID(t *testing.T, file string) int {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		content, _ := os.ReadFile(file)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(content))); err == nil {
			return pid
		}
	}
	t.Fatalf("no process ID in %s", file)
	return 0
}

func TestShellUnconfined(t *testing.T) {
	t.Parallel()
	testShell(t, nil, Policy{Work: t.TempDir(), Home: t.TempDir()})
}

// testLaterCommands covers the commands that find their process waiting.
func testLaterCommands(t *testing.T, s *Sandbox, p Policy) {
	shell := Shell{Sandbox: s, Policy: p}
	defer shell.Close()
	want := func(command, output string) {
		t.Helper()
		if got, err := shell.run(t.Context(), command); got != output || err != nil {
			t.Errorf("%q gave %q, %v; want %q", command, got, err, output)
		}
	}
	want(`export KEPT=1; cd /; rm -r "$TMPDIR"`, "")
	waiting := <-shell.next
	shell.next <- waiting
	if err := os.WriteFile(filepath.Join(p.Work, "later"), []byte("a"), 0o600); err != nil {
		t.Fatal(err)
	}
	want("echo \"$KEPT\" 'b '\\''\n$c' >>later; : >\"$TMPDIR/t\"; cat later -", "a b '\n$c\n")

	waiting = <-shell.next
	shell.next <- waiting
	waiting.process.Stop(0)
	for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
		_, err = waiting.script.WriteString("\n")
	}
	want("echo anew", "anew\n")
}

func testShell(t *testing.T, s *Sandbox, p Policy) {
	testLaterCommands(t, s, p)
	for _, c := range []struct{ command, output, failure string }{
		{"echo a; echo b >&2; echo c >/dev/stderr; cat", "a\nb\nc\n", ""},
		{"echo partial; exit 3", "partial\n", "exited with code 3"},
		{"exit 126", "", "exited with code 126"},
		{`echo "$GIVEN $HOME $TMPDIR"`, "yes " + p.Home + " " + p.Home + "/tmp\n", ""},
		{"env | cut -d= -f1 | grep -vxE 'PWD|SHLVL|_' | sort | xargs", "GIVEN HOME LANG PATH TMPDIR\n", ""},
		{`printf 'a\0\377'`, "a\uFFFD\uFFFD", ""},
		{"sleep 600 & echo $! >background; echo started", "started\n", ""},
		{" ", "", "empty"},
		{"a\x00", "", "NUL"},
		{strings.Repeat("x", maxCommandBytes+1), "", "longer than"},
	} {
		output, err := call(t.Context(), s, p, c.command, "GIVEN=yes")
		if output != c.output || (err == nil) != (c.failure == "") || errors.Is(err, tool.ErrSandbox) ||
			(err != nil && !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%.60q gave %q, %v; want %q, %q", c.command, output, err, c.output, c.failure)
		}
	}
	if syscall.Kill(awaitPID(t, filepath.Join(p.Work, "background")), 0) == nil {
		t.Error("a background process outlived its command")
	}

	output, err := call(t.Context(), s, p, "echo first; yes | head -c 25000000; echo last")
	if err != nil || len(output) > tool.MaxOutputBytes || !strings.HasPrefix(output, "first\n") ||
		!strings.HasSuffix(output, "last\n") || !strings.Contains(output, strconv.Itoa(25000011-2*endBytes)+" bytes left out") {
		t.Errorf("a long output came back as %d bytes, %v", len(output), err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		output, err = call(ctx, s, p, "echo before; echo $$ >waiting; exec sleep 600")
	}()
	pid := awaitPID(t, filepath.Join(p.Work, "waiting"))
	cancel()
	<-done
	if output != "before\n" || !errors.Is(err, context.Canceled) || syscall.Kill(pid, 0) == nil {
		t.Errorf("a cancelled command gave %q, %v", output, err)
	}
}

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"google.golang.org/grpc"

	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// A process is a server in a process of its own.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}

	mu    sync.Mutex
	lines []string
}

// launch starts a program that sees only env, and kills it when the test ends.
func launch(t *testing.T, env []string, program string, args ...string) *process {
	t.Helper()
	p := &process{cmd: exec.Command(program, args...), done: make(chan struct{})}
	p.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}, env...)
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	p.cmd.Stderr = p.cmd.Stdout
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.done)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.mu.Lock()
			p.lines = append(p.lines, lines.Text())
			p.mu.Unlock()
		}
		_ = p.cmd.Wait()
	}()
	t.Cleanup(func() {
		p.kill()
		if strings.Contains(p.output(), "WARNING: DATA RACE") {
			t.Error("the race detector found a race")
		}
		if t.Failed() {
			t.Logf("%s %v:\n%s", filepath.Base(program), args, p.output())
		}
	})
	return p
}

// wantCommand runs the binary, which must end with a code and print what matches a pattern. It returns the output.
func wantCommand(t *testing.T, env []string, code int, pattern string, args ...string) string {
	t.Helper()
	p := launch(t, env, belfry(t), args...)
	if got := p.exitCode(t); got != code || !regexp.MustCompile(pattern).MatchString(p.output()) {
		t.Fatalf("belfry %v exited with %d; want %d and %q", args, got, code, pattern)
	}
	return p.output()
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.lines, "\n")
}

// line waits for a line of output that holds text.
func (p *process) line(t *testing.T, text string) (found string) {
	t.Helper()
	servertest.Await(t, fmt.Sprintf("%q from %v", text, p.cmd.Args), func() bool {
		exited := p.exited()
		for line := range strings.Lines(p.output()) {
			if strings.Contains(line, text) {
				found = strings.TrimSpace(line)
				return true
			}
		}
		if exited {
			t.Fatalf("%v exited without printing %q", p.cmd.Args, text)
		}
		return false
	})
	return found
}

// addresses waits until a service is ready.
func (p *process) addresses(t *testing.T) (at struct{ GRPC, HTTP string }) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.line(t, `"msg":"ready"`)), &at); err != nil {
		t.Fatal(err)
	}
	return at
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) signal(sig syscall.Signal) { _ = p.cmd.Process.Signal(sig) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

// exitCode waits for the process to end.
func (p *process) exitCode(t *testing.T) int {
	t.Helper()
	servertest.Await(t, "the process to exit", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) dial(t *testing.T) *grpc.ClientConn {
	t.Helper()
	conn, err := rpc.Dial(p.addresses(t).GRPC, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// probe fetches a path from a service's metrics port.
func (p *process) probe(t *testing.T, path string) (status int, body string) {
	t.Helper()
	var line struct{ Address string }
	_ = json.Unmarshal([]byte(p.line(t, "serving metrics")), &line)
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+line.Address+path, nil)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	raw, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(raw)
}

func (p *process) awaitReadiness(t *testing.T, want int) {
	t.Helper()
	servertest.Await(t, "/readyz to be "+http.StatusText(want), func() bool { got, _ := p.probe(t, "/readyz"); return got == want })
}

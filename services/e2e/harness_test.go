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
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
)

// ackWait is short enough to wait for, and long enough for a loaded machine.
const ackWait = "4s"

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "belfry-e2e-"); err != nil {
		panic(err)
	}
	code := servertest.Run(m)
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

var builds sync.Map

// build compiles a main package of this module, once, and returns the program's path.
func build(t *testing.T, pkg string, env ...string) string {
	t.Helper()
	path := filepath.Join(binDir, filepath.Base(pkg))
	once, _ := builds.LoadOrStore(pkg, sync.OnceValue(func() error {
		cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/belfry-scheduler/belfry/"+pkg)
		cmd.Env = append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
		}
		return nil
	}))
	if err := once.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

func belfry(t *testing.T) string { return build(t, "services/cmd/belfry") }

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
	p.cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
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
		if t.Failed() {
			t.Logf("%s %v:\n%s", filepath.Base(program), args, p.output())
		}
	})
	return p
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

// A cluster is PostgreSQL, NATS and an api. Each test starts the other services that it wants.
type cluster struct {
	t *testing.T
	*client.Client
	rest
	database, nats string
	dataDir, grpc  string
	env            []string
	api, notifier  *process
}

func newCluster(t *testing.T, script func(modeltest.Request) modeltest.Response, env ...string) *cluster {
	t.Helper()
	return newClusterOn(t, servertest.Database(t), servertest.NATS(t), script, env...)
}

func newClusterOn(t *testing.T, database, nats string, script func(modeltest.Request) modeltest.Response, env ...string) *cluster {
	t.Helper()
	c := &cluster{t: t, database: database, nats: nats, dataDir: t.TempDir()}
	c.env = append(c.baseEnv(), env...)
	if script != nil {
		c.env = slices.Concat(c.env, modeltest.New(t, script).Env("openai"))
	}
	c.notifier = c.start("notifier")
	c.startAPI()
	return c
}

func (c *cluster) baseEnv() []string {
	return []string{
		"HOME=" + c.t.TempDir(), "BELFRY_DATABASE_URL=" + c.database, "BELFRY_NATS_URL=" + c.nats, "BELFRY_GRPC=127.0.0.1:0",
		"BELFRY_METRICS=127.0.0.1:0", "BELFRY_LOG_FORMAT=json", "BELFRY_ACK_WAIT=" + ackWait, "BELFRY_SWEEP_INTERVAL=500ms", "BELFRY_DATA_DIR=" + c.dataDir,
	}
}

func (c *cluster) startAPI() {
	c.t.Helper()
	c.api = c.start("api", "--http=127.0.0.1:0", "--notifier="+c.notifier.addresses(c.t).GRPC)
	at := c.api.addresses(c.t)
	c.grpc = at.GRPC
	c.Client, c.rest = connect(c.t, c.dataDir, "http://"+at.HTTP)
}

// start runs a service, and returns once it is ready.
func (c *cluster) start(args ...string) *process {
	c.t.Helper()
	return c.startProgram(belfry(c.t), args...)
}

func (c *cluster) startProgram(program string, args ...string) *process {
	c.t.Helper()
	p := launch(c.t, c.env, program, args...)
	p.addresses(c.t)
	systest.PauseUpkeep(c.t, c.database)
	return p
}

func connect(t *testing.T, dataDir, baseURL string) (*client.Client, rest) {
	t.Helper()
	c, err := client.Local(dataDir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	token, err := os.ReadFile(filepath.Join(dataDir, client.TokenFile))
	if err != nil {
		t.Fatal(err)
	}
	return c, rest{base: baseURL, token: strings.TrimSpace(string(token))}
}

type rest struct{ base, token string }

// call makes a REST call that must succeed, and decodes its answer.
func (r rest) call(t *testing.T, method, path, body string, answer any) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, r.base+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+r.token)
	req.Close = true
	resp, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	raw, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s %s %v", method, path, resp.Status, raw, err)
	}
	if answer != nil {
		if err := json.Unmarshal(raw, answer); err != nil {
			t.Fatalf("%s %s: %v in %s", method, path, err, raw)
		}
	}
}

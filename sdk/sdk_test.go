//go:build sdks

// Package sdk_test installs the packages that `make sdks` built, outside the checkout, and runs their own tests against a real Belfry.
package sdk_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestMain(m *testing.M) { systest.Main(m) }

func TestPython(t *testing.T) {
	t.Parallel()
	p := newProject(t, "python/tests")
	p.run("python3", "-m", "venv", "--without-pip", "venv")
	p.run(abs(t, "python/.venv/bin/pip"), "--python", "venv/bin/python", "install", "--quiet", "--no-compile",
		"--constraint", abs(t, "python/requirements-dev.txt"), "pytest", built(t, "*.whl"))
	p.run(abs(t, "python/.venv/bin/mypy"), "--strict", "--python-executable", "venv/bin/python", "tests")
	p.run("venv/bin/pytest", "--quiet", "-W", "error", "tests")
}

func TestTypeScript(t *testing.T) {
	t.Parallel()
	p := newProject(t, "typescript/test")
	p.run("npm", "init", "--yes", "--silent")
	p.run("npm", "pkg", "set", "type=module")
	p.run("npm", "install", "--silent", "--no-audit", "--no-fund", built(t, "*.tgz"))
	p.run(abs(t, "typescript/node_modules/.bin/tsc"), "--strict", "--target", "es2022", "--module", "nodenext",
		"--typeRoots", abs(t, "typescript/node_modules/@types"), "--types", "node", "test/sdk.test.ts")
	p.run("node", "--test", "test/sdk.test.js")
}

// A project is a folder of a user's, whose programs know where a Belfry is.
type project struct {
	t   *testing.T
	dir string
	env []string
}

func newProject(t *testing.T, tests string) project {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, filepath.Base(tests)), os.DirFS(tests)); err != nil {
		t.Fatal(err)
	}
	sys := systest.Start(t, systest.Options{Model: systest.Echo})
	return project{t, dir, append(os.Environ(), "TEST_URL="+sys.HTTP, "TEST_FLAKY_URL="+flakyProxy(t, sys.HTTP), "TEST_TOKEN="+sys.AdminToken)}
}

func (p project) run(program string, args ...string) {
	p.t.Helper()
	command := exec.CommandContext(p.t.Context(), program, args...)
	command.Dir, command.Env = p.dir, p.env
	out, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	p.t.Logf("%s\n%s", filepath.Base(program), out)
}

// flakyProxy answers every second request for a path with a 502, and cuts each stream off after its first message.
func flakyProxy(t *testing.T, belfry string) string {
	target, err := url.Parse(belfry)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Header.Get("Content-Type") != "text/event-stream" {
			return nil
		}
		defer r.Body.Close()
		events, err := io.ReadAll(r.Body)
		if before, after, found := bytes.Cut(events, []byte("event: message\n")); found {
			data, _, _ := bytes.Cut(after, []byte("\n"))
			// A comment follows, as on a quiet stream, and then half of an event.
			events = fmt.Appendf(nil, "%sevent: message\n%s\n\n: still here\n\nevent: message\ndata: {", before, data)
		}
		r.Body = io.NopCloser(bytes.NewReader(events))
		return err
	}
	var mu sync.Mutex
	requests := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests[r.URL.Path]++
		fail := requests[r.URL.Path]%2 == 0
		mu.Unlock()
		if fail {
			http.Error(w, "Bad Gateway", http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func built(t *testing.T, pattern string) string {
	found, _ := filepath.Glob(filepath.Join("dist", pattern))
	if len(found) != 1 {
		t.Fatalf("want one %s in sdk/dist, and not %q: run make sdks", pattern, found)
	}
	return abs(t, found[0])
}

func abs(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

package proxy

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/internal/gittest"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

type listGate struct {
	allowed netguard.Hosts
	seen    sync.Map
}

func (g *listGate) Admit(_ context.Context, to netguard.Endpoint) error {
	if g.allowed.Names(to) {
		return nil
	}
	return errors.New("it is not listed")
}
func (g *listGate) Reached(to netguard.Endpoint)          { g.seen.Store(to.String(), "reached") }
func (g *listGate) Refused(to netguard.Endpoint, _ error) { g.seen.Store(to.String(), "refused") }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipped(files ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(files); i += 2 {
		must(io.WriteString(must(w.Create(files[i])), files[i+1]))
	}
	_ = w.Close()
	return archive.String()
}

func tarred(name, content string) string {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
	must(io.WriteString(w, content))
	_ = errors.Join(w.Close(), compressed.Close())
	return archive.String()
}

// registry has one package for each of npm, pip and go.
func registry(w http.ResponseWriter, r *http.Request) {
	const wheel, info = "tea-1.0-py3-none-any.whl", "tea-1.0.dist-info/"
	body, there := map[string]string{
		"/hello":       "hello",
		"/tea":         `{"name":"tea","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"tea","version":"1.0.0","dist":{"tarball":"http://` + r.Host + `/tea.tgz"}}}}`,
		"/tea.tgz":     tarred("package/package.json", `{"name":"tea","version":"1.0.0"}`),
		"/simple/tea/": `<html><a href="/` + wheel + `">` + wheel + `</a></html>`,
		"/" + wheel: zipped("tea.py", "", info+"METADATA", "Metadata-Version: 2.1\nName: tea\nVersion: 1.0\n",
			info+"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info+"RECORD", ""),
		"/example.org/tea/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/example.org/tea/@v/v1.0.0.mod":  "module example.org/tea\n",
		"/example.org/tea/@v/v1.0.0.zip":  zipped("example.org/tea@v1.0.0/go.mod", "module example.org/tea\n"),
	}[r.URL.Path]
	if !there {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = io.WriteString(w, body)
}

func printed(program string, args ...string) string {
	return strings.TrimSpace(string(must(exec.Command(program, args...).Output())))
}

func TestProgramsNeedNoSetUp(t *testing.T) {
	t.Parallel()
	var strays atomic.Int64
	stray := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	plain, secure := httptest.NewServer(http.HandlerFunc(registry)), httptest.NewTLSServer(http.HandlerFunc(registry))
	unlisted, private := httptest.NewServer(stray), httptest.NewServer(stray)
	for _, server := range []*httptest.Server{plain, secure, unlisted, private} {
		t.Cleanup(server.Close)
	}
	host := func(s *httptest.Server) string { return s.Listener.Addr().String() }
	repository := gittest.Serve(t, "", map[string]string{"README": "tea"})
	open := netguard.Hosts{host(plain), host(secure), host(unlisted), repository.Host}
	gate := &listGate{allowed: netguard.Hosts{host(plain), host(secure), host(private), repository.Host}}
	p := New(t.Context(), gate, netguard.Guard{PrivateHosts: func(context.Context) (netguard.Hosts, error) { return open, nil }})
	t.Cleanup(p.Close)

	box := must(sandbox.New(sandbox.Options{}))
	// The programs may be installed outside the system's folders.
	installed := []string{
		printed("go", "env", "GOROOT"), printed("python3", "-c", "import sys; print(sys.base_prefix)"),
		printed("node", "-p", "path.resolve(process.execPath, '../..')"),
	}
	path := "PATH=" + strings.Join(installed, "/bin:") + "/bin:/usr/bin:/bin"
	run := func(t *testing.T, command string) (string, error) {
		dir := must(os.MkdirTemp("", "proxy"))
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		_ = os.WriteFile(filepath.Join(dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600)
		policy := sandbox.Policy{Work: dir, Home: dir, ReadOnly: installed, Network: p}
		shell := sandbox.Shell{Sandbox: box, Policy: policy, Env: []string{path}}
		defer shell.Close()
		return must(shell.Tool().Prepare(must(json.Marshal(map[string]string{"command": command})))).Run(t.Context())
	}
	t.Run("commands", func(t *testing.T) {
		for name, c := range map[string]struct{ command, want string }{
			"curl":            {"curl -sS " + plain.URL + "/hello " + plain.URL + "/hello", "hellohello"},
			"curl with TLS":   {"curl -sS --cacert ca.pem " + secure.URL + "/hello", "hello"},
			"git":             {"git clone -q " + repository.URL + " && cat shop/README", "tea"},
			"npm":             {"npm install --no-audit --registry " + plain.URL + " tea && ls node_modules/tea", "package.json"},
			"pip":             {"python3 -m pip install --disable-pip-version-check --target lib -i " + plain.URL + "/simple tea && ls lib", "tea.py"},
			"go":              {"GOFLAGS=-modcacherw GOSUMDB=off GOPROXY=" + plain.URL + " go mod download example.org/tea@v1.0.0 && ls go/pkg/mod/example.org", "tea@v1.0.0"},
			"unlisted":        {"curl -sS " + unlisted.URL, "Belfry refused the connection to " + host(unlisted)},
			"unlisted tunnel": {"! curl -sSp " + unlisted.URL, "403"},
			"past the proxy":  {"curl -s --noproxy '*' " + unlisted.URL + "; echo exit $?", "exit 7"},
			"private":         {"curl -sS " + private.URL, "not a public address"},
			"private tunnel":  {"! curl -sSp " + private.URL, "403"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				if output, err := run(t, c.command); err != nil || !strings.Contains(output, c.want) {
					t.Errorf("got %q, %v; want %q", output, err, c.want)
				}
			})
		}
	})
	for server, want := range map[*httptest.Server]string{plain: "reached", secure: "reached", unlisted: "refused", private: "refused"} {
		if got, _ := gate.seen.Load(host(server)); got != want {
			t.Errorf("%s is recorded as %s, want %s", host(server), fmt.Sprint(got), want)
		}
	}
	if strays.Load() > 0 {
		t.Errorf("%d requests reached a closed server", strays.Load())
	}
}

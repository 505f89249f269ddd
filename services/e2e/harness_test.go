package e2e

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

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
// The race detector is on in it if it is on in the test, unless env names another platform.
func build(t *testing.T, pkg string, env ...string) string {
	t.Helper()
	path := filepath.Join(binDir, filepath.Base(pkg))
	once, _ := builds.LoadOrStore(pkg, sync.OnceValue(func() error {
		cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", len(env) == 0 && raceDetectorIsOn()), "-o", path, "github.com/belfry-scheduler/belfry/"+pkg)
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

func raceDetectorIsOn() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var binary = flag.String("binary", "", "a belfry to test, in place of building one")

func belfry(t *testing.T) string {
	t.Helper()
	if *binary != "" {
		return *binary
	}
	return build(t, "services/cmd/belfry")
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var portsTried atomic.Int32

// unusedPort returns a port for a server that cannot pick its own, or that must come back at the same address.
// It lies below the range from which the kernel assigns ports, so no other test takes it while the server is down.
func unusedPort(t *testing.T) int {
	t.Helper()
	const first, count = 10_000, 20_000
	for range count {
		// Test binaries that run at the same time start far apart.
		port := first + (os.Getpid()*100+int(portsTried.Add(1)))%count
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

func unusedAddress(t *testing.T) string {
	t.Helper()
	return fmt.Sprint("127.0.0.1:", unusedPort(t))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

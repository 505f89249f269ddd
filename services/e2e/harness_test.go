package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package local

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

var discard = slog.New(slog.DiscardHandler)

func only(dirs ...string) func(context.Context) []string {
	return func(context.Context) []string { return dirs }
}

// installation makes a bin directory whose programs run script.
func installation(t *testing.T, script string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "bin")
	// A child writes them: a descriptor of ours could leak into a fork and keep them busy.
	const write = `mkdir "$1" && cd "$1" && printf '#!/bin/sh\n%s\n' "$2" | tee initdb >postgres && chmod +x *`
	must(t, exec.CommandContext(t.Context(), "sh", "-c", write, "sh", dir, script).Run())
	return dir
}

func TestFindChoosesByVersion(t *testing.T) {
	t.Parallel()
	version := func(v string) string { return installation(t, "echo 'postgres (PostgreSQL) "+v+"'") }
	v14, v16, v19 := version("14.13"), version("16.4 (Homebrew)"), version("19beta1")
	source := offline
	source.installed = only(t.TempDir(), installation(t, "exit 1"), version("9.6.24"), v14, v16, v19)

	for major, want := range map[int]string{anyMajor: v16, 14: v14, 16: v16, 19: v19} {
		if got, err := source.find(t.Context(), major, discard); got != want {
			t.Errorf("find(%d) = %q, %v; want %q", major, got, err, want)
		}
	}
	_, err := source.find(t.Context(), 17, discard)
	wantError(t, err, "needs PostgreSQL 17", "install postgresql")
}

func TestDownloadRefusesABuildWithTheWrongChecksum(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 1)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		_, _ = io.WriteString(w, "not the pinned build")
	}))
	defer mirror.Close()
	cache := t.TempDir()
	source := binaries{installed: only(), download: embedded.DownloadProvider{CacheDir: cache, BaseURL: mirror.URL}.Acquire}

	_, err := source.find(t.Context(), anyMajor, discard)
	wantError(t, err, "SHA-256 mismatch", "install postgresql", "--database-url")
	if path := <-asked; !strings.Contains(path, string(pinnedBuilds[defaultMajor])) {
		t.Errorf("asked for %s", path)
	}
	entries, err := os.ReadDir(cache)
	must(t, err)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".lock" {
			t.Errorf("%s was left in the cache", entry.Name())
		}
	}
}

func TestDownloadedBuildMustMatchTheDataAndRun(t *testing.T) {
	t.Parallel()
	serving := func(bin string) binaries {
		return binaries{installed: only(), download: func(_ context.Context, req embedded.BinaryRequest) (*embedded.Installation, error) {
			if req.Version != embedded.V16 {
				t.Errorf("asked for version %s", req.Version)
			}
			return &embedded.Installation{Dir: filepath.Dir(bin)}, nil
		}}
	}
	good := installation(t, "echo 'postgres (PostgreSQL) 16.15'")
	if got, err := serving(good).find(t.Context(), 16, discard); got != good {
		t.Errorf("find = %q, %v; want %q", got, err, good)
	}
	_, err := serving(installation(t, "echo libssl is missing; exit 127")).find(t.Context(), 16, discard)
	wantError(t, err, "does not run", "libssl is missing", "install postgresql")
}

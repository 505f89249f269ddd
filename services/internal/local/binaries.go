package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// MinNewMajor is the oldest version on which a database is made, since the services refuse older ones.
const MinNewMajor = 15

const (
	anyMajor = 0
	// minMajor is the oldest version whose data is started, so that it can be backed up or upgraded.
	minMajor     = 14
	defaultMajor = 18

	downloadTimeout = 15 * time.Minute

	// useOwnServer names the command, because others that start the private server have no such flag.
	useOwnServer = "use a server of your own with `belfry up --database-url`"
)

// pinnedBuilds can be downloaded. The library holds the SHA-256 of each.
var pinnedBuilds = map[int]embedded.PostgresVersion{
	15: embedded.V15,
	16: embedded.V16,
	17: embedded.V17,
	18: embedded.V18,
}

// packagePlaces are where package managers put a server that is not on PATH.
var packagePlaces = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// binaries says where PostgreSQL's programs come from.
type binaries struct {
	installed func(context.Context) []string // directories to try, best first
	download  embedded.ProviderFunc          // is never shown a data directory
}

func systemBinaries() binaries {
	return binaries{installed: installedDirs, download: downloadToCache}
}

// find returns a directory with postgres and initdb of the given major version.
func (b binaries) find(ctx context.Context, major int, log *slog.Logger) (string, error) {
	for _, dir := range b.installed(ctx) {
		found, err := majorOf(ctx, dir)
		if err == nil && found >= minMajor && (major == found || major == anyMajor && found >= MinNewMajor) {
			return dir, nil
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	dir, err := b.fetch(ctx, cmp.Or(major, defaultMajor), log)
	if err == nil {
		return dir, nil
	}
	missing := fmt.Sprintf("found no PostgreSQL %d or later", MinNewMajor)
	if major != anyMajor {
		missing = fmt.Sprintf("the existing data needs PostgreSQL %d, which is not installed", major)
	}
	return "", fmt.Errorf("%s, and could not download it: %w\nInstall it with %s, or %s",
		missing, err, installCommand(runtime.GOOS, major), useOwnServer)
}

func (b binaries) fetch(ctx context.Context, major int, log *slog.Logger) (string, error) {
	version, ok := pinnedBuilds[major]
	if !ok {
		return "", errors.New("no build of that version is pinned")
	}
	log.InfoContext(ctx, "PostgreSQL is not installed; using a build that is downloaded once", "version", version)
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	build, err := b.download(ctx, embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	if build.Release != nil {
		// The lease only guards against pruning, and nothing prunes our cache.
		_ = build.Release()
	}
	dir := filepath.Join(build.Dir, "bin")
	if _, err := majorOf(ctx, dir); err != nil {
		return "", fmt.Errorf("the build does not run on this system: %w", err)
	}
	return dir, nil
}

func downloadToCache(ctx context.Context, req embedded.BinaryRequest) (*embedded.Installation, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return embedded.DownloadProvider{
		CacheDir: filepath.Join(cache, "belfry", "postgres"),
		// The library's own client gives up too soon for a slow line.
		Client: &http.Client{Timeout: downloadTimeout},
	}.Acquire(ctx, req)
}

func installedDirs(ctx context.Context) []string {
	var dirs []string
	if path, err := exec.LookPath("postgres"); err == nil {
		// A link on PATH may have no initdb beside it.
		if path, err = filepath.EvalSymlinks(path); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	if out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		dirs = append(dirs, strings.TrimSpace(string(out)))
	}
	for _, pattern := range packagePlaces {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches) // newest first
		dirs = append(dirs, matches...)
	}
	return dirs
}

// majorOf returns the version of the server in dir, if it is whole and runs.
func majorOf(ctx context.Context, dir string) (int, error) {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return 0, err
	}
	out, err := shell(ctx, `exec "$1" --version`, filepath.Join(dir, "postgres")).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	var major int
	if _, err := fmt.Sscanf(string(out), "postgres (PostgreSQL) %d", &major); err != nil {
		return 0, fmt.Errorf("read the version in %q: %w", out, err)
	}
	return major, nil
}

func installCommand(goos string, major int) string {
	switch {
	case goos == "darwin":
		return fmt.Sprintf("`brew install postgresql@%d`", cmp.Or(major, defaultMajor))
	case major == anyMajor:
		return "`sudo apt-get install postgresql` (Debian, Ubuntu) or `sudo dnf install postgresql-server` (Fedora)"
	default:
		return fmt.Sprintf("`sudo apt-get install postgresql-%[1]d` (Debian, Ubuntu) or `sudo dnf install postgresql%[1]d-server` (Fedora)", major)
	}
}

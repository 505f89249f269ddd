// Package sandbox runs an agent's commands with sight of their workspace and the
// system's read-only files, and of little else. docs/sandbox.md says what it stops.
//
// The supervisor starts this same executable again. That child confines itself
// and then becomes the command, so the command's exit and signals are its own.
package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

// Options hold for every command of a Sandbox.
type Options struct {
	// Private lists files and folders that stay unreadable wherever they lie. Only
	// a Policy's Work and Home may be inside one. They need not exist yet.
	Private []string
	// MemoryBytes, unless it is zero, lowers the limit on each process's memory.
	MemoryBytes uint64
}

// A Policy is what one run's commands may do.
type Policy struct {
	// Work and Home are existing folders, and the only writable ones. Work is the
	// current directory. Home is HOME and holds TMPDIR. Under root, each start
	// hands both, with all that is in them, to a user ID that is derived from Work.
	// No path of a Policy may lie inside either.
	Work, Home string
	// ReadOnly lists more files and folders to read and to run programs from.
	ReadOnly []string
	// Network takes the command's TCP connections. With none, and no ConnectPorts, there are no sockets.
	Network Network `json:"-"`
	// ConnectPorts are the TCP ports that may be dialled directly, on any host. Port 53
	// also allows UDP, without which names do not resolve. They need Linux 6.7.
	ConnectPorts []uint16
	// AllowBind allows listening on any TCP port.
	AllowBind bool
	// Proc guarantees every process its /proc/self, which Bun cannot start without. Where the
	// sandbox has no /proc of its own, the price is that other processes' command lines show.
	Proc bool
}

// limits bound a command's resources.
type limits struct {
	// Processes counts threads too.
	Processes uint64
	// FileBytes bounds each file.
	FileBytes uint64
	// MemoryBytes bounds each process's private writable mappings, used or not.
	MemoryBytes uint64
	// OpenFiles bounds each process's descriptors.
	OpenFiles uint64
}

var defaultLimits = limits{Processes: 1024, FileBytes: 1 << 30, MemoryBytes: 4 << 30, OpenFiles: 4096}

// A Sandbox confines commands. It is safe for concurrent use.
type Sandbox struct {
	private []string
	limits  limits
	// mounts is whether commands get a mount namespace of their own.
	mounts bool
	// abi is the version of Landlock to use.
	abi int
}

// New returns a sandbox that it has seen work, or the reason why this machine has none.
func New(o Options) (*Sandbox, error) {
	s := &Sandbox{limits: defaultLimits}
	if o.MemoryBytes > 0 {
		s.limits.MemoryBytes = min(s.limits.MemoryBytes, o.MemoryBytes)
	}
	for _, path := range o.Private {
		if path == "" {
			continue
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		s.private = append(s.private, path)
	}
	if err := s.probe(); err != nil {
		return nil, err
	}
	return s, nil
}

// Start is supervise.Start under a policy. It ignores c.Dir, and adds to c.Env the PATH, LANG,
// HOME, TMPDIR and proxy variables that it lacks. If the error matches tool.ErrSandbox, nothing was run.
// A nil Sandbox confines nothing.
func (s *Sandbox) Start(p Policy, c supervise.Command) (*supervise.Process, error) {
	if err := s.prepareFolders(p); err != nil {
		return nil, err
	}
	return s.launch(p, c)
}

// prepareFolders makes the policy's folders, as they are now, fit for a command.
func (s *Sandbox) prepareFolders(p Policy) error {
	err := p.prepare()
	if err == nil && s != nil {
		err = p.handOver()
	}
	if err != nil {
		return unprepared(err)
	}
	return nil
}

func (s *Sandbox) launch(p Policy, c supervise.Command) (*supervise.Process, error) {
	c.Dir, c.Env = p.Work, withDefaults(c.Env, "PATH="+searchPath(os.Getenv("PATH")), "LANG=C.UTF-8", "HOME="+p.Home, "TMPDIR="+p.temp())
	if s == nil {
		return supervise.Start(c)
	}
	if p.Network != nil {
		c.Env = withDefaults(c.Env, p.proxyVariables()...)
	}
	return s.start(p, c)
}

func (p Policy) temp() string { return filepath.Join(p.Home, "tmp") }

func (p Policy) prepare() error {
	for _, dir := range []string{p.Work, p.Home} {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("the folder %q is not absolute", dir)
		}
		// A command could swap such a path for a link, and be given its target at the next start.
		for _, path := range slices.Concat([]string{p.Work, p.Home}, p.ReadOnly) {
			if path != dir && inside(filepath.Clean(path), filepath.Clean(dir)) {
				return fmt.Errorf("%s must not lie inside the writable folder %s", path, dir)
			}
		}
		// An earlier command may have locked itself out.
		info, err := os.Stat(dir)
		if err == nil && info.Mode()&0o700 != 0o700 {
			err = os.Chmod(dir, 0o700)
		}
		if err != nil {
			return err
		}
	}
	if err := os.Mkdir(p.temp(), 0o700); !os.IsExist(err) {
		return err
	}
	return nil
}

func inside(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func withDefaults(env []string, defaults ...string) []string {
	env = slices.Clone(env)
	for _, entry := range defaults {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(env, func(given string) bool { return strings.HasPrefix(given, name+"=") }) {
			env = append(env, entry)
		}
	}
	return env
}

func unprepared(cause error) error { return fmt.Errorf("%w: %w", tool.ErrSandbox, cause) }

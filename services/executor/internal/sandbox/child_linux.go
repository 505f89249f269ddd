package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	childMark    = "(run-sandbox)"
	planVariable = "SANDBOX_PLAN"
	passPrefix   = "SANDBOX_PASS_"

	// The child says hello, then that it is confined. An error may come in place of the second, or after it.
	saidHello, saidConfined = "\x01", "\x02"
)

// A plan is what the child is to do to itself.
type plan struct {
	Policy
	Limits  limits
	Private []string
	Mounts  bool
	ABI     int
	Report  string
	// Proxied is whether the Policy has a Network.
	Proxied bool
}

// An init runs on the main thread and stays there. Namespaces, IDs, Landlock and
// seccomp are set for that thread alone, and it is the only one to survive exec.
func init() {
	if len(os.Args) > 2 && os.Args[1] == childMark {
		become(os.Args[2:])
		syscall.Exit(1)
	}
}

// become returns only if it fails.
func become(argv []string) {
	var p plan
	if json.Unmarshal([]byte(os.Getenv(planVariable)), &p) != nil {
		return
	}
	report, err := os.OpenFile(p.Report, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	var env []string
	for _, entry := range os.Environ() {
		if entry, ok := strings.CutPrefix(entry, passPrefix); ok {
			env = append(env, entry)
		}
	}
	fmt.Fprint(report, saidHello)
	if err := p.confine(); err != nil {
		fmt.Fprint(report, err)
		return
	}
	fmt.Fprint(report, saidConfined)
	fmt.Fprintf(report, "running %s: %v", argv[0], syscall.Exec(argv[0], argv, env))
}

func (p plan) confine() error {
	// When memory runs out, the kernel should pick the command before the executor. Not every /proc allows this.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// The rules are tied to files, not names, so they are made while every path can still be followed.
	ruleset, err := p.ruleset()
	if err != nil {
		return err
	}
	var mailbox int
	if p.Proxied {
		if mailbox, err = openMailbox(p.Report, unix.Connect); err != nil {
			return err
		}
	}
	if os.Geteuid() == 0 {
		err = p.leaveRoot(ruleset)
	} else {
		err = p.Limits.allowForOthers()
	}
	if err != nil {
		return err
	}
	for _, dir := range []string{p.Home, p.Work} {
		if err := os.Chdir(dir); err != nil {
			return fmt.Errorf("user %d cannot reach its folder: %w", os.Geteuid(), err)
		}
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("enforcing the Landlock rules: %w", err)
	}
	listener, err := p.filterCalls()
	if err == nil && p.Proxied {
		err = unix.Sendmsg(mailbox, []byte{0}, unix.UnixRights(listener), nil, 0)
	}
	if err != nil {
		return fmt.Errorf("installing the seccomp filter: %w", err)
	}
	return p.Limits.impose()
}

// allowForOthers raises the limit on processes by those that exist, since the
// kernel counts all of a user's, and the command shares the executor's user.
func (l *limits) allowForOthers() error {
	load, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return err
	}
	var threads uint64
	_, total, _ := strings.Cut(string(load), "/")
	if _, err := fmt.Sscan(total, &threads); err != nil {
		return fmt.Errorf("reading /proc/loadavg: %w", err)
	}
	l.Processes += threads
	return nil
}

func (l limits) impose() error {
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_NPROC: l.Processes, unix.RLIMIT_FSIZE: l.FileBytes, unix.RLIMIT_NOFILE: l.OpenFiles, unix.RLIMIT_CORE: 0,
		// RLIMIT_AS would also count the inaccessible reservations that Go, V8 and the JVM make.
		unix.RLIMIT_DATA: l.MemoryBytes,
	} {
		var current syscall.Rlimit
		err := syscall.Getrlimit(resource, &current)
		if limit = min(limit, current.Max); err == nil {
			err = syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
		}
		if err != nil {
			return fmt.Errorf("limiting resource %d: %w", resource, err)
		}
	}
	return nil
}

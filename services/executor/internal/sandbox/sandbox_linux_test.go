package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
)

// A site is a made-up installation. Its files are open to all, so that only the sandbox protects them.
type site struct {
	*testing.T
	sandbox *Sandbox
	policy  Policy
	top     string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{T: t, top: must(os.MkdirTemp("", "site"))}
	t.Cleanup(func() { _ = os.RemoveAll(s.top) })
	s.check(os.Chmod(s.top, 0o755))
	for _, file := range []string{"opt/public", "opt/key", "opt/data/secret", "runs/other/file", "elsewhere"} {
		s.check(os.MkdirAll(filepath.Dir(s.path(file)), 0o755), os.WriteFile(s.path(file), []byte("content"), 0o644))
	}
	s.policy = Policy{Work: s.path("runs/work"), Home: s.path("runs/home"), ReadOnly: []string{s.path("opt")}}
	s.check(os.Mkdir(s.policy.Work, 0o700), os.Mkdir(s.policy.Home, 0o700), os.Symlink("data", s.path("opt/link")))
	s.sandbox = must(New(Options{Private: []string{s.path("opt/link"), s.path("opt/key"), s.path("runs")}}))
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.top, name) }

func (s *site) check(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func (s *site) allows(command string) string {
	s.Helper()
	output, err := call(s.Context(), s.sandbox, s.policy, command, "TOP="+s.top)
	if err != nil {
		s.Errorf("%s: %v: %s", command, err, output)
	}
	return strings.TrimSpace(output)
}

func (s *site) refuses(command, reason string) {
	s.Helper()
	output, err := call(s.Context(), s.sandbox, s.policy, command, "TOP="+s.top)
	if err == nil || errors.Is(err, tool.ErrSandbox) || !strings.Contains(strings.ToLower(output), reason) {
		s.Errorf("%s gave %q, %v; want %q", command, output, err, reason)
	}
}

// copySelf holds off forks, since a child that inherited the open file would make the copy "busy" to whoever runs it.
func copySelf(to string) error {
	program := must(os.ReadFile("/proc/self/exe"))
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(to, program, 0o755)
}

// TestOtherAccount runs the whole suite again as an ordinary user, if it is not one already.
func TestOtherAccount(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if os.Geteuid() != 0 {
		if got := s.allows("id -u"); got != fmt.Sprint(os.Geteuid()) {
			t.Errorf("an ordinary user's command ran as %s", got)
		}
		return
	}
	// Running the link needs no way through the folders above the test binary.
	suite := exec.CommandContext(t.Context(), "/proc/self/exe")
	suite.Dir, suite.Env = s.top, []string{"PATH=" + defaultPath}
	suite.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 60700, Gid: 60700}}
	if output, err := suite.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestShellConfined(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	testShell(t, s.sandbox, s.policy)
}

// eachLayout also tries root without a mount namespace, as in most containers.
func eachLayout(t *testing.T, test func(*site)) {
	t.Helper()
	s := newSite(t)
	test(s)
	if s.sandbox.mounts {
		s = newSite(t)
		s.sandbox.mounts = false
		test(s)
	}
}

func TestFiles(t *testing.T) {
	t.Parallel()
	eachLayout(t, func(s *site) {
		s.allows(`cat $TOP/opt/public && mkdir d && echo made >$TMPDIR/f && ln $TMPDIR/f $TOP/runs/work/d/f && touch "$(printf 'x\377')"`)
		for _, command := range []string{
			"cat $TOP/opt/key", "cat $TOP/opt/data/secret", "cat $TOP/opt/link/secret", "ls $TOP/opt/data",
			"cat $TOP/runs/other/file", "ls ..", "cat $TOP/elsewhere", "ln -s $TOP/elsewhere out && cat out",
			"echo x >$TOP/opt/public", "rm -f $TOP/opt/public", "touch $TOP/new",
		} {
			s.refuses(command, "permission denied")
		}
		if got := string(must(os.ReadFile(s.path("runs/work/d/f")))); got != "made\n" {
			t.Errorf("the executor read %q", got)
		}
		s.check(os.Mkdir(s.path("runs/work/later"), 0o700), os.WriteFile(s.path("runs/work/later/f"), []byte("a"), 0o600))
		if got := s.allows("echo b >>later/f && cat later/f"); got != "ab" {
			t.Errorf("the executor's file became %q", got)
		}
		if owner := must(os.Stat(s.path("elsewhere"))).Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
			t.Errorf("a link's target was handed to %d", owner)
		}
	})
}

func TestClosedFolderAboveWorkspace(t *testing.T) {
	t.Parallel()
	eachLayout(t, func(s *site) {
		s.check(os.Chmod(s.top, 0o700), os.Symlink("runs", s.path("alias")))
		s.policy.Home = s.path("alias/home")
		if os.Geteuid() == 0 && !s.sandbox.mounts {
			if _, err := call(t.Context(), s.sandbox, s.policy, "true"); !errors.Is(err, tool.ErrSandbox) {
				t.Errorf("an unreachable workspace gave %v", err)
			}
			return
		}
		s.allows("cat $TOP/opt/public >$TOP/runs/work/copy && cp copy $HOME")
		s.refuses("cat $TOP/opt/key", "permission denied")
		if mode := must(os.Stat(s.top)).Mode().Perm(); mode != 0o700 || string(must(os.ReadFile(s.path("runs/home/copy")))) != "content" {
			t.Errorf("the folder's mode is %v, or the copy is wrong", mode)
		}
	})
}

func TestPrivileges(t *testing.T) {
	t.Parallel()
	eachLayout(t, func(s *site) {
		s.policy.Proc = true
		status := s.allows("cat /proc/self/status")
		for _, want := range []string{"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
			if !strings.Contains(status, want) {
				t.Errorf("no %q in %s", want, status)
			}
		}
		if os.Geteuid() != 0 {
			return
		}
		s.refuses("chmod 777 $TOP/elsewhere", "not permitted")
		s.refuses("chown $(id -u) $TOP/elsewhere", "not permitted")
		if ids := s.allows("id -u; id -G"); ids != fmt.Sprintf("%d\n%[1]d", must(runID(s.policy.Work))) {
			t.Errorf("the user and groups are %q", ids)
		}
	})
}

func TestOtherProcesses(t *testing.T) {
	t.Parallel()
	neighbour := exec.CommandContext(t.Context(), "sleep", "600")
	neighbour.Env = []string{"SECRET=1"}
	if err := neighbour.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = neighbour.Wait() })
	proc := fmt.Sprintf("/proc/%d/", neighbour.Process.Pid)
	eachLayout(t, func(s *site) {
		s.refuses("cat "+proc+"environ", proc)
		s.refuses("cat "+proc+"cmdline", proc)
		if os.Geteuid() == 0 || must(ll.LandlockGetABIVersion()) >= 6 {
			s.refuses(fmt.Sprint("kill -0 ", neighbour.Process.Pid), "not permitted")
		}
		s.policy.Proc = true
		s.allows("cat /proc/self/maps | wc -l && cat /proc/self/environ")
		s.refuses("cat "+proc+"environ", proc)
	})
}

func TestKilledExecutorLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	executor := exec.CommandContext(t.Context(), "/proc/self/exe", "execute", s.policy.Work)
	s.check(executor.Start())
	pid := awaitPID(t, s.path("runs/work/pid"))
	s.check(executor.Process.Kill())
	_ = executor.Wait()
	for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a confined process outlived the executor")
		}
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.policy.Proc, s.sandbox.limits = true, limits{FileBytes: 4096, OpenFiles: 64, MemoryBytes: 512 << 20, Processes: 20}
	if got := s.allows("ulimit -Hn; ulimit -Hc; ulimit -Hd"); got != "64\n0\n524288" {
		t.Errorf("the limits are %q", got)
	}
	s.refuses("head -c 5000 /dev/zero >big", "file size limit")
	if os.Geteuid() == 0 {
		s.refuses("for i in $(seq 30); do sleep 600 & done", "fork")
	}
}

func TestFailsClosed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.allows("mkdir home && chmod 0 . $HOME")
	s.allows("ls")
	for name, p := range map[string]Policy{
		"missing workspace":     {Work: s.path("missing"), Home: s.policy.Home},
		"home in workspace":     {Work: s.policy.Work, Home: s.path("runs/work/home")},
		"relative workspace":    {Work: ".", Home: s.policy.Home},
		"private and writable":  {Work: s.path("opt"), Home: s.policy.Home},
		"private and read-only": {Work: s.policy.Work, Home: s.policy.Home, ReadOnly: []string{s.path("opt/data")}},
	} {
		if output, err := call(t.Context(), s.sandbox, p, "echo ran"); output != "" || !errors.Is(err, tool.ErrSandbox) {
			t.Errorf("%s: got %q, %v", name, output, err)
		}
	}
	_, err := s.sandbox.Start(s.policy, supervise.Command{Path: s.path("opt/missing")})
	if err == nil || errors.Is(err, tool.ErrSandbox) || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("a missing program gave %v", err)
	}
}

func TestConversation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	stdin, send, inErr := os.Pipe()
	receive, stdout, outErr := os.Pipe()
	s.check(inErr, outErr)
	process := must(s.sandbox.Start(s.policy, supervise.Command{Path: "/bin/cat", Stdin: stdin, Stdout: stdout}))
	s.check(stdin.Close(), stdout.Close())
	for _, word := range []string{"one", "two"} {
		var got string
		must(fmt.Fprintln(send, word))
		if must(fmt.Fscanln(receive, &got)); got != word {
			t.Errorf("sent %q and got %q", word, got)
		}
	}
	process.Stop(0)
	if exit := must(process.Wait()); exit.Signal != syscall.SIGKILL {
		t.Errorf("it ended with %+v", exit)
	}
	s.check(send.Close(), receive.Close())
}

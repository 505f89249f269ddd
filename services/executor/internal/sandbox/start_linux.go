package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
)

const (
	// These versions of Landlock were the first to have rules for moving files between folders, for truncation and for TCP.
	referABI, truncateABI, tcpABI = 2, 3, 4

	setupTimeout = time.Minute
)

func (s *Sandbox) probe() (err error) {
	switch s.abi, err = ll.LandlockGetABIVersion(); {
	case err != nil:
		return fmt.Errorf("the kernel offers no Landlock (it is older than Linux 5.13, or Landlock is not built in, not enabled at boot, or blocked by a container): %w", err)
	case auditArch[runtime.GOARCH] == 0:
		return errors.New("the sandbox needs amd64 or arm64, and this is " + runtime.GOARCH)
	}
	if os.Geteuid() != 0 {
		return s.try()
	}
	if s.mounts = true; s.try() == nil {
		return nil
	}
	s.mounts = false
	// The workspaces' parent is among the private paths, so one of them must be open to pass through.
	if len(s.private) > 0 && !slices.ContainsFunc(s.private, passable) {
		return errors.New("root cannot make a mount namespace here, and no other user can reach the workspaces: " +
			"run Belfry as an ordinary user, or make the folders that lead to them searchable (chmod o+x)")
	}
	return s.try()
}

func passable(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir() && closedAncestor(filepath.Join(dir, "run"), nobody) == ""
}

func (s *Sandbox) try() error {
	dir, err := os.MkdirTemp("", "belfry-sandbox-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	process, err := s.Start(Policy{Work: dir, Home: dir}, supervise.Command{Path: "/bin/sh", Args: []string{"-c", ":"}})
	if err != nil {
		return err
	}
	exit, err := process.Wait()
	if err == nil && exit.Code != 0 {
		return fmt.Errorf("a shell in the sandbox exited with code %d", exit.Code)
	}
	return err
}

func (s *Sandbox) start(p Policy, c supervise.Command) (*supervise.Process, error) {
	if strings.ContainsRune(c.Path+strings.Join(c.Args, "")+strings.Join(c.Env, ""), 0) {
		return nil, errors.New("the command or its environment holds a NUL character")
	}
	if len(p.ConnectPorts) > 0 && s.abi < tcpABI {
		return nil, errors.New("allowing TCP ports needs Linux 6.7 or later: allow hosts instead")
	}
	report, err := newReport()
	if err != nil {
		return nil, unprepared(err)
	}
	defer report.close()
	todo := plan{Policy: p, Limits: s.limits, Private: s.private, Mounts: s.mounts, ABI: s.abi, Report: report.path, Proxied: p.Network != nil}
	var mailbox int
	if todo.Proxied {
		if mailbox, err = openMailbox(report.path, unix.Bind); err != nil {
			return nil, unprepared(err)
		}
		defer unix.Close(mailbox)
	}
	encoded, err := json.Marshal(todo)
	if err != nil {
		return nil, unprepared(err)
	}
	// The child may still be root when it loads, so it must not meet the likes of LD_PRELOAD under their own names.
	env := []string{"GOMAXPROCS=1", planVariable + "=" + string(encoded)}
	for _, entry := range c.Env {
		env = append(env, passPrefix+entry)
	}
	c.Path, c.Args, c.Env = "/proc/self/exe", append([]string{childMark, c.Path}, c.Args...), env
	process, err := supervise.Start(c)
	if err != nil {
		return nil, unprepared(err)
	}
	if err = report.read(); err == nil && todo.Proxied {
		err = p.answerConnects(mailbox)
	}
	if err != nil {
		process.Stop(0)
		_, _ = process.Wait() // The report says more than the exit does.
		return nil, err
	}
	return process, nil
}

// A report is a named pipe on which the child says how far it got. The command never
// holds it, so nothing that a command prints or returns can pass for a failed setup.
type report struct {
	path string
	// Until the child has opened the pipe, writer keeps reader from seeing its end.
	reader, writer *os.File
}

func newReport() (*report, error) {
	dir, err := os.MkdirTemp("", "belfry-sandbox-")
	if err != nil {
		return nil, err
	}
	r := &report{path: filepath.Join(dir, "report")}
	if err = unix.Mkfifo(r.path, 0o600); err == nil {
		r.reader, err = os.OpenFile(r.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	}
	if err == nil {
		r.writer, err = os.OpenFile(r.path, os.O_WRONLY, 0)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *report) read() error {
	err := r.reader.SetReadDeadline(time.Now().Add(setupTimeout))
	if err == nil {
		_, err = io.ReadFull(r.reader, make([]byte, len(saidHello)))
	}
	if err := errors.Join(err, r.writer.Close()); err != nil {
		return unprepared(err)
	}
	said, err := io.ReadAll(r.reader)
	switch failure, confined := strings.CutPrefix(string(said), saidConfined); {
	case err != nil:
		return unprepared(err)
	case len(said) == 0:
		return unprepared(errors.New("the process died while it was being confined"))
	case !confined:
		return unprepared(errors.New(failure))
	case failure != "":
		return errors.New(failure)
	}
	return nil
}

func (r *report) close() {
	_ = errors.Join(r.reader.Close(), r.writer.Close(), os.RemoveAll(filepath.Dir(r.path)))
}

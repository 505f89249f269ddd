//go:build linux

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var (
	apart     = flag.Bool("apart", false, "TestChaos sets this for its own process")
	ownMounts = flag.Bool("own-mounts", false, "TestChaos sets this if that process has a mount namespace of its own")
)

// runApart runs the test in a process of its own, which can be suspended without other tests, and whose mounts nobody else sees.
func runApart(t *testing.T) {
	t.Helper()
	// Pdeathsig comes when the thread that started the process ends. Under root, starting PostgreSQL ends whichever free thread it used.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := func(attr syscall.SysProcAttr) (*exec.Cmd, error) {
		cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$", "-test.v", "-apart",
			fmt.Sprint("-own-mounts=", attr.Unshareflags != 0), "-binary="+belfry(t), "-released="+*released,
			fmt.Sprint("-faults=", *faultCount), fmt.Sprint("-seed=", *faultSeed))
		attr.Pdeathsig = syscall.SIGKILL
		cmd.SysProcAttr, cmd.Stdout = &attr, t.Output()
		cmd.Stderr = cmd.Stdout
		return cmd, cmd.Start()
	}
	attr := syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags, attr.AmbientCaps = syscall.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	cmd, err := start(attr)
	if err != nil {
		t.Logf("no disk will be filled, since this machine allows no mount namespace: %v", err)
		cmd = must(start(syscall.SysProcAttr{}))
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

// A disk is a small filesystem in memory, or else a plain folder.
type disk struct {
	dir     string
	mounted bool
}

const diskSize = "size=2g"

func newDisk(t *testing.T) disk {
	t.Helper()
	d := disk{t.TempDir(), *ownMounts}
	if d.mounted {
		if err := unix.Mount("tmpfs", d.dir, "tmpfs", 0, diskSize+",mode=755"); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = unix.Unmount(d.dir, unix.MNT_DETACH) })
	}
	return d
}

// fill shrinks the disk to little more than it holds, and writes to it until that fails.
func (d disk) fill(t *testing.T) (free func()) {
	t.Helper()
	const spare = 32 << 20
	var stat unix.Statfs_t
	err := unix.Statfs(d.dir, &stat)
	if err == nil {
		err = unix.Mount("", d.dir, "", unix.MS_REMOUNT, fmt.Sprint("size=", (stat.Blocks-stat.Bfree)*uint64(stat.Bsize)+spare))
	}
	ballast := filepath.Join(d.dir, "ballast")
	if err == nil {
		err = os.WriteFile(ballast, make([]byte, 2*spare), 0o600)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("want a full disk, got %v", err)
	}
	return func() {
		if err := errors.Join(os.Remove(ballast), unix.Mount("", d.dir, "", unix.MS_REMOUNT, diskSize)); err != nil {
			t.Fatal(err)
		}
	}
}

// fillDisks fills one disk, or all. A server may give up for want of space, so mending restarts it, as its operator would.
func (c *chaos) fillDisks() (mend func()) {
	full := []string{theDatabase, theBus, theWorkspaces}
	if nth := c.rand.IntN(len(full) + 1); nth < len(full) {
		full = full[nth : nth+1]
	}
	c.t.Logf("full: %v", full)
	c.harms(full...)
	var frees []func()
	for _, name := range full {
		frees = append(frees, c.disks[name].fill(c.t))
	}
	// Every task that fires each second meets it.
	time.Sleep(1500 * time.Millisecond)
	return func() {
		for _, free := range frees {
			free()
		}
		if slices.Contains(full, theDatabase) {
			c.stopPostgres()
			c.startPostgres()
		}
		if slices.Contains(full, theBus) {
			c.bus.stop(0, 1, 2)
			c.bus.start(0, 1, 2)
		}
	}
}

// suspension outlasts a lease, and the longest stall that an api overlooks.
const suspension = 6 * time.Second

// suspend stops this process and all that descend from it, while the clock goes on.
func (c *chaos) suspend() (mend func()) {
	stopped := stopChildren(os.Getpid())
	err := exec.Command("sh", "-c", `kill -STOP $PPID; sleep $0; kill -CONT $PPID`, fmt.Sprint(suspension.Seconds())).Run()
	c.wakings = append(c.wakings, time.Now())
	for _, pid := range stopped {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return func() {}
}

func (c *chaos) suspendedThrough(from, to time.Time) bool {
	return slices.ContainsFunc(c.wakings, func(woke time.Time) bool { return from.After(woke.Add(-suspension)) && to.Before(woke) })
}

// watchLag notes when the machine is so busy that this process, which holds the proxies and NATS, waits long for a core.
func (c *chaos) watchLag() {
	const tick, tooLong = 100 * time.Millisecond, 600 * time.Millisecond
	last := time.Now()
	c.meddle(tick, func(int) {
		now := time.Now()
		if gap := now.Sub(last); gap > tooLong && gap < suspension {
			c.lags = append(c.lags, now)
		}
		last = now
	})
}

func (c *chaos) lagged(from, to time.Time) bool {
	return slices.ContainsFunc(c.lags, func(at time.Time) bool { return at.After(from) && at.Before(to) })
}

// stopChildren stops each process before it looks for that one's children, and returns them all.
func stopChildren(parent int) (stopped []int) {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))) {
		children, _ := os.ReadFile(list) // The thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			pid := must(strconv.Atoi(child))
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			stopped = append(append(stopped, pid), stopChildren(pid)...)
		}
	}
	return stopped
}

package supervise

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names the running program, even if its file has been replaced or deleted.
func executable() (string, error) { return "/proc/self/exe", nil }

var childAttributes = syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}

// adopt makes this process the parent of every orphan below it. It also closes its memory, which
// may still hold the environment of earlier commands, to the other processes of its account.
func adopt() error {
	return os.NewSyscallError("prctl", errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)))
}

// awaitOrphans has nothing to wait for: orphans are children here.
func awaitOrphans(int) {}

// signalAll signals each group that has a descendant in it. A group cannot span
// sessions, so none of them holds a stranger. Parents come first, or a script
// could see its child end, and go on to its next line.
func signalAll(_ int, signals ...syscall.Signal) {
	self, signalled := os.Getpid(), map[int]bool{}
	for _, p := range scan().descendants(self) {
		target := -p.group
		if p.group == self {
			target = p.pid
		} else if p.group <= 1 || signalled[target] {
			continue
		}
		signalled[target] = true
		for _, sig := range signals {
			_ = syscall.Kill(target, sig) // It may have ended since.
		}
	}
}

// processNames returns the name and ID of up to most descendants. It leaves out their arguments, which may hold secrets.
func processNames(most int) (names []string) {
	found := scan().descendants(os.Getpid())
	for _, p := range found[:min(most, len(found))] {
		names = append(names, fmt.Sprintf("%s (PID %d)", p.name, p.pid))
	}
	return names
}

type process struct {
	pid, parent, group int
	name               string
}

// memoryByTree returns a function that tells how many bytes the processes below one hold, apart from files.
func memoryByTree() func(root int) uint64 {
	all := scan()
	return func(root int) (total uint64) {
		for _, p := range all.descendants(root) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid)) // It may have ended since.
			for _, field := range []string{"\nRssAnon:", "\nRssShmem:"} {
				var kib uint64
				_, value, _ := bytes.Cut(status, []byte(field))
				_, _ = fmt.Sscan(string(value), &kib)
				total += kib << 10
			}
		}
		return total
	}
}

// A family has each process's children.
type family map[int][]process

func scan() family {
	children := family{}
	// A process that cannot be read has ended, or is found on the next pass.
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
			if p, ok := parseStat(pid, stat); ok {
				children[p.parent] = append(children[p.parent], p)
			}
		}
	}
	return children
}

// descendants takes the processes below root out of the family.
func (children family) descendants(root int) []process {
	found := []process{{pid: root}}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		// An ID that was reused during the scan could otherwise close a loop.
		delete(children, found[i].pid)
	}
	return found[1:]
}

// parseStat reads "PID (NAME) STATE PARENT GROUP …", where the name may hold anything.
func parseStat(pid int, stat []byte) (process, bool) {
	open, closed := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || closed < open {
		return process{}, false
	}
	p, state := process{pid: pid, name: string(stat[open+1 : closed])}, ""
	_, err := fmt.Sscan(string(stat[closed+1:]), &state, &p.parent, &p.group)
	return p, err == nil
}

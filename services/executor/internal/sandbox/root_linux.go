package sandbox

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	nobody = 65534
	// maxDepth bounds the descriptors that handing over a tree takes. Anything deeper keeps its owner.
	maxDepth = 256
)

// leaveRoot becomes the run's own user. Landlock alone would leave root free to
// change any file's mode and owner.
func (p plan) leaveRoot(ruleset int) error {
	id, err := runID(p.Work)
	if err != nil {
		return err
	}
	// Opening /dev/stdout opens the pipe anew, which only its owner may do.
	for fd := range 3 {
		var fsys unix.Statfs_t
		if unix.Fstatfs(fd, &fsys) == nil && fsys.Type == unix.PIPEFS_MAGIC {
			if err := unix.Fchown(fd, id, id); err != nil {
				return fmt.Errorf("handing over stream %d: %w", fd, err)
			}
		}
	}
	if p.Mounts {
		if err := p.mount(ruleset, id); err != nil {
			return fmt.Errorf("arranging the mounts: %w", err)
		}
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setresgid(id, id, id), syscall.Setresuid(id, id, id)); err != nil {
		return fmt.Errorf("becoming user %d: %w", id, err)
	}
	// A change of user clears the signal that the supervisor asked for.
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}

// runID picks a user and group ID from ranges that distributions and systemd leave
// unassigned. Being a hash, it needs no bookkeeping between calls or executors.
func runID(work string) (int, error) {
	mapped, err := os.ReadFile("/proc/self/uid_map")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	first, count := uint32(0x7000_0000), uint32(1<<27)
	if err == nil && !strings.Contains(string(mapped), "4294967295") {
		// A container with a user namespace seldom has more than 65,536 IDs.
		first, count = 60706, 478
	}
	sum := sha256.Sum256([]byte(work))
	return int(first + binary.BigEndian.Uint32(sum[:])%count), nil
}

// handOver gives the writable folders to the run's own user, if it has one.
func (p Policy) handOver() error {
	if os.Geteuid() != 0 {
		return nil
	}
	id, err := runID(p.Work)
	if err != nil {
		return err
	}
	for _, dir := range []string{p.Work, p.Home} {
		if err := handOverTree(dir, id); err != nil {
			return fmt.Errorf("handing %s to user %d: %w", dir, id, err)
		}
	}
	return nil
}

func handOverTree(dir string, id int) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return errors.Join(root.Lchown(".", id, id), handOverEntries(root, id, maxDepth))
}

// handOverEntries works through os.Root, so that no link leads it out of the tree.
func handOverEntries(dir *os.Root, id, depth int) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil || depth == 0 {
		return err
	}
	for _, entry := range entries {
		// A command that is still running may remove what was listed.
		if err := handOverEntry(dir, entry.Name(), id, depth); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func handOverEntry(dir *os.Root, name string, id, depth int) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	// A file with a second name may also be somebody else's.
	if stat := info.Sys().(*syscall.Stat_t); int(stat.Uid) != id && (info.IsDir() || stat.Nlink == 1) {
		err = dir.Lchown(name, id, id)
	}
	if err != nil || !info.IsDir() {
		return err
	}
	sub, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer sub.Close()
	return handOverEntries(sub, id, depth-1)
}

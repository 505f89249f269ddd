//go:build !linux

package supervise

import (
	"os"
	"syscall"
	"time"
)

func executable() (string, error) { return os.Executable() }

var childAttributes = syscall.SysProcAttr{Setpgid: true}

func adopt() error { return nil }

// awaitOrphans polls, because the group's orphans are no longer this process's children.
func awaitOrphans(group int) {
	for pause := firstPoll; syscall.Kill(-group, 0) == nil; pause = min(2*pause, slowestPoll) {
		time.Sleep(pause)
	}
}

func signalAll(group int, signals ...syscall.Signal) {
	for _, sig := range signals {
		_ = syscall.Kill(-group, sig) // The group may be empty by now.
	}
}

// processNames has no list of processes to read here.
func processNames(int) []string { return []string{"a process in its group"} }

// memoryByTree is not needed here, since only Linux has containers to keep within.
func memoryByTree() func(root int) uint64 { return func(int) uint64 { return 0 } }

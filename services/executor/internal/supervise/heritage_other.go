//go:build !linux

package supervise

import (
	"strconv"
	"syscall"
)

// heritage describes what a child inherits, and another process can change. Here that is the priority.
func heritage() string {
	priority, _ := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	return strconv.Itoa(priority)
}

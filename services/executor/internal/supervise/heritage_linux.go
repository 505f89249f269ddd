package supervise

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// resourceLimits is the kernel's RLIM_NLIMITS, and ioPriorityOfProcess its IOPRIO_WHO_PROCESS.
	resourceLimits      = 16
	ioPriorityOfProcess = 1
)

// heritage describes what a child of this thread inherits, and another process can change, as `renice` and `prlimit` do.
// What cannot be read is the same each time.
func heritage() string {
	scheduling, _ := unix.SchedGetAttr(0, 0)
	ioPriority, _, _ := unix.RawSyscall(unix.SYS_IOPRIO_GET, ioPriorityOfProcess, 0, 0)
	var cpus unix.CPUSet
	_ = unix.SchedGetaffinity(0, &cpus)
	var limits [resourceLimits]unix.Rlimit
	for resource := range limits {
		_ = unix.Getrlimit(resource, &limits[resource])
	}
	oomScore, _ := os.ReadFile("/proc/self/oom_score_adj")
	cgroups, _ := os.ReadFile("/proc/self/cgroup")
	return fmt.Sprint(scheduling, ioPriority, cpus, limits, string(oomScore), string(cgroups))
}

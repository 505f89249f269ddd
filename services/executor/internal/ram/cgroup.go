// Package ram keeps commands from using up the memory of the executor's container, for which the kernel would kill all of it.
package ram

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// unlimited is below the number by which the first version of cgroups says that there is no limit.
const unlimited = 1 << 60

// A layout is how one version of cgroups names things.
type layout struct {
	mount, limitFile string
	// held names the lines of memory.stat that count what the kernel cannot take back, as it can the cache of files.
	held []string
}

var (
	version1 = layout{"sys/fs/cgroup/memory", "memory.limit_in_bytes", []string{"total_rss", "total_shmem"}}
	version2 = layout{"sys/fs/cgroup", "memory.max", []string{"anon", "shmem", "sock", "slab_unreclaimable", "pagetables", "kernel_stack"}}
)

// A Cgroup is a group of processes with a limit on their memory. The zero Cgroup has none.
type Cgroup struct {
	// Limit is in bytes.
	Limit uint64

	root fs.FS
	dir  string
	held []string
}

// Find returns the cgroup with the lowest limit among those that this process is in. Root is the machine's files.
func Find(root fs.FS) Cgroup {
	var found Cgroup
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup") // Only Linux has it.
	for line := range strings.Lines(string(memberships)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		version := version2
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			version = version1
		} else if controllers != "" {
			continue
		}
		// A container may see only its own cgroup, at the top, whatever the path says.
		for dir := path.Join(version.mount, group); strings.HasPrefix(dir, version.mount); dir = path.Dir(dir) {
			text, _ := fs.ReadFile(root, path.Join(dir, version.limitFile))
			limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
			if err == nil && limit < unlimited && (found.Limit == 0 || limit < found.Limit) {
				found = Cgroup{Limit: limit, root: root, dir: dir, held: version.held}
			}
		}
	}
	return found
}

// used returns how many bytes of the limit are taken for good.
func (c Cgroup) used() (total uint64, err error) {
	stat, err := fs.ReadFile(c.root, path.Join(c.dir, "memory.stat"))
	for line := range strings.Lines(string(stat)) {
		if name, value, _ := strings.Cut(line, " "); slices.Contains(c.held, name) {
			bytes, err := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
			if err != nil {
				return 0, fmt.Errorf("reading %s in memory.stat: %w", name, err)
			}
			total += bytes
		}
	}
	return total, err
}

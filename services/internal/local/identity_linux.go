package local

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// secbitNoSetuidFixup is SECBIT_NO_SETUID_FIXUP of capabilities(7).
const secbitNoSetuidFixup = 1 << 2

// rootIdentities lists the ways for root to run PostgreSQL as acct, least
// privileged first. All but the first can pass through a directory like /root.
func rootIdentities(acct account) []identity {
	return []identity{
		acct.identity(),
		withCapability(acct, "CAP_DAC_READ_SEARCH", unix.CAP_DAC_READ_SEARCH),
		// Containers are usually granted this one and not the narrower one.
		withCapability(acct, "CAP_DAC_OVERRIDE", unix.CAP_DAC_OVERRIDE),
		// Some sandboxes have no second user to change to.
		inUserNamespace(acct),
	}
}

func withCapability(acct account, name string, capability uintptr) identity {
	id := acct.identity()
	id.name = "with " + name
	id.attr.AmbientCaps = []uintptr{capability}
	// PostgreSQL checks its own binaries with access(2), which would ignore the capability.
	id.prepare = func() error {
		return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_SECUREBITS, secbitNoSetuidFixup, 0, 0, 0))
	}
	return id
}

// inUserNamespace shows root to PostgreSQL as acct. The files stay root's.
func inUserNamespace(acct account) identity {
	return identity{
		name:  "in a user namespace",
		owner: &account{},
		attr: syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: int(acct.uid), HostID: 0, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: int(acct.gid), HostID: os.Getegid(), Size: 1}},
		},
	}
}

package process

import "golang.org/x/sys/unix"

// Conceal closes this process's environment and memory, which hold keys, to the
// other processes of its account. The programs that it starts are not affected.
func Conceal() {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // It fails only for a value other than 0 or 1.
}

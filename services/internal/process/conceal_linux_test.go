package process

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestConcealClosesTheEnvironmentToChildren(t *testing.T) {
	t.Parallel()
	// Neither concealing nor giving up root can be undone, so the test goes on in a copy.
	if os.Getenv("CONCEAL_COPY") == "" {
		self := exec.Command("/proc/self/exe", "-test.run="+t.Name())
		self.Env, self.Dir = []string{"CONCEAL_COPY=1", "PATH=" + os.Getenv("PATH")}, "/"
		if out, err := self.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	const nobody = 65534
	if os.Geteuid() == 0 {
		// A change of user conceals a process by itself.
		if syscall.Setgid(nobody) != nil || syscall.Setuid(nobody) != nil || unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0) != nil {
			t.Fatal("could not become an ordinary user")
		}
	}
	read := func(pid string) error { return exec.Command("/bin/sh", "-c", "cat /proc/"+pid+"/environ").Run() }
	if err := read("$PPID"); err != nil {
		t.Fatalf("before: %v", err)
	}
	Conceal()
	if read("$PPID") == nil {
		t.Error("a child read the environment")
	}
	if err := read("self"); err != nil {
		t.Errorf("a child cannot read its own: %v", err)
	}
}

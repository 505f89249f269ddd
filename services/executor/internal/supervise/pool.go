package supervise

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// idleLife is how long a supervisor waits for another command. It outlasts the pause between the runs of a task that is due each minute.
const idleLife = 90 * time.Second

// A supervisor is the caller's handle on a supervising process, which ends once its control socket is closed and it has no command.
type supervisor struct {
	process *exec.Cmd
	control *os.File
	expiry  *time.Timer
}

// idle has the supervisors without a command. The last is used first, so that those left over from a burst expire.
var idle struct {
	sync.Mutex
	list []*supervisor
}

// engage gives the files of a command to an idle supervisor, or else to a new one.
func engage(files []*os.File) (*supervisor, error) {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	send := func(s *supervisor) error {
		if err := syscall.Sendmsg(int(s.control.Fd()), []byte{0}, syscall.UnixRights(fds...), nil, 0); err != nil {
			return errors.Join(err, s.retire())
		}
		return nil
	}
	for s := takeIdle(); s != nil; s = takeIdle() {
		// It may have been killed, or have ended because its last command changed it.
		if send(s) == nil {
			return s, nil
		}
	}
	s, err := startSupervisor()
	if err != nil {
		return nil, err
	}
	return s, send(s)
}

func takeIdle() *supervisor {
	idle.Lock()
	defer idle.Unlock()
	for len(idle.list) > 0 {
		s := idle.list[len(idle.list)-1]
		if idle.list = idle.list[:len(idle.list)-1]; s.expiry.Stop() {
			return s
		}
	}
	return nil
}

// DismissIdle ends the supervisors that have no command, and returns once their memory is free.
func DismissIdle() {
	var dismissed []*supervisor
	for s := takeIdle(); s != nil; s = takeIdle() {
		_ = s.process.Process.Kill() // It may have ended already.
		dismissed = append(dismissed, s)
	}
	for _, s := range dismissed {
		_ = s.retire() // It was killed.
	}
}

// rest offers a supervisor, all of whose processes have ended, for another command.
func (s *supervisor) rest() {
	idle.Lock()
	defer idle.Unlock()
	idle.list = append(idle.list, s)
	s.expiry = time.AfterFunc(idleLife, func() {
		idle.Lock()
		idle.list = slices.DeleteFunc(idle.list, func(other *supervisor) bool { return other == s })
		idle.Unlock()
		_ = s.retire() // It has nothing to report.
	})
}

// retire ends a supervisor that is idle or broken, and returns how it had ended if that was not by its own choice.
func (s *supervisor) retire() error { return errors.Join(s.control.Close(), s.process.Wait()) }

func startSupervisor() (*supervisor, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	process := &exec.Cmd{
		Path: self, Args: []string{supervisorName}, Env: []string{"GOMAXPROCS=1"}, ExtraFiles: []*os.File{theirs},
		// In a session of its own, it is spared the Ctrl-C or the kill that is meant for the caller's group.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := process.Start(); err != nil {
		return nil, errors.Join(err, control.Close())
	}
	return &supervisor{process: process, control: control}, nil
}

func socketPair() (a, b *os.File, err error) {
	// Not every system can make a socket that is closed on exec from the start.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control"), nil
}

package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

var errLocked = errors.New("locked by another process")

// LockDir creates dir if need be and claims it for this process. The claim ends
// with unlock or with the process, so a crash leaves nothing to clean up.
func LockDir(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	f, err := tryLock(filepath.Join(dir, "belfry.lock"))
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("another Belfry is using %s: stop it, or choose another --data-dir", dir)
	}
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() {
		// Closing is not enough while a child between fork and exec shares the descriptor.
		_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
		_ = f.Close()
	}), nil
}

// tryLock opens path with an exclusive lock, or returns errLocked.
func tryLock(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the lock file: %w", err)
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return f, nil
}

package local

import (
	"path/filepath"
	"testing"
)

func TestLockDirAdmitsOneAtATime(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	unlock, err := LockDir(dir)
	must(t, err)
	_, err = LockDir(dir)
	wantError(t, err, "another Belfry", dir, "--data-dir")

	unlock()
	unlock()
	unlock, err = LockDir(dir)
	must(t, err)
	unlock()
}

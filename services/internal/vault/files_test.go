package vault

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAReplacedFileKeepsItsOwnerOnlyInTheirOwnFolder(t *testing.T) {
	t.Parallel()
	// Only root can give a file away.
	self, user := os.Geteuid(), os.Geteuid()
	if self == 0 {
		user = 4242
	}
	for _, folderOwner := range []int{user, self} {
		dir := t.TempDir()
		path := filepath.Join(dir, "token")
		var now syscall.Stat_t
		err := errors.Join(WriteText(path, "old"), os.Chown(path, user, -1), os.Chown(dir, folderOwner, -1), WriteText(path, "new"), syscall.Stat(path, &now))
		if err != nil || int(now.Uid) != folderOwner || now.Mode&0o777 != 0o600 {
			t.Errorf("in a folder of %d, the file is %d's with mode %o: %v", folderOwner, now.Uid, now.Mode, err)
		}
	}
}

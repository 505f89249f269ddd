package vault

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// WritePrivate replaces a file that only its owner can read. A crash leaves the old file or the whole new one.
func WritePrivate(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(keepOwner(file, path), write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return Rename(file.Name(), path)
}

// keepOwner lets root replace a user's file, in that user's folder, without taking it from them.
func keepOwner(file *os.File, path string) error {
	var old, folder syscall.Stat_t
	if os.Geteuid() == 0 && syscall.Lstat(path, &old) == nil && syscall.Stat(filepath.Dir(path), &folder) == nil && old.Uid == folder.Uid && old.Uid != 0 {
		return file.Chown(int(old.Uid), int(old.Gid))
	}
	return nil
}

// WriteText is [WritePrivate] for a text. It makes the file's folder if that is missing, for its owner alone.
func WriteText(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return WritePrivate(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Rename returns once the new name would survive a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

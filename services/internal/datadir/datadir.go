// Package datadir looks after the data directory of `belfry up`: its settings, its backups, and the replacing of its database.
package datadir

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// What a data directory holds, beside the files that pkg/client reads.
const (
	// KeyFile has the key of secrets, unless a flag gives another.
	KeyFile = "secret-key"
	// SettingsFile has the variables of `belfry service`.
	SettingsFile = "settings.env"
	// PostgresDir has the private database.
	PostgresDir = "postgres"
	// NATSDir has the private JetStream store.
	NATSDir = "nats"
)

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// HasDatabase reports whether dir holds a private database.
func HasDatabase(dir string) bool { return exists(dir, PostgresDir) }

// HasData reports whether dir holds anything that a restore would replace.
func HasData(dir string) bool { return HasDatabase(dir) || exists(dir, KeyFile) }

// writePrivate replaces a file that only its owner can read. A crash leaves the old file or the whole new one.
func writePrivate(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return rename(file.Name(), path)
}

func writeText(path, text string) error {
	return writePrivate(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// rename returns once the new name would survive a power cut.
func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

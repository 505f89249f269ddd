// Package datadir looks after the data directory of `belfry up`: its settings, its backups, and the replacing of its database.
package datadir

import (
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

package datadir

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// A backup is a zip file of a manifest, a dump, and the small files of the data directory.
const (
	manifestEntry, dumpEntry = "backup.json", "database.dump"
	backupFormat             = 1
)

// A Manifest describes a backup.
type Manifest struct {
	Format int       `json:"format"`
	At     time.Time `json:"at"`
	// Postgres is the oldest major version that can read the dump.
	Postgres int `json:"postgres"`
}

// A Source is a data directory with the database and the key that it uses.
type Source struct {
	Dir, DatabaseURL string
	Key              vault.Key
}

// BackUp writes to file all that the source's Belfry needs to come back. That Belfry may be running.
func (s Source) BackUp(ctx context.Context, file string, log *slog.Logger) error {
	major, err := s.Major(ctx)
	if err != nil {
		return err
	}
	programs, err := local.AtLeast(ctx, major, log)
	if err != nil {
		return err
	}
	entries, err := s.smallFiles()
	if err != nil {
		return err
	}
	now := time.Now()
	manifest, _ := json.Marshal(Manifest{Format: backupFormat, At: now, Postgres: programs.Major}) // These types always encode.
	entries[manifestEntry] = string(manifest)

	return vault.WritePrivate(file, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		create := func(name string) (io.Writer, error) {
			header := &zip.FileHeader{Name: name, Modified: now}
			header.SetMode(0o600)
			return archive.CreateHeader(header)
		}
		for name, text := range entries {
			entry, err := create(name)
			if err == nil {
				_, err = io.WriteString(entry, text)
			}
			if err != nil {
				return err
			}
		}
		dump, err := create(dumpEntry)
		if err != nil {
			return err
		}
		if err := programs.Dump(ctx, s.DatabaseURL, dump); err != nil {
			return err
		}
		// Coming after the dump, this also finds a rotation that has retired the key meanwhile.
		if err := checkKey(ctx, s.DatabaseURL, entries[KeyFile]); errors.Is(err, errWrongKey) {
			return fmt.Errorf("%w: give the right one with --secret-key-file or, if it has just been rotated, try again", err)
		} else if err != nil {
			return err
		}
		return archive.Close()
	})
}

// Major returns the major version of the source's PostgreSQL.
func (s Source) Major(ctx context.Context) (major int, err error) {
	server, err := postgres.Probe(ctx, s.DatabaseURL)
	if server.Version == "" {
		return 0, fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	// A database that fails the probe in another way, as when its disk is full, is the more worth saving.
	_, err = fmt.Sscanf(server.Version, "%d", &major)
	return major, err
}

func (s Source) smallFiles() (map[string]string, error) {
	files := map[string]string{KeyFile: s.Key.SecretKey}
	if s.Key.SecretKeyFile != "" {
		key, err := os.ReadFile(s.Key.SecretKeyFile)
		if err != nil {
			return nil, fmt.Errorf("%w: name the key of secrets with --secret-key-file", err)
		}
		files[KeyFile] = string(key)
	}
	switch token, err := os.ReadFile(filepath.Join(s.Dir, client.TokenFile)); {
	case err == nil:
		files[client.TokenFile] = string(token)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	settings, err := ReadSettings(s.Dir)
	if err != nil || len(settings) == 0 {
		return files, err
	}
	// A restored Belfry has servers and a key of its own, and must not join those of the original.
	for _, name := range []string{"BELFRY_DATABASE_URL", "BELFRY_NATS_URL", "BELFRY_SECRET_KEY", "BELFRY_SECRET_KEY_FILE", "XDG_DATA_HOME"} {
		delete(settings, name)
	}
	maps.DeleteFunc(settings, func(name, _ string) bool { return strings.HasPrefix(name, "PG") })
	files[SettingsFile], err = settings.text()
	return files, err
}

// errWrongKey gives no advice, unlike the vault's errors, because the commands here have different flags.
var errWrongKey = errors.New("the key is not the one that the database's secrets were stored with")

// checkKey fails unless the key is the one of a database's secrets.
func checkKey(ctx context.Context, database, key string) error {
	ring, err := vault.Key{SecretKey: key}.Ring()
	if err != nil {
		return errWrongKey
	}
	switch _, err := keyring.Check(ctx, database, ring); {
	case errors.Is(err, vault.ErrWrongKey), errors.Is(err, vault.ErrNoKey):
		return errWrongKey
	case errors.Is(err, postgres.ErrNotMigrated):
		return nil // A database of an earlier release cannot tell.
	default:
		return err
	}
}

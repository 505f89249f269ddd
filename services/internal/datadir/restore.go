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
	"os"
	"path/filepath"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const (
	maxSmallFileBytes = 1 << 20
	// restoredMark is in the folder of a restored database until Belfry has first started on it.
	restoredMark = "restored"
)

// A Backup is an open backup file.
type Backup struct {
	Manifest
	archive *zip.ReadCloser
	files   map[string]string
}

// OpenBackup reads all of a backup but its dump. The caller must close it.
func OpenBackup(file string) (*Backup, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, fault.Invalid(file, "is not a whole backup of Belfry: %v", err)
	}
	b := &Backup{archive: archive, files: map[string]string{}}
	if err := b.readSmallFiles(); err != nil {
		b.Close()
		return nil, fault.Invalid(file, "is not a backup that this Belfry can read: %v", err)
	}
	return b, nil
}

func (b *Backup) readSmallFiles() error {
	for name, required := range map[string]bool{manifestEntry: true, KeyFile: true, client.TokenFile: false, SettingsFile: false} {
		switch info, err := fs.Stat(b.archive, name); {
		case err != nil && required:
			return fmt.Errorf("it has no %s", name)
		case err != nil:
			continue
		case info.Size() > maxSmallFileBytes || info.Size() < 0:
			return fmt.Errorf("its %s is larger than 1 MiB", name)
		}
		content, err := fs.ReadFile(b.archive, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.files[name] = string(content)
	}
	if err := json.Unmarshal([]byte(b.files[manifestEntry]), &b.Manifest); err != nil {
		return err
	}
	if b.Format != backupFormat {
		return fmt.Errorf("it has format %d, which needs a later release", b.Format)
	}
	delete(b.files, manifestEntry)
	return nil
}

// Close closes the file.
func (b *Backup) Close() { _ = b.archive.Close() }

// Key returns the backup's key of secrets.
func (b *Backup) Key() string { return b.files[KeyFile] }

// Stage builds a replacement for dir's data from the backup, and returns where the present data will be kept.
// Unless catchUp is set, the restored Belfry runs nothing that may have run since the backup.
func (b *Backup) Stage(ctx context.Context, dir string, catchUp bool, log *slog.Logger) (aside string, err error) {
	programs, err := local.AtLeast(ctx, max(b.Postgres, local.MinNewMajor), log)
	if err != nil {
		return "", err
	}
	return stage(dir, func(staged string) error {
		dump, err := b.archive.Open(dumpEntry)
		if err != nil {
			return err
		}
		defer dump.Close()
		server, err := programs.Load(ctx, filepath.Join(staged, PostgresDir), dump)
		if err != nil {
			return err
		}
		// The checksum is tested at the dump's end.
		_, damaged := io.Copy(io.Discard, dump)
		keyErr := checkKey(ctx, server.URL(), b.Key())
		if errors.Is(keyErr, errWrongKey) {
			keyErr = fmt.Errorf("%w: put the right one in the backup's zip file, as %s", keyErr, KeyFile)
		}
		if err := errors.Join(damaged, keyErr, server.Stop()); err != nil {
			return err
		}
		for name, text := range b.files {
			if name == SettingsFile && exists(dir, name) {
				continue
			}
			if err := vault.WriteText(filepath.Join(staged, name), text); err != nil {
				return err
			}
		}
		if catchUp {
			return nil
		}
		return vault.WriteText(filepath.Join(staged, PostgresDir, restoredMark), "")
	})
}

// AfterRestore calls settle if dir's database is a restored one for which settle has not yet succeeded.
func AfterRestore(dir string, settle func() error) error {
	if !exists(dir, PostgresDir, restoredMark) {
		return nil
	}
	if err := settle(); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dir, PostgresDir, restoredMark))
}

// StageUpgrade builds a replacement for the source's private database, on other programs, and returns where
// the present one will be kept. Nothing may write to the source from now on.
func (s Source) StageUpgrade(ctx context.Context, programs local.Installation) (aside string, err error) {
	return stage(s.Dir, func(staged string) error {
		dump, err := os.Create(filepath.Join(staged, dumpEntry))
		if err != nil {
			return err
		}
		defer dump.Close()
		if err := programs.Dump(ctx, s.DatabaseURL, dump); err != nil {
			return err
		}
		if _, err := dump.Seek(0, io.SeekStart); err != nil {
			return err
		}
		server, err := programs.Load(ctx, filepath.Join(staged, PostgresDir), dump)
		if err != nil {
			return err
		}
		if err := server.Stop(); err != nil || !exists(s.Dir, PostgresDir, restoredMark) {
			return err
		}
		return vault.WriteText(filepath.Join(staged, PostgresDir, restoredMark), "")
	})
}

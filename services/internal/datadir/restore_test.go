package datadir

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestARestoreWithAWrongKeyAdvisesNoFlag(t *testing.T) {
	t.Parallel()
	ctx, log, file := t.Context(), servertest.Log(t), filepath.Join(t.TempDir(), "backup.zip")
	source := Source{Dir: t.TempDir(), DatabaseURL: servertest.Database(t), Key: vault.Key{SecretKey: strings.Repeat("a", 32)}}
	db := must(postgres.Open(ctx, source.DatabaseURL, log))
	defer db.Close()
	must(0, keyring.Edit(ctx, db, func(e keyring.Editor) error {
		_, err := e.Retire(ctx, must(source.Key.Ring()))
		return err
	}))
	for _, key := range []string{"", "short"} {
		if err := checkKey(ctx, source.DatabaseURL, key); !errors.Is(err, errWrongKey) {
			t.Errorf("the key %q: %v", key, err)
		}
	}

	must(0, source.BackUp(ctx, file, log))
	backup := must(OpenBackup(file))
	defer backup.Close()
	backup.files[KeyFile] = strings.Repeat("b", 32)
	dir := t.TempDir()
	_, err := backup.Stage(ctx, dir, false, log)
	if !errors.Is(err, errWrongKey) || strings.Contains(err.Error(), "--") || !strings.Contains(err.Error(), KeyFile) || IsPending(dir) {
		t.Errorf("got %v", err)
	}
}

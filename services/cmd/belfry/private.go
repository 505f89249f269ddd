package main

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
	"github.com/belfry-scheduler/belfry/services/up"
)

// localData is the flag of a command that works on the data of a `belfry up`.
type localData struct {
	DataDir string `type:"path" help:"The data directory. Default: that of the 'belfry up' that started last."`
}

func (l localData) dir() (string, error) {
	dir, err := client.LocalDataDir(l.DataDir)
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// isRunning reports whether a `belfry up` holds a data directory. Its files do not tell, since a crash leaves them behind.
func isRunning(dataDir string) bool {
	if _, err := os.Stat(dataDir); err != nil {
		return false
	}
	unlock, err := local.LockDir(dataDir)
	if err == nil {
		unlock()
	}
	return err != nil
}

// An installation is the Belfry that runs on a data directory or, if none does, the one that its service would start.
type installation struct {
	dir     string
	running bool
	// database is empty if nothing names one.
	database string
	key      vault.Key
}

func (l localData) installation() (installation, error) {
	dir, err := l.dir()
	if err != nil {
		return installation{}, err
	}
	settings, err := datadir.ReadSettings(dir)
	if err != nil {
		return installation{}, err
	}
	running, variables := isRunning(dir), up.ReadJoinFile(dir)
	if !running {
		variables = settings
	}
	found := installation{dir: dir, running: running, database: variables["BELFRY_DATABASE_URL"]}
	found.key = cmp.Or(keyIn(variables), found.ownKey())
	// The service may keep a part of how to reach its database, such as PGPASSWORD, outside the URL.
	maps.DeleteFunc(settings, func(name, _ string) bool {
		return found.private() || !strings.HasPrefix(name, "PG") || os.Getenv(name) != ""
	})
	return found, settings.Export()
}

func keyIn(variables map[string]string) vault.Key {
	return vault.Key{SecretKey: variables["BELFRY_SECRET_KEY"], SecretKeyFile: variables["BELFRY_SECRET_KEY_FILE"]}
}

// ownKey is the key that `belfry up` makes if it is given none.
func (i installation) ownKey() vault.Key {
	return vault.Key{SecretKeyFile: filepath.Join(i.dir, datadir.KeyFile)}
}

// private reports whether the database is the one in the data directory. That may be left over from before a move to another.
func (i installation) private() bool { return i.isPrivate(i.database) }

func (i installation) isPrivate(database string) bool {
	return database == "" || local.IsURLOf(up.PostgresDir(i.dir), database)
}

// withDatabase calls use with the database's URL. It runs the private database of a stopped Belfry for as long as that takes.
func (i installation) withDatabase(ctx context.Context, use func(url string) error) error {
	if !i.private() || i.running && i.database != "" {
		return use(i.database)
	}
	if !datadir.HasDatabase(i.dir) {
		return fault.Invalid("--data-dir", "%s has no private database: name another, or give --database-url", i.dir)
	}
	unlock, err := lockData(i.dir)
	if err != nil {
		return err
	}
	defer unlock()
	return usePrivateDatabase(ctx, i.dir, use)
}

// lockData claims the data directory of a stopped `belfry up`, and completes a restore that was cut short.
func lockData(dataDir string) (unlock func(), err error) {
	if unlock, err = local.LockDir(dataDir); err != nil {
		return nil, err
	}
	if err := datadir.SwapPending(dataDir); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// usePrivateDatabase runs the private database, for a caller that has claimed the directory.
func usePrivateDatabase(ctx context.Context, dataDir string, use func(url string) error) error {
	postgres, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: up.PostgresDir(dataDir)})
	if err != nil {
		return err
	}
	return fault.First(use(postgres.URL()), postgres.Stop())
}

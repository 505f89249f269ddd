package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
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

// variablesOf returns the settings of the Belfry that runs on a data directory or, if none does, those that its service would have.
func variablesOf(dataDir string) (map[string]string, error) {
	if isRunning(dataDir) {
		return up.ReadJoinFile(dataDir), nil
	}
	return datadir.ReadSettings(dataDir)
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

// withPrivateDatabase runs the private database of a stopped `belfry up` for as long as use takes.
func withPrivateDatabase(ctx context.Context, dataDir string, use func(url string) error) error {
	if !datadir.HasDatabase(dataDir) {
		return fault.Invalid("--data-dir", "%s has no private database: name another, or give --database-url", dataDir)
	}
	unlock, err := lockData(dataDir)
	if err != nil {
		return err
	}
	defer unlock()
	return usePrivateDatabase(ctx, dataDir, use)
}

// usePrivateDatabase is withPrivateDatabase for a caller that has claimed the directory.
func usePrivateDatabase(ctx context.Context, dataDir string, use func(url string) error) error {
	postgres, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: up.PostgresDir(dataDir)})
	if err != nil {
		return err
	}
	return fault.First(use(postgres.URL()), postgres.Stop())
}

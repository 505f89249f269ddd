package main

import (
	"context"
	"os"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/up"
)

func hasPrivateDatabase(dataDir string) bool {
	_, err := os.Stat(up.PostgresDir(dataDir))
	return err == nil
}

// isRunning reports whether a `belfry up` holds a data directory. Its files do not tell, since a crash leaves them behind.
func isRunning(dataDir string) bool {
	unlock, err := local.LockDir(dataDir)
	if err == nil {
		unlock()
	}
	return err != nil
}

// withPrivateDatabase runs the private database of a stopped `belfry up` for as long as use takes.
func withPrivateDatabase(ctx context.Context, dataDir string, use func(url string) error) error {
	if !hasPrivateDatabase(dataDir) {
		return fault.Invalid("--data-dir", "%s has no private database: name another, or give --database-url", dataDir)
	}
	unlock, err := local.LockDir(dataDir)
	if err != nil {
		return err
	}
	defer unlock()
	postgres, err := local.StartPostgres(ctx, local.PostgresOptions{Dir: up.PostgresDir(dataDir)})
	if err != nil {
		return err
	}
	return fault.First(use(postgres.URL()), postgres.Stop())
}

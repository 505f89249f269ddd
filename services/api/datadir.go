package api

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// ensureOperator makes the first admin on the first start. It returns the oldest
// operator, and the data directory, which is empty if none was given or needed.
func ensureOperator(ctx context.Context, st *stores.Stores, cfg Config) (uuid.UUID, string, error) {
	dir := cfg.DataDir
	operator, err := st.Accounts.EnsureOperator(ctx, func(token string) (err error) {
		if dir == "" {
			if dir, err = unusedDataDir(); err != nil {
				return err
			}
		}
		if err := writeFile(dir, client.TokenFile, token); err != nil {
			return err
		}
		cfg.Log.Info("made the first admin", "token_file", filepath.Join(dir, client.TokenFile))
		return nil
	})
	if err != nil {
		return uuid.Nil, "", fmt.Errorf("making the first admin, whose token goes in --data-dir: %w", err)
	}
	if dir == "" && holdsOurToken(ctx, st, client.DefaultDataDir()) {
		dir = client.DefaultDataDir()
	}
	return operator, dir, nil
}

// holdsOurToken reports whether an earlier start on this database used dir.
func holdsOurToken(ctx context.Context, st *stores.Stores, dir string) bool {
	token, err := os.ReadFile(filepath.Join(dir, client.TokenFile))
	if err == nil {
		_, err = st.Accounts.Authenticate(ctx, strings.TrimSpace(string(token)), "")
	}
	return err == nil
}

// unusedDataDir returns the default directory, or a new one inside it if it
// holds what may be the only copy of another database's token.
func unusedDataDir() (string, error) {
	dir := client.DefaultDataDir()
	if _, err := os.Stat(filepath.Join(dir, client.TokenFile)); err == nil {
		return os.MkdirTemp(dir, "api-")
	}
	return dir, nil
}

// advertise lets local clients find the service, until ctx ends.
func advertise(ctx context.Context, cfg Config, dataDir string, started Started) error {
	if dataDir != "" {
		if err := writeFile(dataDir, client.AddressFile, started.GRPC); err != nil {
			return fmt.Errorf("--data-dir: %w", err)
		}
		defer func() {
			// A successor that shares the directory may have written its own by now.
			if addr, _ := client.LocalAddress(dataDir); addr == started.GRPC {
				os.Remove(filepath.Join(dataDir, client.AddressFile))
			}
		}()
	}
	cfg.Log.Info("serving", "http", started.HTTP, "grpc", started.GRPC)
	if cfg.Started != nil {
		cfg.Started(started)
	}
	<-ctx.Done()
	return nil
}

// writeFile replaces a one-line file that only its owner can read. A reader sees all of it or none.
func writeFile(dir, name, line string) error {
	return vault.WriteText(filepath.Join(dir, name), line+"\n")
}

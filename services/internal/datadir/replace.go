package datadir

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// Data is replaced in two steps, so that a failure loses nothing. The new data is built in stagingDir, which needs no
// claim on the data directory, and is renamed to pendingDir once it is whole. Whoever holds the claim then swaps it in.
const (
	stagingDir, pendingDir = "staging", "pending"
	// asideFile, beside the new data, names the folder that is to keep the old.
	asideFile = "aside"
)

// stage has build fill a folder, and leaves that pending. It returns the folder that will keep the present data.
func stage(dir string, build func(staged string) error) (aside string, err error) {
	unlock, err := local.LockDir(filepath.Join(dir, stagingDir))
	if err != nil {
		return "", err
	}
	defer unlock()
	if IsPending(dir) {
		return "", fmt.Errorf("an earlier restore is still to take effect: wait for it, or remove %s", filepath.Join(dir, pendingDir))
	}
	staged := filepath.Join(dir, stagingDir, "new")
	if err := os.RemoveAll(staged); err != nil {
		return "", err
	}
	defer os.RemoveAll(staged)
	if err := os.Mkdir(staged, 0o700); err != nil {
		return "", err
	}
	if err := build(staged); err != nil {
		return "", err
	}
	aside = "replaced-" + time.Now().UTC().Format("20060102T150405.000Z")
	if err := vault.WriteText(filepath.Join(staged, asideFile), aside); err != nil {
		return "", err
	}
	return filepath.Join(dir, aside), vault.Rename(staged, filepath.Join(dir, pendingDir))
}

// IsPending reports whether new data waits to be swapped in.
func IsPending(dir string) bool { return exists(dir, pendingDir) }

// SwapPending puts pending data, if there is any, in place of dir's own, which it moves aside. The caller
// must hold dir's lock, and run no server on it. If the swap is cut short, the next call goes on from there.
func SwapPending(dir string) error {
	if !IsPending(dir) {
		return nil
	}
	for _, name := range []string{KeyFile, client.TokenFile, SettingsFile, PostgresDir} {
		if err := swap(dir, name); err != nil {
			return fmt.Errorf("replacing %s: %w", filepath.Join(dir, name), err)
		}
	}
	// The messages are about the old database's runs.
	if err := os.RemoveAll(filepath.Join(dir, NATSDir)); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, pendingDir))
}

func swap(dir, name string) error {
	if !exists(dir, pendingDir, name) {
		return nil
	}
	if exists(dir, name) {
		folder, err := os.ReadFile(filepath.Join(dir, pendingDir, asideFile))
		if err != nil {
			return err
		}
		aside := filepath.Join(dir, string(folder))
		if err := os.MkdirAll(aside, 0o700); err != nil {
			return err
		}
		if err := vault.Rename(filepath.Join(dir, name), filepath.Join(aside, name)); err != nil {
			return err
		}
	}
	return vault.Rename(filepath.Join(dir, pendingDir, name), filepath.Join(dir, name))
}

package client

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
)

// The files through which `belfry up` lets local clients find it.
const (
	// TokenFile, in the data directory, holds the first admin's API token.
	TokenFile = "admin-token"
	// AddressFile, in the data directory, holds the gRPC address once the server is ready.
	AddressFile = "grpc-address"
	// CurrentFile, in [DefaultDataDir], holds the path of another data
	// directory if `belfry up` last started with one.
	CurrentFile = "current"
)

// DefaultDataDir returns $XDG_DATA_HOME/belfry, or else ~/.local/share/belfry.
// For an account with no home, the path is relative to the working directory.
func DefaultDataDir() string {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "belfry")
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "belfry")
}

// Local returns a client that acts as the first admin of the `belfry up` that
// keeps its data in dataDir. An empty dataDir means the one that started last.
func Local(dataDir string, opts ...grpc.DialOption) (*Client, error) {
	dataDir, err := LocalDataDir(dataDir)
	if err != nil {
		return nil, err
	}
	addr, err := LocalAddress(dataDir)
	if err != nil {
		return nil, err
	}
	token, err := readLine(dataDir, TokenFile)
	if err != nil {
		return nil, fmt.Errorf("read the admin's token: %w", err)
	}
	return New(addr, token, opts...)
}

// LocalAddress returns the address that [Local] would dial, for calling it with another user's token.
func LocalAddress(dataDir string) (string, error) {
	dataDir, err := LocalDataDir(dataDir)
	if err != nil {
		return "", err
	}
	addr, err := readLine(dataDir, AddressFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no Belfry is running with its data in %s: start one with `belfry up`", dataDir)
	}
	return addr, err
}

// LocalDataDir returns dataDir or, if that is empty, that of the `belfry up` that started last.
func LocalDataDir(dataDir string) (string, error) {
	if dataDir != "" {
		return dataDir, nil
	}
	current, err := readLine(DefaultDataDir(), CurrentFile)
	if errors.Is(err, fs.ErrNotExist) {
		return DefaultDataDir(), nil
	}
	return current, err
}

func readLine(dir, name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(data)), err
}

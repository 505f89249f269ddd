package vault

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const minKeyBytes, maxKeyBytes = 32, 4096

// Key is the flags that give a service its key.
type Key struct {
	SecretKey     string `placeholder:"KEY" help:"The key that encrypts secrets: 32 or more random characters, the same for every api, executor and notifier."`
	SecretKeyFile string `type:"path" placeholder:"FILE" help:"A file that holds that key."`
}

// Ring returns the key, or an empty ring if no flag is set.
func (k Key) Ring() (Ring, error) {
	switch {
	case k == Key{}:
		return nil, nil
	case k.SecretKey != "" && k.SecretKeyFile != "":
		return nil, fault.Invalid("--secret-key", "cannot be given together with --secret-key-file")
	case k.SecretKeyFile != "":
		return ReadKeyFile("--secret-key-file", k.SecretKeyFile)
	}
	return derive("--secret-key", k.SecretKey)
}

// ReadKeyFile returns the key in the file that a flag names.
func ReadKeyFile(flag, path string) (Ring, error) {
	key, err := readKey(path)
	if err != nil {
		return nil, fault.Invalid(flag, "%v", err)
	}
	return derive(flag, key)
}

func derive(flag, key string) (Ring, error) {
	trimmed := strings.TrimSpace(key)
	if len(trimmed) < minKeyBytes || len(key) > maxKeyBytes {
		return nil, fault.Invalid(flag, "the key must have %d to %d bytes: make one with `openssl rand -base64 32`", minKeyBytes, maxKeyBytes)
	}
	derived, err := hkdf.Key(sha256.New, []byte(trimmed), nil, "belfry vault", aesKeyBytes)
	if err != nil {
		return nil, err
	}
	return Ring{aesKey(derived)}, nil
}

func readKey(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	key, err := io.ReadAll(io.LimitReader(file, maxKeyBytes+1))
	return string(key), err
}

// EnsureKeyFile writes a new key to path, unless a file is there. Only one process may call it at a time.
func EnsureKeyFile(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return WriteText(path, rand.Text()+rand.Text()+"\n")
}

// ReplaceKeyFile moves the file next to path, and keeps what was there as old. At every moment, path holds one of the two keys.
func ReplaceKeyFile(path, next, old string) error {
	if err := os.Link(path, old); err != nil {
		return err
	}
	return Rename(next, path)
}

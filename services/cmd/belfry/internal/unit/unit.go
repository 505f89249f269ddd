// Package unit has systemd or launchd keep Belfry running.
package unit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Unit is what a Manager runs.
type Unit struct {
	Command []string
	// StopTimeout is how long the command may take to end, once it is told to.
	StopTimeout time.Duration
}

// A Manager is the system's service manager, as far as Belfry's one unit goes.
type Manager interface {
	// File is where the unit is.
	File() string
	// Logs tells a person where the log is.
	Logs() string
	// Install writes the unit and starts it, after stopping one that runs. It returns any advice for the user.
	Install(ctx context.Context, u Unit) (advice string, err error)
	// Uninstall stops the unit, waits for that, and removes it.
	Uninstall(ctx context.Context) error
	// Running reports whether the unit has a process.
	Running(ctx context.Context) bool
}

// For returns an operating system's manager: the whole machine's if system is set, and otherwise this user's.
func For(goos string, system bool) (Manager, error) {
	home, err := os.UserHomeDir()
	switch {
	case system && goos == "linux":
		return systemd{dir: "/etc/systemd/system"}, nil
	case system && goos == "darwin":
		return launchd{dir: "/Library/LaunchDaemons", domain: "system", log: "/Library/Logs/belfry.log"}, nil
	case err != nil:
		return nil, err
	case goos == "linux":
		config := os.Getenv("XDG_CONFIG_HOME")
		if !filepath.IsAbs(config) {
			config = filepath.Join(home, ".config")
		}
		return systemd{dir: filepath.Join(config, "systemd", "user"), user: true}, nil
	case goos == "darwin":
		library := filepath.Join(home, "Library")
		return launchd{dir: filepath.Join(library, "LaunchAgents"), domain: fmt.Sprint("gui/", os.Getuid()), log: filepath.Join(library, "Logs", "belfry.log")}, nil
	}
	return nil, fmt.Errorf("%s has neither systemd nor launchd", goos)
}

// Installed reports whether the manager has the unit's file.
func Installed(m Manager) bool {
	_, err := os.Stat(m.File())
	return !errors.Is(err, fs.ErrNotExist)
}

func write(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text), 0o644)
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if output = bytes.TrimSpace(output); err != nil {
		return string(output), fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output), nil
}

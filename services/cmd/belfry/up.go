package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/process"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
	"github.com/belfry-scheduler/belfry/services/up"
)

type upCommand struct {
	up.Config
	process.Observing
}

func (c upCommand) Run(ctx context.Context, streams *console.IO) error {
	c.DataDir = cmp.Or(c.DataDir, client.DefaultDataDir())
	if previous, err := client.LocalDataDir(""); err == nil {
		defer pointClientsBack(c.DataDir, previous)
	}
	c.Started = func(started api.Started) {
		if err := pointClientsAt(c.DataDir); err != nil {
			c.Log.Warn("the command line will need --data-dir", "error", err)
		}
		c.welcome(streams.Out, started)
	}
	return served(c.Observe(ctx, "up", func(log *slog.Logger, setReady func(bool)) error {
		c.Log, c.Serving.SetReady = log, setReady
		return up.Run(ctx, c.Config)
	}))
}

// pointClientsAt lets clients that are given no --data-dir find this Belfry.
func pointClientsAt(dataDir string) error {
	home := client.DefaultDataDir()
	if !filepath.IsAbs(home) {
		// With no HOME, the pointer would land in whatever folder Belfry was started from.
		return nil
	}
	pointer := filepath.Join(home, client.CurrentFile)
	if dataDir == home {
		if err := os.Remove(pointer); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return vault.WriteText(pointer, dataDir+"\n")
}

// pointClientsBack returns clients from a Belfry that has stopped to the one before it, if that still runs.
// Otherwise a trial in another folder would leave every later backup reading that folder.
func pointClientsBack(stopped, previous string) {
	if current, _ := client.LocalDataDir(""); current == stopped && answers(previous) {
		_ = pointClientsAt(previous) // The same write succeeded at the start, or was warned of.
	}
}

func (c upCommand) welcome(w io.Writer, started api.Started) {
	belfry := "belfry"
	if strings.Contains(os.Args[0], "go-build") {
		belfry = "go run ./services/cmd/belfry"
	}
	model, name, work := c.Executor.Model, "Morning haiku", `--prompt "Write a haiku about today."`
	if model == "" {
		model, name, work = "none, so prompts will fail: set BELFRY_MODEL to openai/NAME or anthropic/NAME", "Disk space", `--shell "df -h"`
	}
	scheme := "http://"
	if c.Serving.TLSCert != "" {
		scheme = "https://"
	}
	fmt.Fprintf(w, `Belfry is up. Ctrl-C stops it.

  REST     %s
  gRPC     %s
  Token    %s
  Model    %s
  Sign in  %s
           (works once, within %.0f minutes)

Next, in another terminal:

  %s task create --name %q %s --daily 09:00
  %[7]s task run %[8]q --wait

`, scheme+started.HTTP, started.GRPC, filepath.Join(c.DataDir, client.TokenFile), model, started.SignInLink, accounts.LinkLifetime.Minutes(), belfry, name, work)
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/unit"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const (
	// stopMargin is for what stops after the executor: the api, the notifier and the private servers.
	stopMargin = 2 * time.Minute
	// startTimeout leaves room for a first start, which may download PostgreSQL.
	startTimeout = 5 * time.Minute
)

type serviceCommand struct {
	localData
	User bool `help:"As root, use root's own service manager and not the machine's. Other users always use their own."`

	Install   installServiceCommand   `cmd:"" help:"Store the settings, write the unit, and start or restart it."`
	Uninstall uninstallServiceCommand `cmd:"" help:"Stop the service and remove its unit. The data and the settings stay."`
	Status    serviceStatusCommand    `cmd:"" help:"Say whether the service runs, and exit 1 if it does not."`
	Start     runServiceCommand       `cmd:"" name:"run" help:"Run 'belfry up' with the stored settings, as the unit does."`
}

func (c *serviceCommand) manager() (unit.Manager, error) {
	return unit.For(runtime.GOOS, os.Geteuid() == 0 && !c.User)
}

// serviceDirFile has the data directory of the installed service.
func serviceDirFile() string { return filepath.Join(client.DefaultDataDir(), "service-data-dir") }

// dirOf returns the data directory that a command is about. An installed service keeps its own, whichever `belfry up` started last.
func dirOf(manager unit.Manager, given string) (string, error) {
	if own, err := os.ReadFile(serviceDirFile()); given == "" && err == nil && unit.Installed(manager) {
		return string(own), nil
	}
	return localData{given}.dir()
}

type installServiceCommand struct {
	Flags []string `arg:"" optional:"" passthrough:"all" name:"flags-of-up" help:"Any flags of 'belfry up'. They are stored, with its variables that are set now."`
}

func (c installServiceCommand) Run(ctx context.Context, service *serviceCommand, streams *console.IO) error {
	manager, err := service.manager()
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if strings.Contains(program, "go-build") {
		return errors.New("`go run` deletes its program afterwards: run `go install ./services/cmd/belfry`, and use that")
	}
	given, err := givenSettings(c.Flags)
	if err != nil {
		return err
	}
	dir, err := dirOf(manager, cmp.Or(given[dataDirVariable], service.DataDir))
	if err != nil {
		return err
	}
	settings, err := datadir.ReadSettings(dir)
	if err != nil {
		return err
	}
	// What is stored comes before the environment, or an old export would undo an edit of the file.
	for name, value := range inheritedSettings() {
		if stored, found := settings[name]; !found {
			settings[name] = value
		} else if stored != value && given[name] == "" && name != "PATH" {
			fmt.Fprintf(streams.Err, "%s keeps its stored value. To change it, edit %s.\n", name, filepath.Join(dir, datadir.SettingsFile))
		}
	}
	maps.Copy(settings, given)
	delete(settings, dataDirVariable)
	up, err := upWith(settings)
	if err != nil {
		return err
	}
	if isRunning(dir) && !manager.Running(ctx) {
		return fmt.Errorf("a `belfry up` is running on %s: stop it first", dir)
	}

	if err := errors.Join(settings.Write(dir), vault.WriteText(serviceDirFile(), dir)); err != nil {
		return err
	}
	fmt.Fprintln(streams.Out, "Starting the service. If it runs already, its runs finish first.")
	advice, err := manager.Install(ctx, unit.Unit{
		Command:     []string{program, "service", "run", "--data-dir", dir},
		StopTimeout: up.Executor.DrainTimeout + up.Executor.KillGrace + up.Executor.AckWait + stopMargin,
	})
	if err == nil {
		err = awaitService(ctx, manager, dir)
	}
	if err != nil {
		return err
	}
	printService(streams.Out, "running", manager, dir)
	fmt.Fprintln(streams.Out, strings.TrimRight("\nTo sign in to the web app, paste the token.\n"+advice, "\n"))
	return nil
}

func awaitService(ctx context.Context, manager unit.Manager, dir string) error {
	// A manager may take a moment to show the process.
	for began := time.Now(); !answers(dir); time.Sleep(pollInterval) {
		if waited := time.Since(began); waited > startTimeout || waited > time.Second && !manager.Running(ctx) {
			return cmp.Or(ctx.Err(), fmt.Errorf("the service is installed, but Belfry has not come up. Its log says why: %s", manager.Logs()))
		}
	}
	return nil
}

// answers reports whether a Belfry takes connections at the address that dir gives.
func answers(dir string) bool {
	address, err := client.LocalAddress(dir)
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("tcp", address, time.Second)
	return err == nil && conn.Close() == nil
}

func printService(out io.Writer, state string, manager unit.Manager, dir string) {
	fmt.Fprintf(out, "The service is %s.\n\n  Unit      %s\n  Settings  %s\n  Token     %s\n  Log       %s\n",
		state, manager.File(), filepath.Join(dir, datadir.SettingsFile), filepath.Join(dir, client.TokenFile), manager.Logs())
}

// installed returns the manager that has the unit, and the data directory.
func (c *serviceCommand) installed() (unit.Manager, string, error) {
	manager, err := c.manager()
	if err != nil {
		return nil, "", err
	}
	if !unit.Installed(manager) {
		return nil, "", fmt.Errorf("the service is not installed: there is no %s", manager.File())
	}
	dir, err := dirOf(manager, c.DataDir)
	return manager, dir, err
}

type uninstallServiceCommand struct{}

func (uninstallServiceCommand) Run(ctx context.Context, service *serviceCommand, streams *console.IO) error {
	manager, dir, err := service.installed()
	if err != nil {
		return err
	}
	fmt.Fprintln(streams.Out, "Stopping the service, once its runs have finished.")
	if err := manager.Uninstall(ctx); err != nil {
		return err
	}
	fmt.Fprintf(streams.Out, "The service is removed. The data and the settings are still in %s.\n", dir)
	return nil
}

type serviceStatusCommand struct{}

func (serviceStatusCommand) Run(ctx context.Context, service *serviceCommand, streams *console.IO) error {
	manager, dir, err := service.installed()
	switch {
	case err != nil:
		return err
	case !manager.Running(ctx):
		printService(streams.Out, "stopped", manager, dir)
		return errors.New("start it with `belfry service install`")
	case !answers(dir):
		printService(streams.Out, "running, but does not answer", manager, dir)
		return errors.New("it may be starting: see its log")
	}
	printService(streams.Out, "running", manager, dir)
	return nil
}

type runServiceCommand struct{}

func (runServiceCommand) Run(ctx context.Context, service *serviceCommand) error {
	dir, err := service.dir()
	if err != nil {
		return err
	}
	settings, err := datadir.ReadSettings(dir)
	if err != nil {
		return err
	}
	settings[dataDirVariable] = dir
	up, err := upWith(settings)
	if err != nil {
		return err
	}
	// The welcome has a link that signs its reader in, which must not reach a log.
	return up.Run(ctx, &console.IO{Out: io.Discard})
}

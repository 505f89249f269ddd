package main

import (
	"context"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/dispatcher"
	"github.com/belfry-scheduler/belfry/services/executor"
	"github.com/belfry-scheduler/belfry/services/internal/process"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/notifier"
)

const serverGroup = "Servers:"

type serverCommands struct {
	Up         upCommand         `cmd:"" group:"Servers:" help:"Run all of Belfry, with private PostgreSQL and NATS servers."`
	API        apiCommand        `cmd:"" group:"Servers:" help:"Serve gRPC and REST."`
	Dispatcher dispatcherCommand `cmd:"" group:"Servers:" help:"Turn due slots into runs."`
	Executor   executorCommand   `cmd:"" group:"Servers:" help:"Do the work of runs."`
	Notifier   notifierCommand   `cmd:"" group:"Servers:" help:"Ring the bell."`
	Migrate    migrateCommand    `cmd:"" group:"Servers:" help:"Bring the database's schema up to date, and exit."`
	Doctor     doctorCommand     `cmd:"" group:"Servers:" help:"Check the database, bus, clock, key, model and sandbox."`
	Key        keyCommand        `cmd:"" group:"Servers:" help:"Change the key that encrypts secrets."`
	AdminToken adminTokenCommand `cmd:"" group:"Servers:" help:"Print a new token for the first admin, straight from the database."`

	Service         serviceCommand         `cmd:"" group:"Servers:" help:"Keep 'belfry up' running, under systemd or launchd."`
	Backup          backupCommand          `cmd:"" group:"Servers:" help:"Save all the data of 'belfry up' in one file, while it runs."`
	Restore         restoreCommand         `cmd:"" group:"Servers:" help:"Bring 'belfry up' back from such a file."`
	UpgradeDatabase upgradeDatabaseCommand `cmd:"" name:"upgrade-database" group:"Servers:" help:"Move the private database to a newer major version of PostgreSQL."`
}

// addVariables leaves the clients' flags alone: a stray BELFRY_NAME must not rename a task.
func addVariables(k *kong.Kong) error {
	for _, command := range k.Model.Children {
		if command.Group != nil && command.Group.Key == serverGroup {
			process.AddVariables(command)
		}
	}
	return nil
}

// A serverError is reported as a server's, not as a client's.
type serverError struct{ error }

func served(err error) error {
	if err != nil {
		return serverError{err}
	}
	return nil
}

type apiCommand struct {
	api.Config
	process.Observing
}

func (c apiCommand) Run(ctx context.Context) error {
	return served(c.Observe(ctx, "api", func(log *slog.Logger, setReady func(bool)) error {
		c.Log, c.Serving.SetReady = log, setReady
		c.Started = func(s api.Started) { c.Log.Info("ready", "grpc", s.GRPC, "http", s.HTTP) }
		return api.Run(ctx, c.Config)
	}))
}

type dispatcherCommand struct {
	dispatcher.Config
	process.Observing
}

func (c dispatcherCommand) Run(ctx context.Context) error {
	return served(c.Observe(ctx, "dispatcher", func(log *slog.Logger, setReady func(bool)) error {
		c.Log, c.Serving.SetReady = log, setReady
		c.Started = process.Announce(c.Log)
		return dispatcher.Run(ctx, c.Config)
	}))
}

type executorCommand struct {
	executor.Config
	process.Observing
}

func (c executorCommand) Run(ctx context.Context) error {
	return served(c.Observe(ctx, "executor", func(log *slog.Logger, setReady func(bool)) error {
		c.Log, c.Serving.SetReady = log, setReady
		c.Started = process.Announce(c.Log)
		return executor.Run(ctx, c.Config)
	}))
}

type notifierCommand struct {
	notifier.Config
	process.Observing
}

func (c notifierCommand) Run(ctx context.Context) error {
	return served(c.Observe(ctx, "notifier", func(log *slog.Logger, setReady func(bool)) error {
		c.Log, c.Serving.SetReady = log, setReady
		c.Started = process.Announce(c.Log)
		return notifier.Run(ctx, c.Config)
	}))
}

type migrateCommand struct {
	DatabaseURL string `required:"" help:"PostgreSQL's URL."`
	process.Logging
}

func (c migrateCommand) Run(ctx context.Context) error {
	log := c.Logger()
	st, err := stores.Open(ctx, c.DatabaseURL, log)
	if err != nil {
		return served(err)
	}
	st.DB.Close()
	log.Info("the schema is up to date")
	return nil
}

package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/process"
)

type upgradeDatabaseCommand struct {
	localData
	To int `placeholder:"MAJOR" help:"The version to move to, which is downloaded if need be. Default: the newest that is installed."`
	process.Logging
}

func (c upgradeDatabaseCommand) Run(ctx context.Context, streams *console.IO) error {
	dir, err := c.dir()
	if err != nil {
		return err
	}
	if !datadir.HasDatabase(dir) {
		return fault.Invalid("--data-dir", "%s has no private database", dir)
	}
	unlock, err := lockData(dir)
	if err != nil {
		return err
	}
	defer unlock()

	var aside string
	to := cmp.Or(c.To, local.Newest(ctx))
	err = usePrivateDatabase(ctx, dir, func(database string) error {
		source := datadir.Source{Dir: dir, DatabaseURL: database}
		from, err := source.Major(ctx)
		if err != nil {
			return err
		}
		if to <= from {
			return fault.Invalid("--to", "the database is on PostgreSQL %d: install or name a newer version", from)
		}
		programs, err := local.Exactly(ctx, to, c.Logger())
		if err == nil {
			aside, err = source.StageUpgrade(ctx, programs)
		}
		return err
	})
	if err == nil {
		err = datadir.SwapPending(dir)
	}
	if err == nil {
		fmt.Fprintf(streams.Out, "The database is now on PostgreSQL %d.\nThe old one is in %s. Delete that when you no longer need it.\n", to, aside)
	}
	return served(err)
}

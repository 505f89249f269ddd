package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/process"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const pollInterval = 100 * time.Millisecond

type backupCommand struct {
	File        string `arg:"" optional:"" type:"path" help:"The file to make. Default: belfry-TIME.zip."`
	DatabaseURL string `help:"PostgreSQL's URL, for a stopped 'belfry up' that is given one and is no service."`
	localData
	vault.Key
	process.Logging
}

func (c backupCommand) Run(ctx context.Context, streams *console.IO) error {
	file := cmp.Or(c.File, time.Now().UTC().Format("belfry-20060102T150405Z.zip"))
	if _, err := os.Lstat(file); err == nil {
		return console.BadInput("%s exists: name a new file", file)
	}
	source, err := c.installation()
	if err != nil {
		return err
	}
	if source.database = cmp.Or(source.database, c.DatabaseURL); c.DatabaseURL != "" && c.DatabaseURL != source.database {
		return fault.Invalid("--database-url", "is not that of the Belfry of %s: unset it and BELFRY_DATABASE_URL, or name another --data-dir", source.dir)
	}
	err = source.withDatabase(ctx, func(database string) error {
		return datadir.Source{Dir: source.dir, DatabaseURL: database, Key: cmp.Or(c.Key, source.key)}.BackUp(ctx, file, c.Logger())
	})
	if err == nil {
		fmt.Fprintf(streams.Out, "Backed up %s to %s.\nIt holds the key of secrets and the admin's token, so keep it private.\n", source.dir, file)
	}
	return served(err)
}

type restoreCommand struct {
	File string `arg:"" type:"path" help:"A file that 'belfry backup' made."`
	localData
	Replace bool `help:"Go on although the data directory has data, which is moved aside."`
	CatchUp bool `help:"Treat the time since the backup as an outage. Work that was done since may be done again."`
	process.Logging
}

func (c restoreCommand) Run(ctx context.Context, streams *console.IO) error {
	backup, err := datadir.OpenBackup(c.File)
	if err != nil {
		return err
	}
	defer backup.Close()
	target, err := c.installation()
	if err != nil {
		return err
	}
	if err := c.check(target, backup); err != nil {
		return err
	}
	dir := target.dir
	hadData := datadir.HasData(dir)
	aside, err := backup.Stage(ctx, dir, c.CatchUp, c.Logger())
	if err != nil {
		return served(fmt.Errorf("nothing was restored or changed: %w", err))
	}
	running, err := awaitSwap(ctx, dir, streams.Out)
	if err != nil {
		return fmt.Errorf("the restore is ready, and takes effect when Belfry next starts: %w", err)
	}
	fmt.Fprintf(streams.Out, "Restored the backup of %s into %s.\n", backup.At.Local().Format(time.DateTime), dir)
	if hadData {
		fmt.Fprintf(streams.Out, "The data that it replaced is in %s. Delete that when you no longer need it.\n", aside)
	}
	if !c.CatchUp {
		fmt.Fprintln(streams.Out, "Slots since the backup count as missed, and runs that were unfinished in it are cancelled, since they may have run already.")
	}
	if !running {
		fmt.Fprintf(streams.Out, "Make sure that the original is not running, and then start `belfry up --data-dir %s`.\n", dir)
	}
	return nil
}

// check refuses a restore that was not meant, or that the directory's Belfry would not use.
func (c restoreCommand) check(target installation, backup *datadir.Backup) error {
	dir := target.dir
	if !target.private() {
		return fault.Invalid("--data-dir", "the Belfry of %s uses no private database: restore into another directory, or unzip the file and use pg_restore", dir)
	}
	if target.key.SecretKeyFile != target.ownKey().SecretKeyFile {
		given, _ := target.key.Ring() // One that cannot be read is not the same.
		if needed, _ := (vault.Key{SecretKey: backup.Key()}).Ring(); !slices.Equal(given, needed) {
			return fault.Invalid("--data-dir", "the Belfry of %s is given a key that is not the backup's: take that setting away first", dir)
		}
	}
	if datadir.HasData(dir) && !c.Replace {
		return fault.Invalid("--replace", "is needed, because %s has data. That is then moved aside, and not deleted", dir)
	}
	return nil
}

// awaitSwap swaps the pending data in, or waits for the Belfry that runs on dir to do so and to serve again.
func awaitSwap(ctx context.Context, dir string, out io.Writer) (running bool, err error) {
	for told := false; ; told = true {
		if unlock, err := local.LockDir(dir); err == nil {
			defer unlock()
			return false, datadir.SwapPending(dir)
		}
		if !datadir.IsPending(dir) {
			if _, err := client.LocalAddress(dir); err == nil {
				return true, nil
			}
		}
		if !told {
			fmt.Fprintln(out, "Belfry is running. It lets the runs under way finish, and then starts again on the restored data.")
		}
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

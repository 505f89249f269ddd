package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/process"
	"github.com/belfry-scheduler/belfry/services/internal/text"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

type keyCommand struct {
	DatabaseURL string `help:"PostgreSQL's URL. Default: that of the 'belfry up' on this machine, which may be running or stopped."`
	DataDir     string `type:"path" help:"The data directory of that 'belfry up'."`
	vault.Key
	process.Logging

	Rotate rotateKeyCommand `cmd:"" help:"Encrypt everything anew with a new key, while Belfry runs."`
	Retire retireKeyCommand `cmd:"" help:"Refuse the old keys, once every service has the new one."`
}

// A keyTarget is a database and its present key.
type keyTarget struct {
	keyring.Editor
	key vault.Key
	// inPlace is whether the key is a data directory's own, which all services of its private database read from that one file.
	inPlace bool
}

// edit finds the database and the key that the flags mean.
func (c *keyCommand) edit(ctx context.Context, change func(keyTarget) error) error {
	run := func(database string, target keyTarget) error {
		db, err := postgres.Open(ctx, database, c.Logger())
		if err != nil {
			return err
		}
		defer db.Close()
		return keyring.Edit(ctx, db, func(editor keyring.Editor) error {
			target.Editor = editor
			return change(target)
		})
	}
	local, err := localData{c.DataDir}.installation()
	if err != nil {
		return err
	}
	if c.DatabaseURL != local.database && !local.isPrivate(c.DatabaseURL) {
		return run(c.DatabaseURL, keyTarget{key: c.Key})
	}
	local.database = cmp.Or(c.DatabaseURL, local.database)
	key := cmp.Or(c.Key, local.key)
	return local.withDatabase(ctx, func(database string) error {
		return run(database, keyTarget{key: key, inPlace: local.private() && key == local.ownKey()})
	})
}

type rotateKeyCommand struct {
	NewKeyFile string `type:"path" placeholder:"FILE" help:"The file of the new key, which is made if it is not there. Default: replace the key in the data directory."`
	Lost       bool   `help:"The present key is lost: go on without what it encrypted."`
}

func (c rotateKeyCommand) Run(ctx context.Context, parent *keyCommand, streams *console.IO) error {
	return served(parent.edit(ctx, func(target keyTarget) error {
		switch {
		case c.NewKeyFile != "":
			if _, err := c.rotate(ctx, target, c.NewKeyFile, streams.Out); err != nil {
				return err
			}
			fmt.Fprintf(streams.Out, "The new key is in %s. Back it up. Running services have taken it up, and the old key still works.\n"+
				"Next, give the new key to every api, executor and notifier, and run `belfry key retire` with it.\n", c.NewKeyFile)
			return nil
		case target.inPlace:
			return c.rotateInPlace(ctx, target, streams.Out)
		}
		return fault.Invalid("--new-key-file", "is needed, unless `belfry up` has a private database and the key in its data directory")
	}))
}

// rotate has the new key on the disk before the database hears of it.
func (c rotateKeyCommand) rotate(ctx context.Context, target keyTarget, file string, out io.Writer) (next vault.Ring, err error) {
	present, err := target.key.Ring()
	if err != nil {
		return nil, err
	}
	if len(present) == 0 && !c.Lost {
		return nil, fault.Invalid("--secret-key", "or --secret-key-file must give the present key")
	}
	if err := vault.EnsureKeyFile(file); err != nil {
		return nil, fault.Invalid("--new-key-file", "%v", err)
	}
	if next, err = vault.ReadKeyFile("--new-key-file", file); err != nil {
		return nil, err
	}
	if !c.Lost && slices.Contains(present, next[0]) {
		return nil, fault.Invalid("--new-key-file", "%s holds the present key: name a file that does not exist yet, and a new key is made there", file)
	}
	report, err := target.Rotate(ctx, present, next, c.Lost)
	if errors.Is(err, vault.ErrWrongKey) {
		return nil, errors.New("this key is not the one that secrets were stored with: give that one or, if it is lost, add --lost")
	} else if err != nil {
		return nil, fmt.Errorf("%w; nothing is lost, and the same command goes on from here", err)
	}
	printReport(out, report)
	return next, nil
}

// rotateInPlace can retire the old key at once, because services read their key's file again when they need to.
func (c rotateKeyCommand) rotateInPlace(ctx context.Context, target keyTarget, out io.Writer) error {
	file := target.key.SecretKeyFile
	pending, old := file+".next", file+".until-"+time.Now().UTC().Format("20060102T150405.000Z")
	next, err := c.rotate(ctx, target, pending, out)
	if err != nil {
		return err
	}
	if err := vault.ReplaceKeyFile(file, pending, old); err != nil {
		return err
	}
	if _, err := target.Retire(ctx, next); err != nil {
		return err
	}
	fmt.Fprintf(out, "The new key is in %s. Back it up.\nThe old one opens only earlier backups. Delete it when those are gone: %s\n", file, old)
	return nil
}

type retireKeyCommand struct{}

func (retireKeyCommand) Run(ctx context.Context, parent *keyCommand, streams *console.IO) error {
	return served(parent.edit(ctx, func(target keyTarget) error {
		newest, err := target.key.Ring()
		if err != nil {
			return err
		}
		if err := target.CheckHolders(ctx, newest); err != nil {
			return err
		}
		report, err := target.Retire(ctx, newest)
		if err == nil {
			printReport(streams.Out, report)
			fmt.Fprintln(streams.Out, "No other key opens this database now.")
		}
		return err
	}))
}

func printReport(out io.Writer, report keyring.Report) {
	fmt.Fprintf(out, "The new key encrypts %s.\n", text.Count(report.Readable, "value"))
	if len(report.Unreadable) > 0 {
		fmt.Fprintln(out, "These were encrypted with a key that is not known, and are unchanged. Remove them, and add them again:")
	}
	for _, what := range report.Unreadable {
		fmt.Fprintf(out, "  %s\n", console.OneLine(what))
	}
}

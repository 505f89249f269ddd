// Belfry runs prompts, commands and handlers on a schedule. This one binary holds
// the four services and the command-line clients.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/process"
)

type commands struct {
	serverCommands
	cli.Commands
	Completion completionCommand `cmd:"" help:"Print a script that completes commands and flags in bash, zsh or fish."`
	Complete   completeCommand   `cmd:"" hidden:"" passthrough:""`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(grammar(args[0]),
		kong.Name("belfry"),
		kong.Description("Runs prompts, commands and handlers on a schedule, and accounts for every slot.\n\nStart with: belfry up"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.PostBuild(addVariables),
	)
	command, err := parser.Parse(args)
	if err != nil {
		return console.Report(os.Stderr, err)
	}
	process.Conceal()
	ctx, stop := process.UntilSignal()
	defer stop()
	command.BindTo(ctx, (*context.Context)(nil))
	return report(ctx, command.Run(&console.IO{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

// grammar returns only the named command, if there is one, since reading the flags of all takes a third of the time to start.
func grammar(name string) any {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[commands]()) {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand && name == cmp.Or(field.Tag.Get("name"), strings.ToLower(field.Name)) {
			return reflect.New(reflect.StructOf([]reflect.StructField{{Name: field.Name, Type: field.Type, Tag: field.Tag}})).Interface()
		}
	}
	return &commands{}
}

func report(ctx context.Context, err error) int {
	if failed, ok := errors.AsType[serverError](err); ok {
		return process.Report(ctx, os.Stderr, failed.error)
	}
	return console.Report(os.Stderr, err)
}

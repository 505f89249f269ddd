package executor

import (
	"log/slog"
	"os"

	"github.com/alecthomas/kong"

	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/internal/process"
)

// Main is the whole main function of an executor that has plugins built in. It
// takes the flags and variables of `belfry executor`, and does not return.
func Main(plugins ...plugin.Plugin) { os.Exit(runMain(plugins)) }

func runMain(plugins []plugin.Plugin) int {
	var flags struct {
		Config
		process.Observing
	}
	parser := kong.Must(&flags, kong.Description("A Belfry executor, with plugins built in."), kong.PostBuild(func(k *kong.Kong) error {
		process.AddVariables(k.Model.Node)
		return nil
	}))
	if _, err := parser.Parse(os.Args[1:]); err != nil {
		parser.Errorf("%v", err)
		return process.ExitBadInput
	}
	process.Conceal()
	cfg := flags.Config
	ctx, stop := process.UntilSignal()
	defer stop()
	return process.Report(ctx, os.Stderr, flags.Observe(ctx, "executor", func(log *slog.Logger, setReady func(bool)) error {
		cfg.Plugins, cfg.Log, cfg.Serving.SetReady, cfg.Started = plugins, log, setReady, process.Announce(log)
		return Run(ctx, cfg)
	}))
}

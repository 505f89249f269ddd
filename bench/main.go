// Bench measures Belfry's real services, on a private PostgreSQL with default durability.
// docs/performance.md has the method and the current figures.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

const maxCount = 10_000_000

type benchmarks struct {
	Herd     herd     `cmd:"" help:"Make tasks due in the same second, in Belfry and in River."`
	Growth   growth   `cmd:"" help:"Compare a burst with one ten times its size."`
	Fairness fairness `cmd:"" help:"Start one tenant's task in the middle of another's burst."`
	Stored   stored   `cmd:"" help:"Compare a large store of tasks and runs with a small one."`
	Agents   agents   `cmd:"" help:"Stream many agent runs at once, and measure their memory."`
	Commands commands `cmd:"" help:"Make commands due in the same second, and run as many through xargs."`
	Steps    steps    `cmd:"" help:"Time an agent's sandboxed shell steps, and the same command on its own."`
	Watchers watchers `cmd:"" help:"Check unchanged pages, and fetch as many with plain requests."`
	Chain    chain    `cmd:"" help:"Compare the gap between the steps of a chain with a lone task's lateness."`
	History  history  `cmd:"" help:"Audit Belfry's own history of some tasks, and of ten times as many."`
	Idle     idle     `cmd:"" help:"Time the binary's start, and measure the CPU that belfry up uses with nothing to do."`

	JSON bool `help:"Print JSON."`
}

// Validate refuses a count that is less than one, or absurdly large. Every flag that is an int is a count.
func (benchmarks) Validate(command *kong.Context) error {
	for _, flag := range command.Flags() {
		if n, isCount := flag.Target.Interface().(int); isCount && (n < 1 || n > maxCount) {
			return fmt.Errorf("%s: --%s must be from 1 to %d", command.Command(), flag.Name, maxCount)
		}
	}
	return nil
}

// A report holds figures by case, and then by name.
type report map[string]figures

type figures map[string]float64

func main() {
	var flags benchmarks
	command := kong.Parse(&flags)
	command.FatalIfErrorf(run(command, flags.JSON))
}

func run(command *kong.Context, asJSON bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command.BindTo(ctx, (*context.Context)(nil))
	measured := report{}
	if err := command.Run(measured); err != nil {
		return err
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(measured)
	}
	for _, name := range slices.Sorted(maps.Keys(measured)) {
		for _, figure := range slices.Sorted(maps.Keys(measured[name])) {
			fmt.Printf("%-20s %-24s %10.4f\n", name, figure, measured[name][figure])
		}
	}
	return nil
}

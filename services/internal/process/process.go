// Package process is what every server's main shares: flags, logs, signals and exit codes.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

// ExitBadInput is the exit code for a wrong flag or argument.
const ExitBadInput = 2

// Logging is the flags of a server's log, which goes to standard error.
type Logging struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info (the default), warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

// Logger returns the log that the flags ask for.
func (l Logging) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel}
	if l.LogFormat == "json" {
		return slog.New(telemetry.WithTraceIDs(slog.NewJSONHandler(os.Stderr, options)))
	}
	return slog.New(telemetry.WithTraceIDs(slog.NewTextHandler(os.Stderr, options)))
}

// Announce returns a service's Started function, which logs where it serves.
func Announce(log *slog.Logger) func(grpcAddr string) {
	return func(addr string) { log.Info("ready", "grpc", addr) }
}

// AddVariables lets BELFRY_<FLAG> stand for each flag of a command.
func AddVariables(command *kong.Node) {
	for _, flag := range command.Flags {
		if flag.Name != "help" {
			flag.Envs = []string{"BELFRY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
			flag.Tag.Envs = flag.Envs
		}
	}
}

// UntilSignal returns a context that SIGINT or SIGTERM ends. A second signal ends the process at once.
func UntilSignal() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// Report prints why a server stopped, and returns its exit code. One that was
// told to stop while it waited for another has not failed.
func Report(ctx context.Context, w io.Writer, err error) int {
	if err == nil || ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return 0
	}
	fmt.Fprintln(w, "belfry:", err)
	if fault.Is(err, codes.InvalidArgument) {
		return ExitBadInput
	}
	return 1
}

// Version returns what the Go toolchain recorded of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

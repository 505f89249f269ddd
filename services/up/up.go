// Package up runs the four services in one process, over the same SQL and
// JetStream paths as when they run apart.
package up

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/dispatcher"
	"github.com/belfry-scheduler/belfry/services/executor"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
	"github.com/belfry-scheduler/belfry/services/notifier"
)

// anyPort is for the services that people reach only through the api.
const anyPort = "127.0.0.1:0"

// Config is all that a whole Belfry needs.
type Config struct {
	DataDir         string `type:"path" help:"Where Belfry keeps its data. The default is ~/.local/share/belfry."`
	HTTP            string `default:"127.0.0.1:8080" help:"Where to serve REST."`
	GRPC            string `default:"127.0.0.1:9090" help:"Where to serve gRPC."`
	DatabaseURL     string `help:"PostgreSQL's URL. Without one, Belfry runs a private server."`
	NATSURL         string `name:"nats-url" help:"The URL of NATS. Without one, Belfry runs a private server."`
	DefaultTimezone string `default:"UTC" help:"The time zone of tasks that name none."`

	RateLimit        int  `default:"1000" placeholder:"N" help:"The most calls a second for each user; 0 is no limit."`
	MCPAllowCommands bool `help:"Let assistants write shell commands through /mcp."`

	bus.Access `embed:""`
	// Serving is for the api. The other services are reached on loopback only.
	Serving    rpc.Options        `embed:""`
	SSO        api.SSOOptions     `embed:""`
	Notifier   notifier.Options   `embed:""`
	Dispatcher dispatcher.Options `embed:""`
	Executor   executor.Options   `embed:""`
	vault.Key  `embed:""`

	Plugins []plugin.Plugin `kong:"-"`
	Log     *slog.Logger    `kong:"-"`
	// Getenv finds the model vendors' addresses and keys. It defaults to os.Getenv.
	Getenv func(string) string `kong:"-"`
	// Started, if set, is called once all four services are at work.
	Started func(api.Started) `kong:"-"`
}

// Validate names the setting that is wrong, before any server is started.
func (c Config) Validate() error {
	if _, err := schedule.LoadZone(c.DefaultTimezone); err != nil {
		return fault.Invalid("--default-timezone", "%v", err)
	}
	return fault.First(c.SSO.Check(), c.Notifier.Validate(), c.Dispatcher.Validate(), c.Executor.Validate(), c.Executor.CheckModels(c.Getenv))
}

// Run serves until ctx ends or a part fails, and then stops the parts in order.
func Run(ctx context.Context, cfg Config) (err error) {
	if err := cfg.Validate(); err != nil {
		return err
	}
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	if cfg.DataDir, err = filepath.Abs(cmp.Or(cfg.DataDir, client.DefaultDataDir())); err != nil {
		return err
	}
	unlock, err := local.LockDir(cfg.DataDir)
	if err != nil {
		return err
	}
	defer unlock()
	for restored := true; restored && err == nil && ctx.Err() == nil; {
		restored, err = cfg.serve(ctx)
	}
	return err
}

// serve is one start and stop, and reports whether it stopped for a restore. It fills in the private servers' addresses, so it works on a copy of c.
func (c Config) serve(ctx context.Context) (restored bool, err error) {
	if err := datadir.SwapPending(c.DataDir); err != nil {
		return false, err
	}
	if err := c.ensureKey(); err != nil {
		return false, err
	}

	parts := newParts(ctx)
	defer func() { err = errors.Join(err, parts.stop()) }()
	if err := c.startServers(parts); err != nil {
		return false, err
	}
	if err := c.writeJoinFile(); err != nil {
		return false, err
	}
	defer os.Remove(filepath.Join(c.DataDir, JoinFile))
	c.startServices(parts)
	return c.awaitRestore(parts.ctx), nil
}

// PostgresDir returns where a data directory holds its private database.
func PostgresDir(dataDir string) string { return filepath.Join(dataDir, datadir.PostgresDir) }

// startServices starts the services one by one. They stop in reverse: no slot
// fires during the drain, and the api answers until it is over.
func (c *Config) startServices(parts *parts) {
	notifierAddr := start(parts, "notifier", func(ctx context.Context, started func(string)) error {
		return notifier.Run(ctx, notifier.Config{
			DatabaseURL: c.DatabaseURL, NATSURL: c.NATSURL, Access: c.Access, GRPC: anyPort, Options: c.Notifier, Key: c.Key, Log: c.Log, Started: started,
		})
	})
	addresses := start(parts, "api", func(ctx context.Context, started func(api.Started)) error {
		return api.Run(ctx, api.Config{
			DatabaseURL: c.DatabaseURL, HTTP: c.HTTP, GRPC: c.GRPC, Notifier: notifierAddr, DataDir: c.DataDir,
			DefaultTimezone: c.DefaultTimezone, RateLimit: c.RateLimit, MCPAllowCommands: c.MCPAllowCommands, PublicURL: c.Notifier.PublicURL,
			Serving: c.Serving, SSO: c.SSO, PlainNotifier: true, Key: c.Key, Log: c.Log, AlsoReady: parts.ready, Started: started,
		})
	})
	options := c.Executor
	options.NodeID = cmp.Or(options.NodeID, nodeID(c.DataDir))
	options.PrivatePaths = append(slices.Clip(options.PrivatePaths), c.DataDir)
	options.WorkspaceDir = cmp.Or(options.WorkspaceDir, filepath.Join(c.DataDir, "workspaces"))
	executorAddr := start(parts, "executor", func(ctx context.Context, started func(string)) error {
		return executor.Run(ctx, executor.Config{
			DatabaseURL: c.DatabaseURL, NATSURL: c.NATSURL, Access: c.Access, GRPC: anyPort, Options: options, Key: c.Key,
			Plugins: c.Plugins, Log: c.Log, Getenv: c.Getenv, Started: started,
		})
	})
	dispatcherAddr := start(parts, "dispatcher", func(ctx context.Context, started func(string)) error {
		return dispatcher.Run(ctx, dispatcher.Config{
			DatabaseURL: c.DatabaseURL, NATSURL: c.NATSURL, Access: c.Access, GRPC: anyPort, Options: c.Dispatcher, Log: c.Log, Started: started,
		})
	})
	if parts.ctx.Err() != nil {
		return
	}
	parts.addresses.Store(&map[string]string{"notifier": notifierAddr, "executor": executorAddr, "dispatcher": dispatcherAddr})
	if c.Started != nil {
		c.Started(addresses)
	}
}

// nodeID is the same after a restart, so that a crash leaves no dead node behind.
func nodeID(dataDir string) string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s-%.2x", host, sha256.Sum256([]byte(dataDir)))
}

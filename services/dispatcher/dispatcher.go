// Package dispatcher turns due slots into runs, relays the outbox to JetStream
// and fails runs that are stuck. Any number of copies may run at once.
package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

const (
	batch        = 1000
	freshBatches = 16
	// longestSleep is how often to poll as a fallback, in case a NOTIFY is lost.
	longestSleep = 5 * time.Second
	// shortestSleep keeps a dispatcher from spinning on rows that another one holds.
	shortestSleep = 10 * time.Millisecond
)

// Options are the dispatcher's own settings.
type Options struct {
	QueueTTL      time.Duration `name:"residency" default:"15m" help:"How long a run may wait before it is reported as late or, if no executor can take it, fails as stuck."`
	SweepInterval time.Duration `default:"5s"  help:"How often to look for stuck runs."`
	PluginGrace   time.Duration `default:"2m" help:"How long no executor may have a handler before its tasks pause."`
}

// Validate names the setting that is out of range.
func (o Options) Validate() error {
	return fault.First(
		fault.Duration("--residency", o.QueueTTL, time.Second, 7*24*time.Hour),
		fault.Duration("--sweep-interval", o.SweepInterval, 100*time.Millisecond, time.Hour),
		fault.Duration("--plugin-grace", o.PluginGrace, time.Second, 7*24*time.Hour),
	)
}

// Config is all that a dispatcher needs.
type Config struct {
	DatabaseURL string `required:"" help:"PostgreSQL's URL."`
	NATSURL     string `name:"nats-url" required:"" help:"The URL of NATS, with JetStream."`
	GRPC        string `default:"127.0.0.1:9091" help:"Where to serve gRPC."`
	Options     `embed:""`
	bus.Access  `embed:""`
	Serving     rpc.Options `embed:""`

	Log *slog.Logger `kong:"-"`
	// Started, if set, is called with the bound address once the service is at work.
	Started func(grpcAddr string) `kong:"-"`
}

type dispatcher struct {
	Options
	store *stores.Stores
	bus   *bus.Bus
	log   *slog.Logger
	// fresh carries the runs that have just been written to the goroutine that publishes them.
	fresh chan []core.QueuedRun
	watch watch
	// sweepNow wakes the sweeper, and backlog the second loop that fires tasks.
	sweepNow, backlog loop.Wakeup
}

// Run dispatches until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	if err := cfg.Validate(); err != nil {
		return err
	}
	log := cmp.Or(cfg.Log, slog.Default()).With("service", "dispatcher")
	st, err := stores.Open(ctx, cfg.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer st.DB.Close()
	b, err := bus.Connect(ctx, cfg.NATSURL, cfg.Access, log)
	if err != nil {
		return err
	}
	defer b.Close()
	server, err := rpc.Listen(cfg.GRPC, cfg.Serving, st.Accounts.Authenticate, log)
	if err != nil {
		return err
	}
	d := &dispatcher{Options: cfg.Options, store: st, bus: b, log: log, fresh: make(chan []core.QueuedRun, freshBatches), sweepNow: loop.NewWakeup(), backlog: loop.NewWakeup()}
	sweeper := &sweeper{dispatcher: d, servedUntil: map[string]time.Time{}}
	pb.RegisterDispatcherServiceServer(server, service{sweeper: sweeper})

	defer d.watchBacklog()()

	var health loop.Health
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	wakeups := map[postgres.Topic]loop.Wakeup{
		postgres.ScheduleChanged: loop.NewWakeup(), postgres.OutboxChanged: loop.NewWakeup(), postgres.PluginsChanged: loop.NewWakeup(),
		postgres.SweepRequested: d.sweepNow,
	}
	loops.Go(func() {
		st.DB.Listen(ctx, func(topic postgres.Topic, _ string) { wakeups[topic].Wake() }, slices.Collect(maps.Keys(wakeups))...)
	})
	loops.Go(func() { health.Run(ctx, log, "firing due tasks", wakeups[postgres.ScheduleChanged], d.fire) })
	loops.Go(func() { loop.Run(ctx, log, "firing a backlog", d.backlog, d.fireBacklog) })
	loops.Go(func() { d.publishFresh(ctx) })
	loops.Go(func() { loop.Run(ctx, log, "writing runs ahead", nil, d.writeAhead) })
	loops.Go(func() { loop.Run(ctx, log, "settling runs that were written ahead", nil, d.settleOverdue) })
	loops.Go(func() { health.Run(ctx, log, "relaying the outbox", wakeups[postgres.OutboxChanged], d.relay) })
	loops.Go(func() { loop.Run(ctx, log, "following plugins", wakeups[postgres.PluginsChanged], d.followPlugins) })
	loops.Go(func() { health.Run(ctx, log, "sweeping", d.sweepNow, sweeper.pass) })
	loops.Go(func() { health.Run(ctx, log, "ending pauses and waits for pings", nil, d.meetDeadlines) })
	loops.Go(func() { loop.Run(ctx, log, "keeping watch", nil, d.keepWatch) })

	if cfg.Started != nil {
		cfg.Started(server.Addr())
	}
	return server.Serve(ctx, func(ctx context.Context) error { return errors.Join(st.DB.Ping(ctx), b.Ping(ctx), health.Err()) })
}

// sleep bounds the wait for what is planned next.
func sleep(until time.Duration) time.Duration {
	if until <= 0 {
		return shortestSleep
	}
	return min(until, longestSleep)
}

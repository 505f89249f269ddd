// Package notifier turns run events into entries under the bell, and serves
// them. It never writes to a run. Any number of copies may run at once.
package notifier

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// Config is all that a notifier needs.
type Config struct {
	DatabaseURL string `required:"" help:"PostgreSQL's URL."`
	NATSURL     string `name:"nats-url" required:"" help:"The URL of NATS, with JetStream."`
	GRPC        string `default:"127.0.0.1:9093" help:"Where to serve gRPC."`

	Log *slog.Logger `kong:"-"`
	// Started, if set, is called with the bound address once the service is at work.
	Started func(grpcAddr string) `kong:"-"`
}

// Run notifies until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	log := cmp.Or(cfg.Log, slog.Default()).With("service", "notifier")
	st, err := store.Open(ctx, cfg.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer st.Close()
	b, err := bus.Connect(ctx, cfg.NATSURL, log)
	if err != nil {
		return err
	}
	defer b.Close()
	server, err := rpc.Listen(cfg.GRPC, st, log)
	if err != nil {
		return err
	}
	pb.RegisterNotificationServiceServer(server, service{store: st})

	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ringer := ringer{store: st, events: b.EventQueue()}
	loops.Go(func() { loop.Run(ctx, log, "consuming events", nil, ringer.ring) })

	if cfg.Started != nil {
		cfg.Started(server.Addr())
	}
	return server.Serve(ctx, func(ctx context.Context) error { return errors.Join(st.Ping(ctx), b.Ping()) })
}

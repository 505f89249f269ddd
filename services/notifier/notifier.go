// Package notifier turns run events into entries under the bell and messages
// to channels. It never writes to a run. Any number of copies may run at once.
package notifier

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/keyring"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
	"github.com/belfry-scheduler/belfry/services/notifier/internal/transport"
)

// Options are the notifier's own settings.
type Options struct {
	SMTPURL   string `name:"smtp-url" placeholder:"URL" help:"The mail server: smtp://USER:PASSWORD@HOST (STARTTLS), smtps://… or smtp+plain://HOST."`
	SMTPFrom  string `name:"smtp-from" placeholder:"ADDRESS" help:"Who e-mail is from."`
	PublicURL string `placeholder:"URL" help:"Where people reach the web app, for links in messages."`

	HeartbeatURL      string        `placeholder:"URL" help:"A URL to call for as long as runs start and finish, so that an outside monitor notices when they stop."`
	HeartbeatInterval time.Duration `default:"1m" help:"How often to call --heartbeat-url."`
}

// Validate names the setting that is wrong.
func (o Options) Validate() error {
	_, err := transport.NewMailServer(o.SMTPURL, o.SMTPFrom)
	if o.HeartbeatURL != "" {
		err = fault.First(err, fault.Duration("--heartbeat-interval", o.HeartbeatInterval, time.Second, 24*time.Hour))
	}
	return fault.First(checkURL("--public-url", o.PublicURL), checkURL("--heartbeat-url", o.HeartbeatURL), err)
}

func checkURL(flag, address string) error {
	if u, err := url.Parse(address); address != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "") {
		return fault.Invalid(flag, "must look like https://HOST")
	}
	return nil
}

// Config is all that a notifier needs.
type Config struct {
	DatabaseURL string `required:"" help:"PostgreSQL's URL."`
	NATSURL     string `name:"nats-url" required:"" help:"The URL of NATS, with JetStream."`
	GRPC        string `default:"127.0.0.1:9093" help:"Where to serve gRPC."`
	Options     `embed:""`
	bus.Access  `embed:""`
	Serving     rpc.Options `embed:""`
	vault.Key   `embed:""`

	Log *slog.Logger `kong:"-"`
	// Started, if set, is called with the bound address once the service is at work.
	Started func(grpcAddr string) `kong:"-"`
}

// Run notifies until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	_, keyErr := cfg.Ring()
	mail, mailErr := transport.NewMailServer(cfg.SMTPURL, cfg.SMTPFrom)
	if err := fault.First(cfg.Validate(), keyErr, mailErr); err != nil {
		return err
	}
	log := cmp.Or(cfg.Log, slog.Default()).With("service", "notifier")
	st, err := stores.Open(ctx, cfg.DatabaseURL, log)
	if err != nil {
		return err
	}
	defer st.DB.Close()
	secrets, err := keyring.Open(ctx, st.DB, cfg.Key, log)
	if err != nil {
		return err
	}
	defer keyring.Announce(ctx, st.DB, cfg.Key, "notifier")()
	server, err := rpc.Listen(cfg.GRPC, cfg.Serving, st.Accounts.Authenticate, log)
	if err != nil {
		return err
	}
	pb.RegisterNotificationServiceServer(server, service{store: st})
	worker := &deliveryWorker{store: st, vault: secrets, mail: mail, publicURL: cfg.PublicURL, log: log, due: loop.NewWakeup(), busy: map[uuid.UUID]notify.Channel{}}
	pb.RegisterChannelServiceServer(server, &channelService{deliveryWorker: worker})

	// All of the work can be done with PostgreSQL alone, so neither it nor readiness waits for NATS.
	var health loop.Health
	ready := func(ctx context.Context) error {
		return errors.Join(st.DB.Ping(ctx), secrets.CheckKey(ctx), health.Err())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(ctx, ready) })
	heartbeats := loop.NewWakeup()
	bell := ringer{store: st, deliveries: worker.due, heartbeats: heartbeats}
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { worker.run(ctx, &health) })
	loops.Go(func() { health.Run(ctx, log, "looking for overdue events", nil, bell.ringOverdue) })
	loops.Go(func() { cfg.keepHeartbeat(ctx, st, heartbeats, log) })
	loops.Go(func() { loop.Run(ctx, log, "reporting what did not run", nil, worker.reportNotRun) })
	group.Go(func() error {
		b, err := bus.Connect(ctx, cfg.NATSURL, cfg.Access, log)
		if err != nil {
			return err
		}
		defer b.Close()
		if cfg.Started != nil {
			cfg.Started(server.Addr())
		}
		queue := b.EventQueue()
		loop.Run(ctx, log, "consuming events", nil, func(ctx context.Context) (time.Duration, error) { return 0, bell.ringPulled(ctx, queue) })
		return nil
	})
	return group.Wait()
}

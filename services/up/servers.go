package up

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/bus"
	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

// checkInterval is how often the private NATS is asked to store a message.
const checkInterval = 4 * time.Second

// startServers starts a private server for each that no URL names. Either is started again, at the same address, if it fails.
func (c *Config) startServers(parts *parts) error {
	if c.DatabaseURL == "" {
		if err := c.startPostgres(parts); err != nil {
			return err
		}
	}
	if c.NATSURL == "" {
		return c.startNATS(parts)
	}
	return nil
}

func (c *Config) startPostgres(parts *parts) error {
	options := local.PostgresOptions{Dir: PostgresDir(c.DataDir), Log: c.Log}
	server, err := local.StartPostgres(parts.ctx, options)
	if err != nil {
		return err
	}
	c.DatabaseURL, options.Port = server.URL(), server.Port()
	parts.maintain("PostgreSQL", func(ctx context.Context) error {
		for {
			select {
			case <-ctx.Done():
				return server.Stop()
			case <-server.Done():
			}
			c.Log.Error("the private PostgreSQL has stopped, and is started again", "error", server.Stop())
			err := loop.Retry(ctx, c.Log, "starting PostgreSQL", func(ctx context.Context) error {
				again, err := local.StartPostgres(ctx, options)
				server = cmp.Or(again, server)
				return err
			})
			if err != nil {
				return err
			}
		}
	})
	return c.settleRestore(parts.ctx)
}

func (c *Config) startNATS(parts *parts) error {
	options := local.NATSOptions{Dir: filepath.Join(c.DataDir, datadir.NATSDir), Token: rand.Text()}
	server, err := local.StartNATS(options)
	if err != nil {
		return err
	}
	c.NATSURL, options.Port = server.URL(), server.Port()
	parts.maintain("NATS", func(ctx context.Context) error {
		failures := 0
		loop.Run(ctx, c.Log, "checking the private NATS", nil, func(ctx context.Context) (time.Duration, error) {
			_, err := bus.Probe(ctx, c.NATSURL, bus.Access{})
			if err == nil || ctx.Err() != nil {
				failures = 0
				return loop.NextBeat(checkInterval), nil //nolint:nilerr // A probe that the shutdown cut short is no failure.
			}
			// One failure may only be a machine that was busy or asleep.
			if failures++; failures < 2 {
				return 0, err
			}
			// A full disk leaves the server connected but useless, and its store perhaps torn. PostgreSQL has all that the store held.
			c.Log.Error("the private NATS stores no messages, and is started afresh", "error", err)
			server.Stop()
			if err := os.RemoveAll(options.Dir); err != nil {
				return 0, err
			}
			again, err := local.StartNATS(options)
			server = cmp.Or(again, server)
			return checkInterval, err
		})
		server.Stop()
		return nil
	})
	return nil
}

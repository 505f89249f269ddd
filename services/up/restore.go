package up

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/datadir"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

// awaitRestore returns true once `belfry restore` has new data ready, and false if ctx ends first.
func (c *Config) awaitRestore(ctx context.Context) bool {
	for !datadir.IsPending(c.DataDir) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(loop.NextBeat(checkInterval)):
		}
	}
	c.Log.Info("a backup has been restored: stopping, to start again on its data")
	return true
}

// settleRestore must come before any service starts on a restored database.
func (c *Config) settleRestore(ctx context.Context) error {
	return datadir.AfterRestore(c.DataDir, func() error {
		st, err := stores.Open(ctx, c.DatabaseURL, c.Log)
		if err != nil {
			return err
		}
		defer st.DB.Close()
		runs, err := stores.New(st.DB.RidingOutOutages(ctx)).Scheduling.MarkRestored(ctx)
		if err == nil {
			c.Log.Info("starting on a restored database: the slots since the backup count as missed", "cancelled_runs", runs)
		}
		return err
	})
}

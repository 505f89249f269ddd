// Package stores wires the feature packages together, so that a run ends in the same way whichever service ends it.
package stores

import (
	"context"
	"log/slog"

	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/chains"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/dispatch"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/history"
	"github.com/belfry-scheduler/belfry/services/internal/idempotency"
	"github.com/belfry-scheduler/belfry/services/internal/leaving"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/monitors"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/internal/overview"
	"github.com/belfry-scheduler/belfry/services/internal/ownership"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/retention"
	"github.com/belfry-scheduler/belfry/services/internal/runfiles"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

// Stores has the store of each feature package, all on one pool.
type Stores struct {
	DB          *postgres.DB
	Changes     *changes.Store
	Accounts    *accounts.Store
	Catalog     *catalog.Store
	Events      *events.Store
	Idempotency *idempotency.Store
	Scheduling  *scheduling.Store
	Listing     *listing.Store
	Claims      *claims.Store
	Retention   *retention.Store
	Dispatch    *dispatch.Store
	Chains      *chains.Store
	Ownership   *ownership.Store
	Leaving     *leaving.Store
	Monitors    *monitors.Store
	Sessions    *sessions.Store
	RunFiles    *runfiles.Store
	Notify      *notify.Store
	History     *history.Store
	Overview    *overview.Store
}

// Open waits for the database to answer, migrates it, and returns the stores. The caller must close their DB.
func Open(ctx context.Context, url string, log *slog.Logger) (*Stores, error) {
	db, err := postgres.Open(ctx, url, log)
	if err != nil {
		return nil, err
	}
	return New(db), nil
}

// New returns the stores on a pool.
func New(db *postgres.DB) *Stores {
	runs := scheduling.New(db, ownership.Hooks(), chains.Hooks(), sessions.Hooks(), notify.Hooks(), runfiles.Hooks(), monitors.Hooks())
	owners := ownership.New(db, runs)
	return &Stores{
		DB: db, Changes: changes.New(db), Accounts: accounts.New(db), Catalog: catalog.New(db), Events: events.New(db), Idempotency: idempotency.New(db),
		Scheduling: runs, Dispatch: dispatch.New(db, runs), Listing: listing.New(db), Claims: claims.New(db), Retention: retention.New(db),
		Chains: chains.New(db, runs), Ownership: owners, Leaving: leaving.New(db, runs, owners), Monitors: monitors.New(db, runs),
		Sessions: sessions.New(db), RunFiles: runfiles.New(db), Notify: notify.New(db), History: history.New(db), Overview: overview.New(db),
	}
}

package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	schema "github.com/belfry-scheduler/belfry/db"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

// A migration that waits for a table holds up all who come after it. So it waits briefly at first, and longer each time that was not enough.
const (
	firstLockWait   = 500 * time.Millisecond
	longestLockWait = 4 * time.Second
)

func (db *DB) migrate(ctx context.Context) error {
	migrations, err := fs.Sub(schema.Migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	lockWait := firstLockWait
	conn := stdlib.OpenDB(*db.pool.Config().ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf("%s; SET lock_timeout = %d", sessionSettings, lockWait.Milliseconds()))
		return err
	}))
	defer conn.Close()
	// Each try gets a new connection, with the present lockWait.
	conn.SetMaxIdleConns(0)
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, migrations, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	// Services of the release before may be at work. A migration gives way to them, and is tried again.
	gaveWay := func(err error) bool {
		return Outage(err) || slices.Contains([]string{lockNotAvailable, deadlockDetected, objectInUse}, sqlState(err))
	}
	return loop.RetryIf(ctx, db.Log, "migrating the database", gaveWay, func(ctx context.Context) error {
		// Up looks for pending migrations before it takes the lock, and makes the
		// version table to do so. Status makes it under the lock.
		_, err := provider.Status(ctx)
		if err == nil {
			_, err = provider.Up(ctx)
		}
		lockWait = min(2*lockWait, longestLockWait)
		return err
	})
}

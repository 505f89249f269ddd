package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// Exclusively runs work, or refuses if another process is at the work of that name. The lock ends with the process that holds it.
func (db *DB) Exclusively(ctx context.Context, name string, work func() error) error {
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var locked bool
	if err := conn.QueryRow(ctx, "SELECT pg_try_advisory_lock(hashtextextended($1, 0))", name).Scan(&locked); err != nil {
		return err
	}
	if !locked {
		return fault.Conflict("%s is already under way", name)
	}
	// Closing frees the lock too, but only a moment after this call has returned.
	defer func() { _, _ = conn.Exec(ctx, "SELECT pg_advisory_unlock_all()") }()
	return work()
}

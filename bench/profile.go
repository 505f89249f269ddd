package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// profile samples PostgreSQL until ctx ends, and returns the seconds that it spent in each of Belfry's queries.
func (b *belfry) profile(ctx context.Context) figures {
	spent := figures{}
	for last := time.Now(); ; {
		time.Sleep(10 * time.Millisecond)
		rows, _ := b.db.Query(ctx, `SELECT coalesce(substring(query FROM '^-- name: (\w+)'), 'other') FROM pg_stat_activity
			WHERE state = 'active' AND datname = current_database() AND pid <> pg_backend_pid()`)
		active, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return spent
		}
		for _, name := range active {
			spent[name] += time.Since(last).Seconds()
		}
		last = time.Now()
	}
}

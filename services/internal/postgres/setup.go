package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const oldestPostgres = 15

var errTooOld = errors.New("is too old")

// sessionSettings are set by a statement, because a pooler such as PgBouncer refuses start-up parameters that it does not know.
const sessionSettings = `
-- A plan kept from when a table was small, or made without knowing which filters are set, is ruinous later.
SET plan_cache_mode = force_custom_plan;
SET jit = off;
-- What Belfry works on is recent, and in memory. The default of 4 has a batch read a whole table to save on lookups.
SET random_page_cost = 1.1;
-- A frozen process must not keep its row locks.
SET idle_in_transaction_session_timeout = '15s'`

// setUp readies a new connection, and refuses a server that is too old.
func setUp(ctx context.Context, conn *pgx.Conn) error {
	if err := checkVersion(conn.PgConn().ParameterStatus("server_version")); err != nil {
		return err
	}
	binaryUUIDs(conn)
	messagesAsJSON(conn)
	_, err := conn.Exec(ctx, sessionSettings)
	return err
}

func checkVersion(version string) error {
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err == nil && major < oldestPostgres {
		return fmt.Errorf("PostgreSQL %s %w: Belfry needs %d or later", version, errTooOld, oldestPostgres)
	}
	return nil
}

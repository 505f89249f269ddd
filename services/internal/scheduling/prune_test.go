package scheduling_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

func TestPruningDoesNotReadTheRunsThatWait(t *testing.T) {
	t.Parallel()
	f, ctx := newField(t, 0), t.Context()
	// The statistics are of a time when nothing was waiting.
	servertest.Exec(t, f.database, "ANALYZE runs")
	f.burst()
	pruned := f.dispatch()[0].RunID

	conn := must(pgx.Connect(ctx, f.database))
	defer conn.Close(ctx)
	tx := must(conn.Begin(ctx))
	q := dbgen.New(tx)
	must(0, q.ReuseQueryPlans(ctx))
	if n := must(q.PruneRuns(ctx, []uuid.UUID{pruned})); n != 1 {
		t.Fatalf("pruned %d runs", n)
	}
	var read int
	must(0, tx.QueryRow(ctx, "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = 'runs'::regclass").Scan(&read))
	if read > 10 {
		t.Errorf("pruning one run read %d index entries", read)
	}
}

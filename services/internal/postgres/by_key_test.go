package postgres

import (
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// oneConnection hangs at the next statement if the last one has not given its connection back.
func oneConnection(t *testing.T) byKey {
	t.Helper()
	db, err := Open(t.Context(), servertest.Database(t)+"&pool_max_conns=1", servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return byKey{db.pool}
}

func TestOnlyAStatementByKeyReusesItsPlan(t *testing.T) {
	t.Parallel()
	const settings = "SELECT current_setting('plan_cache_mode') || ' ' || current_setting('enable_seqscan')"
	k := oneConnection(t)
	var during, after string
	err := errors.Join(k.QueryRow(t.Context(), settings).Scan(&during), k.pool.QueryRow(t.Context(), settings).Scan(&after))
	if err != nil || during != "force_generic_plan off" || after != "force_custom_plan on" {
		t.Errorf("the settings were %q, and then %q: %v", during, after, err)
	}
}

func TestAStatementByKeyReportsWhatAnyOtherWould(t *testing.T) {
	t.Parallel()
	ctx, k := t.Context(), oneConnection(t)
	if _, err := k.Exec(ctx, "CREATE TABLE once (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED)"); err != nil {
		t.Fatal(err)
	}
	insert := func(values ...int) ([]int, error) {
		rows, err := k.Query(ctx, "INSERT INTO once SELECT unnest($1::integer[]) RETURNING n", values)
		if err != nil {
			return nil, err
		}
		return pgx.CollectRows(rows, pgx.RowTo[int])
	}
	if got, err := insert(1, 2); err != nil || !slices.Equal(got, []int{1, 2}) {
		t.Errorf("inserted %v: %v", got, err)
	}
	// Each of these gets its rows, and fails only at the commit.
	var n int
	_, queryErr := insert(1)
	_, execErr := k.Exec(ctx, "INSERT INTO once VALUES (1)")
	for _, err := range []error{queryErr, execErr, k.QueryRow(ctx, "INSERT INTO once VALUES (1) RETURNING n").Scan(&n)} {
		if !Duplicate(err) {
			t.Errorf("a failed commit gave %v", err)
		}
	}
	if err := k.QueryRow(ctx, "SELECT n FROM once WHERE n = $1", 3).Scan(&n); !errors.Is(err, pgx.ErrNoRows) {
		t.Errorf("no row gave %v", err)
	}
	if err := k.QueryRow(ctx, "SELECT n FROM nowhere").Scan(&n); sqlState(err) != undefinedTable {
		t.Errorf("no table gave %v", err)
	}
	if tag, err := k.Exec(ctx, "DELETE FROM once"); err != nil || tag.RowsAffected() != 2 {
		t.Errorf("%v: %v", tag, err)
	}
}

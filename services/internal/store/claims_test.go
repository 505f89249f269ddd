package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

func TestAClaimTakesTheOldestAndWritesNoIndexEntry(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	f.draft()
	var tickets []store.Ticket
	for _, offer := range slices.Backward(f.dispatch()) {
		tickets = append(tickets, offer.Ticket)
	}
	// A large or old revision is kept as JSON alone.
	servertest.Exec(t, f.database, "UPDATE task_revisions SET packed = NULL WHERE task_id = (SELECT task_id FROM runs WHERE id = $1)", tickets[0].RunID)

	first := must(f.ClaimRuns(t.Context(), "a-node-with-a-name-of-the-usual-length:9092", time.Minute, tickets, len(tickets)-1))
	rest := must(f.ClaimRuns(t.Context(), "another", time.Minute, tickets, len(tickets)))
	if len(first) != len(tickets)-1 || len(rest) != 1 || rest[0].Ticket != tickets[0] {
		t.Fatalf("%d claims, and then %v", len(first), rest)
	}
	if packed, plain := must(first[0].Task()), must(rest[0].Task()); packed.GetPrompt() != "go" || packed.String() != plain.String() {
		t.Errorf("tasks %v and %v", packed, plain)
	}
	// A session reports its counts as it ends.
	f.Close()
	servertest.Await(t, "PostgreSQL to count the updates", func() bool {
		return servertest.Query[int](t, f.database, "SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = 'runs'") == len(tickets)
	})
	if hot := servertest.Query[int](t, f.database, "SELECT n_tup_hot_upd FROM pg_stat_user_tables WHERE relname = 'runs'"); hot != len(tickets) {
		t.Errorf("%d of %d claims left the indexes alone", hot, len(tickets))
	}
}

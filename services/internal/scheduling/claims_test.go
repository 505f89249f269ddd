package scheduling_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

func TestAClaimTakesTheOldestAndWritesNoIndexEntry(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	f.burst()
	var refs []core.RunRef
	for _, offer := range slices.Backward(f.dispatch()) {
		refs = append(refs, offer.RunRef)
	}

	first := must(f.Claims.ClaimRuns(t.Context(), "a-node-with-a-name-of-the-usual-length:9092", time.Minute, refs, len(refs)-1))
	rest := must(f.Claims.ClaimRuns(t.Context(), "another", time.Minute, refs, len(refs)))
	if len(first) != len(refs)-1 || len(rest) != 1 || rest[0].RunRef != refs[0] {
		t.Fatalf("%d claims, and then %v", len(first), rest)
	}
	if task := must(first[0].Task()); task.GetPrompt() != "go" {
		t.Errorf("task = %v", task)
	}
	// A session reports its counts as it ends.
	f.DB.Close()
	servertest.Await(t, "PostgreSQL to count the updates", func() bool {
		return servertest.Query[int](t, f.database, "SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = 'runs'") == len(refs)
	})
	if hot := servertest.Query[int](t, f.database, "SELECT n_tup_hot_upd FROM pg_stat_user_tables WHERE relname = 'runs'"); hot != len(refs) {
		t.Errorf("%d of %d claims left the indexes alone", hot, len(refs))
	}
}

func TestAClaimReadsASpecOfAnySize(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	long := strings.Repeat("x", 3000)
	f.add(&pb.Task{Description: new("short")}, &pb.Task{Description: new("long"), Params: []*pb.Param{{Name: "a", Default: &long}, {Name: "b", Default: &long}}})
	refs := postgres.Map(f.dispatch(), func(run core.QueuedRun) core.RunRef { return run.RunRef })
	params := map[string]int{}
	for _, claim := range must(f.Claims.ClaimRuns(t.Context(), "node", time.Minute, refs, len(refs))) {
		task := must(claim.Task())
		params[task.GetDescription()] = len(task.Params)
	}
	if twice := servertest.Query[int](t, f.database, "SELECT count(binary_spec) FROM task_revisions WHERE name = 'yearly'"); twice != 1 || len(params) != 2 || params["long"] != 2 {
		t.Errorf("%d specs are stored twice, and the claims have the params %v", twice, params)
	}
}

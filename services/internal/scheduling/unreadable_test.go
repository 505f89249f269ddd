package scheduling_test

import (
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

func TestATaskThatCannotBeReadIsStillPausedAndDeleted(t *testing.T) {
	t.Parallel()
	f, ctx := newField(t, 0), t.Context()
	task := f.add(&pb.Task{PauseAfterFailures: new(int32(1))})[0]
	run := f.dispatch()[0].RunRef
	must(f.Claims.ClaimRuns(ctx, "node", time.Minute, []core.RunRef{run}, 1))
	servertest.Exec(t, f.database, `UPDATE task_revisions SET spec = spec || '{"timeout_seconds": "soon"}' WHERE task_id = $1`, task)

	err := f.DB.Tx(ctx, func(q *dbgen.Queries) error {
		return f.Scheduling.Finish(ctx, q, []core.Completion{{RunRef: run, Outcome: core.Failure(vocab.ClassExecutor, "It failed.")}})
	})
	if why := servertest.Query[string](t, f.database, "SELECT coalesce(pause_reason, '') FROM tasks WHERE id = $1", task); err != nil || why != vocab.PauseFailures {
		t.Errorf("its failure ended with %v, and the pause %q", err, why)
	}
	if err := f.Scheduling.DeleteTask(ctx, f.who, task); err != nil {
		t.Error(err)
	}
}

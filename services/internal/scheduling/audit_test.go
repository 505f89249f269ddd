package scheduling_test

import (
	"testing"
	"time"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/history"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

func TestEachHistoryIsWholeHoweverTheReadsFall(t *testing.T) {
	t.Parallel()
	f := newField(t, 0)
	// One read holds 20,000 runs: so one is cut within a task, and one task needs a read to itself.
	counts := []int{3, 0, 15_000, 5_001, 20_001, 2}
	want := map[uuid.UUID]int{}
	for _, count := range counts {
		id := f.add(&pb.Task{})[0]
		want[id] = count
		servertest.Exec(t, f.database, `INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, scheduled_for, finished_at)
			SELECT gen_random_uuid(), id, revision, owner_id, 'SUCCEEDED', 'SCHEDULED', now() - n * interval '1 second', now()
			FROM tasks, generate_series(1, $2) n WHERE id = $1`, id, count)
	}
	err := f.History.EachHistory(t.Context(), history.Filter{From: time.Now().AddDate(0, 0, -1), To: time.Now()}, func(h history.TaskHistory) error {
		if len(h.Rows) != want[h.TaskID] {
			t.Errorf("got %d runs, want %d", len(h.Rows), want[h.TaskID])
		}
		delete(want, h.TaskID)
		return nil
	})
	if err != nil || len(want) > 0 {
		t.Errorf("got %v, and never heard of %v", err, want)
	}
}

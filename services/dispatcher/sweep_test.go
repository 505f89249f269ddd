package dispatcher

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

func TestARunWithNoExecutorFailsOnlyOnceTheDispatcherHasWatchedItsWait(t *testing.T) {
	t.Parallel()
	url := servertest.Database(t)
	store, err := stores.Open(t.Context(), url, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	defer store.DB.Close()
	servertest.Exec(t, url, `
		INSERT INTO tasks (id, tenant_id, owner_id, revision) SELECT gen_random_uuid(), tenant_id, id, 1 FROM users LIMIT 1;
		INSERT INTO task_revisions (task_id, revision, spec, rules, name, kind, route) SELECT id, 1, '{}', '{}', 'task', 'shell', 'shell' FROM tasks;
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, ready_at, publish_at)
		SELECT gen_random_uuid(), id, 1, owner_id, 'QUEUED', 'SCHEDULED', now() - interval '1 day', now() FROM tasks`)
	now := time.Now()
	s := &sweeper{dispatcher: &dispatcher{Options: Options{QueueTTL: time.Hour}, store: store}}
	for _, c := range []struct {
		watched time.Duration
		want    string
	}{{59 * time.Minute, vocab.Queued}, {61 * time.Minute, vocab.Failed}} {
		s.watch.periods = []period{{now.Add(-c.watched), now}}
		if err := s.sweepQueued(t.Context(), now); err != nil {
			t.Fatal(err)
		}
		if got := servertest.Query[string](t, url, "SELECT status FROM runs"); got != c.want {
			t.Errorf("after %s, the run is %s", c.watched, got)
		}
	}
}

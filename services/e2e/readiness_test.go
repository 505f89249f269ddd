package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestAServiceWhoseWorkKeepsFailingIsNotReady(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	services := map[string]*process{"tasks": c.start("dispatcher"), "nodes": c.start("executor"), "deliveries": c.notifier}
	for _, p := range services {
		p.awaitReadiness(t, http.StatusOK)
	}
	// The database still answers and takes writes.
	for table := range services {
		servertest.Exec(t, c.database, "ALTER TABLE "+table+" RENAME TO away_"+table)
	}
	for _, p := range services {
		p.awaitReadiness(t, http.StatusServiceUnavailable)
	}
	for table := range services {
		servertest.Exec(t, c.database, "ALTER TABLE away_"+table+" RENAME TO "+table)
	}
	for _, p := range services {
		p.awaitReadiness(t, http.StatusOK)
	}
}

func TestAnExecutorThatCannotTakeRunsIsNotReady(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	// NATS still stores messages, but lets only one consumer have a subject.
	_, stream := c.stream()
	must(stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "rival", FilterSubject: "belfry.route.shell", AckPolicy: jetstream.AckExplicitPolicy}))
	executor := c.start("executor")
	executor.line(t, "a background loop keeps failing")
	executor.awaitReadiness(t, http.StatusServiceUnavailable)
	if err := stream.DeleteConsumer(t.Context(), "rival"); err != nil {
		t.Fatal(err)
	}
	executor.awaitReadiness(t, http.StatusOK)
}

func TestAnExecutorsStartOutlastsALostConnection(t *testing.T) {
	t.Parallel()
	c := &cluster{t: t, database: servertest.Database(t), nats: servertest.NATS(t), dataDir: t.TempDir()}
	stall := servertest.Stall(t, c.database, "LOCK TABLE settings")
	executor := launch(t, c.baseEnv(), belfry(t), "executor")
	servertest.Await(t, "the start to reach the settings", func() bool {
		return servertest.Query[bool](t, c.database, `SELECT count(pg_terminate_backend(pid, 10000)) > 0
			FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
	})
	_ = stall.Close(t.Context())
	executor.awaitReadiness(t, http.StatusOK)
}

func TestAServiceWithTheWrongKeyIsNotReady(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil, "BELFRY_SECRET_KEY="+strings.Repeat("r", 32))
	c.call(t, "PUT", "/api/build/secrets/word", `{"value": "swordfish"}`, nil)
	for _, service := range []string{"api", "executor", "notifier"} {
		p := launch(t, append(c.env, "BELFRY_DATA_DIR="+t.TempDir(), "BELFRY_HTTP=127.0.0.1:0"), belfry(t), service, "--secret-key", strings.Repeat("w", 32))
		if why := p.line(t, `"msg":"not ready"`); !strings.Contains(why, "key is not the one") {
			t.Error(why)
		}
		p.awaitReadiness(t, http.StatusServiceUnavailable)
	}
}

func TestANotifierRingsForAnEventThatNATSDoesNotBring(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	c.startPrompt("go")
	// No dispatcher runs, so nothing publishes the event.
	servertest.Exec(t, c.database, `INSERT INTO events (type, task_id, created_at, detail)
		SELECT 'scheduled_task_paused', task_id, now() - interval '1 minute', '' FROM runs`)
	systest.AwaitBell(t, c.Client, 1)
}

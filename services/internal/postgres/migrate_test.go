package postgres

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

// releasedDatabase has the schema of the last release, and one run under way of a task with the given spec.
func releasedDatabase(t *testing.T, spec string) string {
	t.Helper()
	url := servertest.DatabaseAt(t, 12)
	servertest.Exec(t, url, `
		INSERT INTO tasks (id, tenant_id, owner_id, revision) SELECT gen_random_uuid(), tenant_id, id, 1 FROM users LIMIT 1;
		INSERT INTO task_revisions SELECT id, 1, now(), '`+spec+`', 'task', 'shell', 'shell', '@daily', 'UTC', '', NULL, NULL, 'any', false, 1, 0, 'once', 0, 0 FROM tasks;
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, lease_expires_at)
		SELECT gen_random_uuid(), id, 1, owner_id, 'RUNNING', 'SCHEDULED', now() + interval '1 hour' FROM tasks`)
	return url
}

// retryCount is a log that counts the tries of a migration that gave way.
type retryCount struct{ atomic.Int32 }

func (c *retryCount) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "migrating the database failed; trying again") {
		c.Add(1)
	}
	return len(line), nil
}

func TestAMigrationGivesWayToTheLastRelease(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ spec, lock string }{
		"a table in use":                     {`{"pause_after_failures": 2}`, "SELECT FROM runs"},
		"a run whose failure would pause":    {`{"pause_after_failures": 1}`, "SELECT"},
		"a run that could use up its budget": {`{"budget": {"daily_usd": 1}}`, "SELECT"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, retries, opened := releasedDatabase(t, c.spec), &retryCount{}, make(chan error, 1)
			holder := servertest.Stall(t, url, c.lock)
			go func() {
				db, err := Open(t.Context(), url, slog.New(slog.NewTextHandler(retries, nil)))
				if err == nil {
					db.Close()
				}
				opened <- err
			}()
			servertest.Await(t, "the migration to give way", func() bool { return retries.Load() > 0 })
			if c.lock == "SELECT" {
				servertest.Exec(t, url, "UPDATE runs SET status = 'SUCCEEDED', finished_at = now(), lease_expires_at = NULL")
			}
			_ = holder.Close(t.Context())
			if err := <-opened; err != nil {
				t.Fatal(err)
			}
			// That release's executors read these to end a run.
			servertest.Exec(t, url, "SELECT r.plan_id, r.crowded, v.scope FROM runs r, task_revisions v")
		})
	}
}

func TestARoleThatAGroupGaveStaysTheGroupsThroughAMigration(t *testing.T) {
	t.Parallel()
	url := servertest.DatabaseAt(t, 27)
	servertest.Exec(t, url, `
		INSERT INTO users (id, tenant_id, name, role)
		SELECT gen_random_uuid(), tenants.id, v.name, v.role FROM tenants, (VALUES ('by group', 'admin'), ('by an admin', 'admin'), ('demoted', 'user')) v (name, role);
		INSERT INTO identities (issuer, subject, user_id, invited, admin_by_group) SELECT 'issuer', name, id, false, name <> 'by an admin' FROM users WHERE role <> 'system'`)
	db, err := Open(t.Context(), url, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	db.Close()
	if got := servertest.Query[string](t, url, "SELECT string_agg(name, ', ') FROM users WHERE admin_by_group"); got != "by group" {
		t.Errorf("groups can take the role from %q", got)
	}
}

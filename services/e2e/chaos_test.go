//go:build linux

package e2e

import (
	"flag"
	"strings"
	"sync"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

var (
	faultCount = flag.Int("faults", 20, "how many faults TestChaos causes")
	faultSeed  = flag.Uint64("seed", 1, "the seed of their order, victims and lengths")
	released   = flag.String("released", "", "the belfry that TestChaos upgrades from, by default the one under test")
)

const (
	// outage is long enough for a burst's runs to go stale.
	outage = 7 * time.Second
	// poll spaces the test's own queries, each of which costs a connection.
	poll = 200 * time.Millisecond
)

var lease = must(time.ParseDuration(ackWait))

func TestChaos(t *testing.T) {
	t.Parallel()
	if !*apart {
		runApart(t)
		return
	}
	c := newChaos(t, new(payer).answer)
	checks := []func(){c.addCommands(), c.addPauses(), c.addAgent()}
	c.suffer(fault{"upgrade", c.upgrade}, 0)
	// The release that was upgraded may lack these.
	checks = append(checks, c.addChain(), c.addWatcher(), c.addMonitor())
	c.harm(*faultCount)
	c.settle()
	for _, check := range checks {
		check()
	}
	c.checkRuns()
	c.checkBell()
	c.checkAudit()
}

// settle waits for every task to work again, pauses them all, and waits until nothing is left to do.
func (c *chaos) settle() {
	await := func(what, sql string, args ...any) {
		servertest.Await(c.t, what, func() bool {
			time.Sleep(poll)
			return servertest.Query[bool](c.t, c.database, sql, args...)
		})
	}
	await("every task to run again", `SELECT count(DISTINCT task_id) = $2 FROM runs
		WHERE scheduled_for > $1 AND finished_at IS NOT NULL AND (status <> 'SKIPPED' OR skip_reason = 'upstream_failed')`, time.Now(), len(c.tasks))
	c.stopMeddling()
	c.eachTask(func(_ int, task *pb.Task) {
		if len(task.After) == 0 {
			systest.Update(c.t, c.Client, task.Id, &pb.Task{Status: vocab.TaskPaused})
		}
	})
	await("every run to finish", "SELECT NOT EXISTS (SELECT FROM runs WHERE finished_at IS NULL)")
	// An owner gets only so many reports an hour.
	servertest.Exec(c.t, c.database, "UPDATE notifications SET created_at = created_at - interval '1 hour' WHERE type = $1", vocab.NotifyNotRun)
	await("all to be told", `SELECT NOT EXISTS (SELECT FROM events) AND NOT EXISTS (SELECT FROM unreported_slots)
		AND NOT EXISTS (SELECT FROM deliveries WHERE status = 'PENDING')`)
}

// eachTask makes a call for every task at once, which on a busy machine takes far less time than one by one.
func (c *chaos) eachTask(call func(nth int, task *pb.Task)) {
	var calls sync.WaitGroup
	for nth, task := range c.tasks {
		calls.Go(func() { call(nth, task) })
	}
	calls.Wait()
}

// wantNone fails the test if a query finds anything. The query gives one column.
func (c *chaos) wantNone(what, sql string, args ...any) {
	c.t.Helper()
	if found := servertest.Query[[]string](c.t, c.database, "SELECT array(SELECT found::text FROM ("+sql+") q (found) LIMIT 10)", args...); len(found) > 0 {
		c.t.Errorf("%s:\n%s", what, strings.Join(found, "\n"))
	}
}

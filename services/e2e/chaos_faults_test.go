//go:build linux

package e2e

import (
	"slices"
	"syscall"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

// A fault does its harm, and returns what ends it.
type fault struct {
	name  string
	cause func() (mend func())
}

// An incident is a fault that has happened.
type incident struct {
	from, to time.Time
	// long is whether it was held for a lease.
	long bool
	// harmed has the executors that died or might be given up, and what the others could not use.
	harmed []string
}

// What an incident can harm, beside an executor.
const (
	theDatabase   = "PostgreSQL"
	theBus        = "NATS"
	theWorkspaces = "workspaces"
)

// harms notes what the present fault harms.
func (c *chaos) harms(what ...string) {
	present := &c.incidents[len(c.incidents)-1]
	present.harmed = append(present.harmed, what...)
}

// harmed reports whether something was harmed at any moment between two.
func (c *chaos) harmed(what string, from, to time.Time) bool {
	return slices.ContainsFunc(c.incidents, func(i incident) bool {
		return slices.Contains(i.harmed, what) && i.from.Before(to) && i.to.After(from)
	})
}

func (c *chaos) kill(service string) fault {
	return fault{"kill one " + service, func() func() {
		nth := c.rand.IntN(len(c.services[service]))
		c.harms(nodeName(service, nth))
		c.services[service][nth].kill()
		return func() { c.relaunch(service, nth) }
	}}
}

func (c *chaos) freeze(service string) fault {
	return fault{"freeze one " + service, func() func() {
		nth := c.rand.IntN(len(c.services[service]))
		if c.incidents[len(c.incidents)-1].long {
			c.harms(nodeName(service, nth))
		}
		c.services[service][nth].signal(syscall.SIGSTOP)
		return func() { c.services[service][nth].signal(syscall.SIGCONT) }
	}}
}

// isolate parts an executor from both servers, just after it has begun the long command.
// Nobody can tell it that its lease has lapsed, so it must stop the command unbidden.
func (c *chaos) isolate() (mend func()) {
	type begun struct {
		ID, Task, Node string
		Slot           time.Time
	}
	var run *begun
	servertest.Await(c.t, "the long command to start", func() bool {
		time.Sleep(poll)
		run = servertest.Query[*begun](c.t, c.database, `SELECT (
			SELECT json_build_object('id', id, 'task', task_id, 'node', node_id, 'slot', scheduled_for)
			FROM runs JOIN task_revisions v USING (task_id, revision)
			WHERE finished_at IS NULL AND started_at > now() - interval '2 seconds' AND strpos(v.spec::text, $1) > 0)`, outlastsLeases)
		return run != nil
	})
	c.harms(run.Node)
	mend = c.hush(append(c.links[run.Node].bus, c.links[run.Node].database)...)
	servertest.Await(c.t, "the run to be given up", func() bool {
		time.Sleep(poll)
		return servertest.Query[bool](c.t, c.database, "SELECT finished_at IS NOT NULL FROM runs WHERE id = $1", run.ID)
	})
	c.witness.bury(run.Task, run.Slot)
	time.Sleep(4 * beat)
	return mend
}

// hush lets nothing through the proxies until the result is called.
func (c *chaos) hush(links ...*proxy) (mend func()) {
	var resumes []func()
	for _, link := range links {
		resumes = append(resumes, link.hush(c.t))
	}
	return func() {
		for _, resume := range resumes {
			resume()
		}
	}
}

func (c *chaos) anyLinks() links { return c.links[nodeName("executor", c.rand.IntN(len(c.links)))] }

func (c *chaos) killDispatchers() (mend func()) {
	for _, victim := range c.services["dispatcher"] {
		victim.kill()
	}
	time.Sleep(outage)
	return func() {
		for nth := range c.services["dispatcher"] {
			c.relaunch("dispatcher", nth)
		}
	}
}

// slowFaults each outlast a lease by themselves.
func (c *chaos) slowFaults() []fault {
	return []fault{{"isolate one executor", c.isolate}, {"kill every dispatcher", c.killDispatchers}, {"suspend the machine", c.suspend}}
}

func (c *chaos) faults() []fault {
	anyOf := func(services ...string) string { return services[c.rand.IntN(len(services))] }
	of := func(server, name string, cause func() func()) fault {
		return fault{name, func() func() { c.harms(server); return cause() }}
	}
	faults := []fault{
		c.kill("executor"), c.freeze("executor"), c.kill("dispatcher"), c.kill("notifier"), c.kill("api"),
		c.freeze(anyOf("api", "dispatcher", "notifier")),
		of(theDatabase, "stall PostgreSQL", func() func() { return c.hush(c.postgresProxy) }),
		of(theDatabase, "lock the table of runs", func() func() {
			holder := servertest.Stall(c.t, c.database, "LOCK TABLE runs")
			return func() { _ = holder.Close(c.t.Context()) }
		}),
		of(theDatabase, "part an executor from PostgreSQL", func() func() { return c.hush(c.anyLinks().database) }),
		of(theDatabase, "restart PostgreSQL", func() func() {
			c.stopPostgres()
			return func() { c.startPostgres() }
		}),
		{"cut connections", func() func() {
			c.harms(theDatabase, theBus)
			cut := []*proxy{c.postgresProxy, c.bus.nodes[c.rand.IntN(3)].clients}
			targets := []string{cut[0].aim(""), cut[1].aim("")}
			return func() { cut[0].aim(targets[0]); cut[1].aim(targets[1]) }
		}},
		of(theBus, "part an executor from NATS", func() func() { return c.hush(c.anyLinks().bus...) }),
		of(theBus, "stop a NATS server", func() func() {
			node := c.rand.IntN(3)
			c.bus.stop(node)
			return func() { c.bus.start(node) }
		}),
		of(theBus, "restart NATS", func() func() {
			c.bus.stop(0, 1, 2)
			return func() { c.bus.start(0, 1, 2) }
		}),
		of(theBus, "wipe NATS", func() func() {
			c.bus.stop(0, 1, 2)
			c.bus.wipe()
			return func() { c.bus.start(0, 1, 2) }
		}),
	}
	if c.disks[theDatabase].mounted {
		faults = append(faults, fault{"fill disks", c.fillDisks})
	}
	return faults
}

// suffer causes a fault, and mends it after a while.
func (c *chaos) suffer(f fault, length time.Duration) {
	c.incidents = append(c.incidents, incident{from: time.Now(), long: length >= lease})
	c.t.Logf("%s, fault %d: %s for %s", time.Now().Format("15:04:05.000"), len(c.incidents), f.name, length)
	mend := f.cause()
	time.Sleep(length)
	mend()
	c.incidents[len(c.incidents)-1].to = time.Now()
}

// harm causes faults in shuffled rounds of every kind, until there have been count. One in eight is held for a lease.
// After the first round, only every third has the slow faults.
func (c *chaos) harm(count int) {
	for nth := 0; len(c.incidents) < count; nth++ {
		round := c.faults()
		if nth%3 == 0 {
			round = append(round, c.slowFaults()...)
		}
		c.rand.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		for _, f := range round[:min(len(round), count-len(c.incidents))] {
			length := time.Duration(c.rand.IntN(500)) * time.Millisecond
			if c.rand.IntN(8) == 0 {
				length += lease
			}
			c.suffer(f, length)
			c.revive()
			// Half of the faults fall in the recovery from the last. The rest must find work under way.
			if c.rand.IntN(2) == 0 {
				servertest.Await(c.t, "work to go on", c.witness.starts())
			}
		}
	}
}

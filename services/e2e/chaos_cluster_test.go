//go:build linux

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// chaos is a Belfry of eight processes, and the means to harm it.
type chaos struct {
	*cluster
	rand      *rand.Rand
	incidents []incident
	// wakings are when each suspension ended, and lags when the test had waited long for a core.
	wakings, lags []time.Time

	// program is what the next service to start runs.
	program  string
	services map[string][]*process
	// upgraded is when the last process of the release had gone.
	upgraded time.Time

	bus      *natsCluster
	postgres *local.Postgres
	disks    map[string]disk
	// These addresses outlast the processes behind them.
	postgresProxy, apiProxy, notifierProxy *proxy
	// links are by node.
	links map[string]links

	tasks   []*pb.Task
	witness witness
	// meddling ends when the test's users are to stop changing things.
	meddling     context.Context
	meddlers     sync.WaitGroup
	stopMeddling func()
}

// links are one executor's own ways to the servers.
type links struct {
	database *proxy
	bus      []*proxy
}

func nodeName(service string, nth int) string { return fmt.Sprint(service, "-", nth) }

func newChaos(t *testing.T, script func(modeltest.Request) modeltest.Response) *chaos {
	t.Helper()
	c := &chaos{
		cluster: &cluster{t: t, dataDir: t.TempDir()}, rand: rand.New(rand.NewPCG(*faultSeed, 0)), program: cmp.Or(*released, belfry(t)),
		services: map[string][]*process{
			"api": make([]*process, 1), "dispatcher": make([]*process, 2), "executor": make([]*process, 3), "notifier": make([]*process, 2),
		},
		disks:         map[string]disk{theDatabase: newDisk(t), theBus: newDisk(t), theWorkspaces: newDisk(t)},
		postgresProxy: newProxy(t), apiProxy: newProxy(t), notifierProxy: newProxy(t), links: map[string]links{},
		witness: witness(filepath.Join(t.TempDir(), "witness")),
	}
	c.bus = newNATSCluster(t, c.disks[theBus].dir)
	c.database, c.nats = c.startPostgres(), c.bus.url()
	t.Cleanup(c.stopPostgres)
	c.env = slices.Concat(c.baseEnv(), modeltest.New(t, script).Env("openai"),
		[]string{"BELFRY_STREAM_REPLICAS=3", "BELFRY_KILL_GRACE=100ms", "BELFRY_SECRET_KEY=" + strings.Repeat("5a", 32)})
	for nth := range c.services["executor"] {
		var own links
		_, own.database = behind(t, c.database)
		for address := range strings.SplitSeq(c.nats, ",") {
			_, link := behind(t, address)
			own.bus = append(own.bus, link)
		}
		c.links[nodeName("executor", nth)] = own
	}
	for _, service := range []string{"api", "notifier", "dispatcher", "executor"} {
		for nth := range c.services[service] {
			c.relaunch(service, nth)
			c.services[service][nth].addresses(t)
			systest.PauseMaintenance(t, c.database)
		}
	}
	c.notifierProxy.aim(c.services["notifier"][0].addresses(t).GRPC)

	c.Client = c.dialAPI(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(c.dataDir, client.TokenFile))))))

	var cancel func()
	c.meddling, cancel = context.WithCancel(t.Context())
	c.stopMeddling = func() { cancel(); c.meddlers.Wait() }
	t.Cleanup(c.stopMeddling)
	c.watchLag()
	return c
}

// dialAPI returns a client whose calls wait for an api to be there.
func (c *chaos) dialAPI(token string) *client.Client {
	eager := grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 100 * time.Millisecond, MaxDelay: 100 * time.Millisecond}, MinConnectTimeout: time.Minute}
	api := must(client.New(c.apiProxy.addr(), token, grpc.WithConnectParams(eager), grpc.WithDefaultCallOptions(grpc.WaitForReady(true))))
	c.t.Cleanup(func() { _ = api.Close() })
	return api
}

func (c *chaos) args(service string, nth int) []string {
	switch service {
	case "api":
		return []string{service, "--http=127.0.0.1:0", "--notifier", c.notifierProxy.addr()}
	case "executor":
		node := nodeName(service, nth)
		var bus []string
		for _, link := range c.links[node].bus {
			bus = append(bus, "nats://"+link.addr())
		}
		args := []string{
			service, "--node-id", node, "--workspace-dir", filepath.Join(c.disks[theWorkspaces].dir, node), "--nats-url", strings.Join(bus, ","),
			"--database-url", strings.Replace(c.database, c.postgresProxy.addr(), c.links[node].database.addr(), 1),
		}
		if c.program == *released {
			// It may not outlast a migration that holds its tables for a lease, which on a busy machine takes longer than the test's.
			args = append(args, "--ack-wait=30s")
		}
		return args
	}
	return []string{service}
}

// relaunch waits only for the api, as the others need NATS, which may be away.
func (c *chaos) relaunch(service string, nth int) {
	p := launch(c.t, c.env, c.program, c.args(service, nth)...)
	c.services[service][nth] = p
	if service == "api" {
		c.apiProxy.aim(p.addresses(c.t).GRPC)
	}
}

// revive starts again the services that a fault kept from starting, as a service manager would. One that was ready must not exit.
func (c *chaos) revive() {
	for service, copies := range c.services {
		for nth, p := range copies {
			if !p.exited() {
				continue
			}
			if strings.Contains(p.output(), `"msg":"ready"`) {
				c.t.Errorf("%s exited by itself", nodeName(service, nth))
			}
			c.t.Logf("starting %s again, after: %s", nodeName(service, nth), p.lines[len(p.lines)-1])
			c.relaunch(service, nth)
		}
	}
}

// startPostgres returns the server's URL by way of its proxy.
func (c *chaos) startPostgres() string {
	c.postgres = must(local.StartPostgres(c.t.Context(), local.PostgresOptions{Dir: filepath.Join(c.disks[theDatabase].dir, "postgres")}))
	u := must(url.Parse(c.postgres.URL()))
	c.postgresProxy.aim(u.Host)
	u.Host = c.postgresProxy.addr()
	return u.String()
}

func (c *chaos) stopPostgres() {
	_ = c.postgres.Stop()
	c.postgresProxy.aim("")
}

// upgrade migrates the database under the running services, and then replaces them one by one, in any order.
func (c *chaos) upgrade() (mend func()) {
	// One run is under way throughout the migration, and then fails.
	migrated := filepath.Join(c.t.TempDir(), "migrated")
	spanning := systest.RunNow(c.t, c.Client, systest.Create(c.t, c.Client, systest.Distant, &pb.Task{
		Shell: &pb.Shell{Command: fmt.Sprintf("until test -e %s; do sleep 0.2; done; false", migrated)}, Retry: &pb.Retry{MaxAttempts: 2, BackoffSeconds: 1},
	}).Id)
	systest.AwaitRun(c.t, c.Client, spanning, vocab.Running)
	c.mustCommand("migrate")
	_ = must(os.Create(migrated)).Close()
	c.program = belfry(c.t)
	var replacements []func() (done bool)
	for _, service := range []string{"api", "notifier", "dispatcher", "executor"} {
		for nth, old := range c.services[service] {
			stop := sync.OnceFunc(func() { old.signal(syscall.SIGTERM) })
			replacements = append(replacements, func() bool {
				if stop(); old.exited() && c.services[service][nth] == old {
					c.relaunch(service, nth)
				}
				return c.services[service][nth] != old
			})
		}
	}
	c.rand.Shuffle(len(replacements), func(i, j int) { replacements[i], replacements[j] = replacements[j], replacements[i] })
	// An executor may take long to finish its work, and the others do not wait for it.
	begun := 0
	servertest.Await(c.t, "every service to be replaced", func() bool {
		time.Sleep(400 * time.Millisecond)
		begun = min(begun+1, len(replacements))
		done := 0
		for _, replace := range replacements[:begun] {
			if replace() {
				done++
			}
		}
		return done == len(replacements)
	})
	return func() {
		c.notifierProxy.aim(c.services["notifier"][0].addresses(c.t).GRPC)
		// An executor that is still starting has the maintenance tasks locked.
		for _, executor := range c.services["executor"] {
			executor.addresses(c.t)
		}
		systest.PauseMaintenance(c.t, c.database)
		if run := systest.AwaitRun(c.t, c.Client, spanning); run.GetErrorClass() != vocab.ClassExitCode || run.RetryRunId == nil {
			c.t.Errorf("the run that spanned the migration lacks its own outcome, or its retry: %v", run)
		}
		servertest.Exec(c.t, c.database, keepToldSlots)
		c.upgraded = time.Now()
	}
}

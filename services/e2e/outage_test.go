package e2e

import (
	"crypto/rand"
	"net/http"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestServicesStartBeforeTheirServersAndRideOutRestarts(t *testing.T) {
	t.Parallel()
	pgOptions := local.PostgresOptions{Dir: t.TempDir(), Port: unusedPort(t), Disposable: true}
	natsOptions := local.NATSOptions{Dir: t.TempDir(), Port: unusedPort(t), Token: rand.Text()}
	postgres, nats := must(local.StartPostgres(t.Context(), pgOptions)), must(local.StartNATS(natsOptions))
	t.Cleanup(func() { _ = postgres.Stop(); nats.Stop() })
	c := newClusterOn(t, postgres.URL(), nats.URL(), obliging)
	awaitProbe := func(want int, services ...*process) {
		t.Helper()
		for _, p := range services {
			p.awaitReadiness(t, want)
			if alive, _ := p.probe(t, "/healthz"); alive != http.StatusOK {
				t.Errorf("%v is not alive", p.cmd.Args)
			}
		}
	}

	_ = postgres.Stop()
	nats.Stop()
	all := []*process{c.api, c.notifier, launch(t, c.env, belfry(t), "dispatcher"), launch(t, c.env, belfry(t), "executor")}
	awaitProbe(http.StatusServiceUnavailable, all...)
	postgres = must(local.StartPostgres(t.Context(), pgOptions))
	awaitProbe(http.StatusOK, c.api, c.notifier)
	awaitProbe(http.StatusServiceUnavailable, all[2:]...)
	nats = must(local.StartNATS(natsOptions))
	awaitProbe(http.StatusOK, all...)
	systest.AwaitRun(t, c.Client, c.startPrompt("go"), vocab.Succeeded)

	_ = postgres.Stop()
	awaitProbe(http.StatusServiceUnavailable, all...)
	postgres = must(local.StartPostgres(t.Context(), pgOptions))
	awaitProbe(http.StatusOK, all...)
	c.wantOneBell(c.startPrompt("fail"))
}

func TestANotifierThatStartsWithoutNATSServesTheBell(t *testing.T) {
	t.Parallel()
	nats := must(local.StartNATS(local.NATSOptions{Dir: t.TempDir()}))
	t.Cleanup(nats.Stop)
	c := newClusterOn(t, servertest.Database(t), nats.URL(), obliging)
	c.start("dispatcher")
	c.start("executor")
	c.wantOneBell(c.startPrompt("fail"))

	at := c.notifier.addresses(t).GRPC
	c.notifier.kill()
	nats.Stop()
	late := launch(t, c.env, belfry(t), "notifier", "--grpc", at)
	late.awaitReadiness(t, http.StatusOK)
	systest.AwaitBell(t, c.Client, 1)
	c.call(t, "GET", "/api/channels", "", nil)
	late.signal(syscall.SIGTERM)
	if code := late.exitCode(t); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

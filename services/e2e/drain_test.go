package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	c := newCluster(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "Finished.", Hold: release}
	})
	c.start("dispatcher")
	leaving := c.start("executor", "--node-id=leaving")
	first := c.startPrompt("first")
	systest.AwaitRun(t, c.Client, first, vocab.Running)
	leaving.signal(syscall.SIGTERM)
	leaving.line(t, "waiting for runs to finish")
	second := c.startPrompt("second")

	close(release)
	systest.AwaitRun(t, c.Client, first, vocab.Succeeded)
	if code := leaving.exitCode(t); code != 0 {
		t.Errorf("exit code %d", code)
	}
	c.start("executor", "--node-id=next")
	if run := systest.AwaitRun(t, c.Client, second, vocab.Succeeded); run.GetNodeId() != "next" {
		t.Errorf("a draining executor took a run: %v", run)
	}
}

func TestARunThatOutlastsTheDrainFails(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	c.start("dispatcher")
	leaving := c.start("executor", "--drain-timeout=100ms")
	id := c.startPrompt("hang")
	systest.AwaitRun(t, c.Client, id, vocab.Running)
	leaving.signal(syscall.SIGTERM)
	if run := systest.AwaitRun(t, c.Client, id); run.GetErrorClass() != vocab.ClassExecutor {
		t.Errorf("run = %v", run)
	}
}

func TestADrainWaitsForADeadModelOnlyWhereThereIsWorkToLose(t *testing.T) {
	t.Parallel()
	var back atomic.Bool
	var failures atomic.Int32
	c := newCluster(t, func(req modeltest.Request) modeltest.Response {
		switch begun := strings.Contains(req.Prompt(), "begun"); {
		case begun && req.Step() == 0:
			return modeltest.Response{Calls: []modeltest.Call{{Name: "read_file", Input: `{"path":"."}`}}}
		case begun && back.Load():
			return modeltest.Response{Text: "Finished."}
		case begun:
			failures.Add(1)
		}
		return modeltest.Response{Status: http.StatusBadGateway}
	})
	c.start("dispatcher")
	leaving := c.start("executor", "--drain-timeout=1h")
	idle, begun := c.startPrompt("idle"), c.startPrompt("begun")
	systest.AwaitRun(t, c.Client, idle, vocab.Running)
	systest.AwaitRun(t, c.Client, begun, vocab.Running)
	leaving.signal(syscall.SIGTERM)
	if run := systest.AwaitRun(t, c.Client, idle, vocab.Failed); !strings.Contains(run.GetErrorDetail(), "shutting down") {
		t.Errorf("run = %v", run)
	}
	servertest.Await(t, "as many failures of the other run", func() bool { return failures.Load() >= 4 })
	back.Store(true)
	systest.AwaitRun(t, c.Client, begun, vocab.Succeeded)
	leaving.exitCode(t)
}

func TestADrainingNodeStaysListedAndTakesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher")
	leaving := c.start("executor", "--node-id=leaving")
	busy := systest.RunNow(t, c.Client, systest.Create(t, c.Client, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "sleep 300"}}).Id)
	systest.AwaitRun(t, c.Client, busy, vocab.Running)

	leaving.signal(syscall.SIGTERM)
	servertest.Await(t, "the drain to show", func() bool { return c.nodes()[0].Draining })
	since := servertest.Query[time.Time](t, c.database, "SELECT now() + interval '1 second'")
	servertest.Await(t, "its handlers to be seen", func() bool {
		return servertest.Query[bool](t, c.database, "SELECT min(seen_at) > $1 FROM handlers", since)
	})
	c.start("executor", "--node-id=staying")
	if nodes := c.nodes(); len(nodes) != 2 || nodes[0].Id != "staying" || !nodes[0].Primary || nodes[1].ActiveRuns != 1 {
		t.Errorf("nodes = %v", nodes)
	}
	for _, scope := range []string{vocab.ScopeMasterOnly, vocab.ScopeAllNode} {
		task := systest.Create(t, c.Client, systest.EverySecond, &pb.Task{Shell: &pb.Shell{Command: "true"}, Scope: scope})
		c.awaitSlot(task.Id, map[string]string{"staying": vocab.Succeeded})
	}
	c.call(t, "POST", "/api/build/runs/"+busy+"/cancel", "", nil)
	if code := leaving.exitCode(t); code != 0 || len(c.nodes()) != 1 {
		t.Errorf("exit code %d, nodes %v", code, c.nodes())
	}
}

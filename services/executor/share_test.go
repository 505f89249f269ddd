package executor_test

import (
	"context"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestOwnersShareTheSlotsWithNoQuota(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	wait := plugin.Func("wait", "Holds its slot until it is let go.", func(ctx context.Context, _ *plugin.Job, _ struct{}) (any, error) {
		select {
		case <-finish:
		case <-ctx.Done():
		}
		return nil, nil
	})
	sys := systest.Start(t, systest.Options{Configure: func(cfg *up.Config) {
		cfg.Executor.Slots, cfg.Plugins = 16, []plugin.Plugin{{Name: "gate", Handlers: []plugin.Handler{wait}}}
	}})
	flood := func(c *client.Client) (running func() int) {
		task := systest.Create(t, c, systest.Distant, &pb.Task{Handler: &pb.Handler{Ref: "gate:wait"}, Concurrency: vocab.Parallel, MaxConcurrency: new(int32(100))}).Id
		for range 60 {
			systest.RunNow(t, c, task)
		}
		return func() int { return len(systest.Runs(t, c, task, systest.Is(vocab.Running))) }
	}
	ada, _ := sys.User(t, "ada")
	bob, _ := sys.User(t, "bob")
	first := flood(ada)
	systest.Await(t, "the first owner to have all but the reserve", func() bool { return first() == 14 })
	if run := systest.RunOnce(t, sys.Admin, &pb.Task{Shell: &pb.Shell{Command: "true"}}); run.Status != vocab.Succeeded {
		t.Errorf("the operator's run: %v", run)
	}

	second := flood(bob)
	systest.Await(t, "the second owner to start", func() bool { return second() == 1 })
	const started = " FROM runs WHERE trigger_source = 'MANUAL_RUN_NOW'"
	// In order of arrival, the first owner's backlog would take every slot that comes free.
	for freed := 0; second() < 6; freed++ {
		if freed == 30 {
			t.Fatalf("the owners hold %d and %d slots", first(), second())
		}
		finish <- struct{}{}
		systest.Await(t, "the slots to fill", func() bool {
			return servertest.Query[bool](t, sys.DatabaseURL, "SELECT count(*) FILTER (WHERE status = 'RUNNING') >= 14 AND count(finished_at) > $1"+started, freed+1)
		})
	}
	close(finish)
	systest.Await(t, "every run to succeed", func() bool {
		return servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*)"+started+" AND status = 'SUCCEEDED'") == 121
	})
}

package dispatcher_test

import (
	"context"
	"testing"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
	"github.com/belfry-scheduler/belfry/services/internal/up"
)

func TestAnotherUsersRunPassesACrowd(t *testing.T) {
	t.Parallel()
	const crowd = 100
	dawdle := plugin.Func("dawdle", "Holds its slot a while.", func(context.Context, *plugin.Job, struct{}) (any, error) {
		time.Sleep(200 * time.Millisecond)
		return nil, nil
	})
	sys := systest.Start(t, systest.Options{Configure: func(cfg *up.Config) {
		cfg.Executor.Slots, cfg.Plugins = 1, []plugin.Plugin{{Name: "crowd", Handlers: []plugin.Handler{dawdle}}}
	}})
	work := &pb.Handler{Ref: "crowd:dawdle"}
	for range crowd {
		systest.Create(t, sys.Admin, "@yearly", &pb.Task{Handler: work})
	}
	servertest.Exec(t, sys.DatabaseURL, "UPDATE tasks SET next_run_at = date_trunc('year', now()), due_at = now() WHERE declared_by IS NULL AND due_at IS NOT NULL")
	queued := func() int {
		return servertest.Query[int](t, sys.DatabaseURL, "SELECT count(*) FROM runs WHERE status = 'QUEUED'")
	}
	systest.Await(t, "the crowd to fire", func() bool { return queued() > 0 })

	other, _ := sys.User(t, "other")
	if run := systest.RunOnce(t, other, &pb.Task{Handler: work}); run.Status != vocab.Succeeded || queued() == 0 {
		t.Errorf("it waited for the whole crowd: %v", run)
	}
}

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestADumpOfARunningBelfryRestores(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil, "BELFRY_SECRET_KEY="+strings.Repeat("0123456789", 4))
	old := []*process{c.api, c.notifier, c.start("dispatcher"), c.start("executor", "--slots=1")}
	task := taskWithSecret(t, c.Client)
	past := systest.AwaitRun(t, c.Client, systest.RunNow(t, c.Client, task), vocab.Succeeded)
	running := systest.RunNow(t, c.Client, systest.Create(t, c.Client, systest.Distant, &pb.Task{Shell: &pb.Shell{Command: "sleep 300"}}).Id)
	systest.AwaitRun(t, c.Client, running, vocab.Running)
	queued := systest.RunNow(t, c.Client, task)

	bin := servertest.Query[string](t, c.database, "SELECT setting FROM pg_config WHERE name = 'BINDIR'")
	dump, restored := filepath.Join(t.TempDir(), "belfry.dump"), servertest.EmptyDatabase(t)
	for _, step := range [][]string{
		{"pg_dump", "--format=custom", "--file=" + dump, c.database},
		{"pg_restore", "--no-owner", "--dbname=" + restored, dump},
	} {
		if launch(t, nil, filepath.Join(bin, step[0]), step[1:]...).exitCode(t) != 0 {
			t.Fatalf("%s failed", step[0])
		}
	}
	for _, p := range old {
		p.kill()
	}

	c.database = restored
	c.env = append(c.env, "BELFRY_DATABASE_URL="+restored, "BELFRY_NATS_URL="+servertest.NATS(t))
	c.notifier = c.start("notifier")
	c.startAPI()
	c.start("dispatcher")
	c.start("executor")
	systest.AwaitRun(t, c.Client, past.Id, vocab.Succeeded)
	systest.AwaitRun(t, c.Client, queued, vocab.Succeeded)
	if run := systest.AwaitRun(t, c.Client, running, vocab.Failed); run.GetErrorClass() != vocab.ClassStuck {
		t.Errorf("the run that was under way: %v", run)
	}
}

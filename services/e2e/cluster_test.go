package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// ackWait is short enough to wait for, and long enough for a loaded machine.
const ackWait = "4s"

// A cluster is PostgreSQL, NATS and an api. Each test starts the other services that it wants.
type cluster struct {
	t *testing.T
	*client.Client
	rest
	database, nats string
	dataDir, grpc  string
	env            []string
	api, notifier  *process
}

func newCluster(t *testing.T, script func(modeltest.Request) modeltest.Response, env ...string) *cluster {
	t.Helper()
	return newClusterOn(t, servertest.Database(t), servertest.NATS(t), script, env...)
}

func newClusterOn(t *testing.T, database, nats string, script func(modeltest.Request) modeltest.Response, env ...string) *cluster {
	t.Helper()
	c := &cluster{t: t, database: database, nats: nats, dataDir: t.TempDir()}
	c.env = append(c.baseEnv(), env...)
	if script != nil {
		c.env = slices.Concat(c.env, modeltest.New(t, script).Env("openai"))
	}
	c.notifier = c.start("notifier", "--grpc", unusedAddress(t))
	c.startAPI()
	return c
}

func (c *cluster) baseEnv() []string {
	return []string{
		"HOME=" + c.t.TempDir(), "BELFRY_DATABASE_URL=" + c.database, "BELFRY_NATS_URL=" + c.nats, "BELFRY_GRPC=127.0.0.1:0",
		"BELFRY_METRICS=127.0.0.1:0", "BELFRY_LOG_FORMAT=json", "BELFRY_ACK_WAIT=" + ackWait, "BELFRY_SWEEP_INTERVAL=500ms", "BELFRY_DATA_DIR=" + c.dataDir,
	}
}

func (c *cluster) startAPI() {
	c.t.Helper()
	c.api = c.start("api", "--http=127.0.0.1:0", "--notifier="+c.notifier.addresses(c.t).GRPC)
	at := c.api.addresses(c.t)
	c.grpc = at.GRPC
	c.Client, c.rest = connect(c.t, c.dataDir, "http://"+at.HTTP)
}

// start runs a service, and returns once it is ready.
func (c *cluster) start(args ...string) *process {
	c.t.Helper()
	return c.startProgram(belfry(c.t), args...)
}

func (c *cluster) startProgram(program string, args ...string) *process {
	c.t.Helper()
	p := launch(c.t, c.env, program, args...)
	p.addresses(c.t)
	systest.PauseMaintenance(c.t, c.database)
	return p
}

// command runs the command line against the cluster.
func (c *cluster) command(args ...string) (output string, ok bool) {
	c.t.Helper()
	cmd := exec.Command(belfry(c.t), args...)
	cmd.Env = c.env
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (c *cluster) mustCommand(args ...string) string {
	c.t.Helper()
	output, ok := c.command(args...)
	if !ok {
		c.t.Fatalf("belfry %v: %s", args, output)
	}
	return output
}

func (c *cluster) startPrompt(prompt string) string {
	c.t.Helper()
	return systest.RunNow(c.t, c.Client, systest.Create(c.t, c.Client, systest.Distant, &pb.Task{Prompt: &prompt}).Id)
}

func (c *cluster) wantStuck(id string) {
	c.t.Helper()
	if run := systest.AwaitRun(c.t, c.Client, id); run.GetErrorClass() != vocab.ClassStuck {
		c.t.Fatalf("want stuck, got %v", run)
	}
}

func (c *cluster) wantOneBell(run string) {
	c.t.Helper()
	systest.AwaitBell(c.t, c.Client, 1)
	c.awaitEmptyStream()
	if bell := systest.AwaitBell(c.t, c.Client, 1); len(bell) != 1 || bell[0].AdditionalData["run_id"] != run {
		c.t.Errorf("bell = %v", bell)
	}
}

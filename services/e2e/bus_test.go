package e2e

import (
	"crypto/rand"
	"net/url"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/dispatch"
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func (c *cluster) stream() (jetstream.JetStream, jetstream.Stream) {
	c.t.Helper()
	conn, err := nats.Connect(c.nats)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	if err != nil {
		c.t.Fatal(err)
	}
	stream, err := js.Stream(c.t.Context(), "BELFRY")
	if err != nil {
		c.t.Fatal(err)
	}
	return js, stream
}

func (c *cluster) awaitEmptyStream() {
	c.t.Helper()
	_, stream := c.stream()
	servertest.Await(c.t, "the stream to empty", func() bool {
		info, err := stream.Info(c.t.Context())
		return err == nil && info.State.Msgs == 0
	})
}

// repeat publishes a message several times over, past JetStream's own check for duplicates.
func (c *cluster) repeat(subject string, message proto.Message) {
	c.t.Helper()
	js, _ := c.stream()
	body, _ := proto.Marshal(message)
	for range 5 {
		if _, err := js.Publish(c.t.Context(), subject, body); err != nil {
			c.t.Fatal(err)
		}
	}
}

func TestDuplicateDeliveriesStartNothing(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	release := make(chan struct{})
	c := newCluster(t, func(modeltest.Request) modeltest.Response {
		calls.Add(1)
		return modeltest.Response{Text: "Once.\nOutcome: done", Hold: release}
	})
	run := uuid.MustParse(c.startPrompt("once"))
	repeat := func() { c.repeat("belfry.route.prompt", &pb.RunReady{RunId: run[:], Generation: 1}) }

	repeat()
	c.start("executor")
	c.start("executor")
	systest.AwaitRun(t, c.Client, run.String(), vocab.Running)
	repeat()
	c.repeat("belfry.route.prompt", &pb.RunReady{RunId: []byte("not an ID")})
	_, stream := c.stream()
	servertest.Await(t, "the repeats to be dropped", func() bool {
		info, err := stream.Info(t.Context())
		return err == nil && info.State.Msgs == 1
	})
	close(release)
	systest.AwaitRun(t, c.Client, run.String(), vocab.Succeeded)
	repeat()
	c.awaitEmptyStream()
	if calls.Load() != 1 {
		t.Errorf("the model was called %d times", calls.Load())
	}
}

func TestACrashBetweenCommitAndPublishLosesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	c.start("executor")
	task := systest.Create(t, c.Client, systest.EverySecond, &pb.Task{Prompt: new("go"), MaxExecutions: new(int32(1))})

	// This is all that a dispatcher does before it publishes.
	st, err := stores.Open(t.Context(), c.database, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	defer st.DB.Close()
	var fired dispatch.Fired
	servertest.Await(t, "the slot", func() bool {
		if fired, err = st.Dispatch.FireDue(t.Context(), time.Hour, 10, func() {}); err != nil {
			t.Fatal(err)
		}
		return len(fired.Queued) > 0
	})

	c.start("dispatcher")
	if run := systest.AwaitRun(t, c.Client, fired.Queued[0].RunID.String(), vocab.Succeeded); run.TaskId != task.Id {
		t.Errorf("run = %v", run)
	}
}

func TestLosingTheWholeStreamLosesNothing(t *testing.T) {
	t.Parallel()
	token := rand.Text()
	server := must(local.StartNATS(local.NATSOptions{Dir: t.TempDir(), Token: token}))
	t.Cleanup(server.Stop)
	address, link := behind(t, server.URL())
	c := newClusterOn(t, servertest.Database(t), address, obliging)
	c.start("dispatcher")
	good, bad := c.startPrompt("go"), c.startPrompt("fail")
	_, stream := c.stream()
	servertest.Await(t, "the runs to be published", func() bool {
		info, err := stream.Info(t.Context())
		return err == nil && info.State.Msgs == 2
	})

	empty := must(local.StartNATS(local.NATSOptions{Dir: t.TempDir(), Token: token}))
	t.Cleanup(empty.Stop)
	link.aim(must(url.Parse(empty.URL())).Host)
	server.Stop()
	c.start("executor")
	systest.AwaitRun(t, c.Client, good, vocab.Succeeded)
	c.wantOneBell(bad)
}

func TestOneBellDespiteDowntimeAndRedelivery(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	c.start("dispatcher")
	c.start("executor")
	at := c.notifier.addresses(t).GRPC
	c.notifier.signal(syscall.SIGTERM)
	c.notifier.exitCode(t)

	id := c.startPrompt("fail")
	failed := systest.AwaitRun(t, c.Client, id, vocab.Failed)
	event := servertest.Query[uuid.UUID](t, c.database, "SELECT id FROM events")
	c.repeat("belfry.events", &pb.EventReady{EventId: event[:]})
	c.start("notifier", "--grpc", at)
	c.start("notifier")
	c.repeat("belfry.events", &pb.EventReady{EventId: event[:]})

	c.wantOneBell(id)
	if after := systest.AwaitRun(t, c.Client, id); !proto.Equal(after, failed) {
		t.Errorf("the run changed from %v to %v", failed, after)
	}
}

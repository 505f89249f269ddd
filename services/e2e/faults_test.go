package e2e

import (
	"context"
	"crypto/rand"
	"net/url"
	"strconv"
	"strings"
	"sync"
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
	"github.com/belfry-scheduler/belfry/services/internal/local"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/internal/store"
	"github.com/belfry-scheduler/belfry/services/internal/systest"
)

// counting answers at once, and counts the calls for each prompt.
type counting struct {
	mu    sync.Mutex
	calls map[string]int
}

func (c *counting) answer(req modeltest.Request) modeltest.Response {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls == nil {
		c.calls = map[string]int{}
	}
	c.calls[req.Prompt()]++
	return obliging(req)
}

func (c *counting) count(prompt string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls[prompt]
}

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

func (c *cluster) startPrompt(prompt string) string {
	c.t.Helper()
	return systest.RunNow(c.t, c.Client, systest.Create(c.t, c.Client, systest.Distant, &pb.Task{Prompt: &prompt}).Id)
}

func TestThreeDispatchersNeverFireTwice(t *testing.T) {
	t.Parallel()
	var model counting
	c := newCluster(t, model.answer)
	victim := c.start("dispatcher")
	for _, service := range []string{"dispatcher", "dispatcher", "executor", "executor"} {
		c.start(service)
	}
	var tasks []*pb.Task
	for i := range 15 {
		tasks = append(tasks, systest.Create(t, c.Client, systest.EverySecond, &pb.Task{Prompt: new(strconv.Itoa(i))}))
	}
	systest.AwaitRuns(t, c.Client, tasks[14].Id, 4, nil)
	victim.kill()
	systest.AwaitRuns(t, c.Client, tasks[14].Id, 6, nil)

	for _, task := range tasks {
		systest.Update(t, c.Client, task.Id, &pb.Task{Status: vocab.TaskPaused})
	}
	for _, task := range tasks {
		slot, succeeded := task.NextRunAt.AsTime(), 0
		for _, run := range systest.Runs(t, c.Client, task.Id, nil) {
			if !run.ScheduledFor.AsTime().Equal(slot) {
				t.Fatalf("want a row for %s, got %v", slot, run)
			}
			slot = slot.Add(time.Duration(run.SlotCount) * time.Second)
			if systest.AwaitRun(t, c.Client, run.Id, vocab.Succeeded, vocab.Skipped).Status == vocab.Succeeded {
				succeeded++
			}
		}
		if calls := model.count(task.GetPrompt()); calls != succeeded || calls == 0 {
			t.Errorf("%d runs succeeded, and the model was called %d times", succeeded, calls)
		}
	}
}

func TestDuplicateDeliveriesStartNothing(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	release := make(chan struct{})
	c := newCluster(t, func(modeltest.Request) modeltest.Response {
		calls.Add(1)
		return modeltest.Response{Text: "Once.", Hold: release}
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

func TestRedeliveryFindsAKilledExecutor(t *testing.T) {
	t.Parallel()
	var model counting
	c := newCluster(t, model.answer)
	c.start("dispatcher", "--sweep-interval=1h")
	victim := c.start("executor")
	id := c.startPrompt("hang")
	var session string
	servertest.Await(t, "the first words to be stored", func() bool {
		session = systest.AwaitRun(t, c.Client, id, vocab.Running).GetSessionId()
		return session != "" && len(systest.Messages(t, c.Client, session)) == 2
	})
	c.start("executor")
	victim.kill()

	c.wantStuck(id)
	c.wantOneBell(id)
	if model.count("hang") != 1 {
		t.Errorf("the run was started %d times", model.count("hang"))
	}
}

func TestRunsOutliveTheirMessage(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	c := newCluster(t, func(req modeltest.Request) modeltest.Response {
		if req.Prompt() == "slow" {
			return modeltest.Response{Text: "At last.", Hold: release}
		}
		return obliging(req)
	})
	victim := c.start("executor")
	c.start("dispatcher", "--residency=4s")
	slow, doomed := c.startPrompt("slow"), c.startPrompt("hang")
	systest.AwaitRun(t, c.Client, slow, vocab.Running)
	systest.AwaitRun(t, c.Client, doomed, vocab.Running)
	c.awaitEmptyStream()
	servertest.Await(t, "the runs to outlast a lease", func() bool {
		return servertest.Query[bool](t, c.database, "SELECT max(started_at) + $1::interval * 1.5 < now() FROM runs WHERE id IN ($2, $3)", ackWait, slow, doomed)
	})

	close(release)
	systest.AwaitRun(t, c.Client, slow, vocab.Succeeded)
	victim.kill()
	c.wantStuck(doomed)
	c.wantOneBell(doomed)
}

func TestAFrozenExecutorChangesNothingLater(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	var model atomic.Int32
	c := newCluster(t, func(modeltest.Request) modeltest.Response {
		model.Add(1)
		return modeltest.Response{Text: "Too late.", Hold: release}
	})
	c.start("dispatcher")
	sleeper := c.start("executor")
	id := c.startPrompt("wait")
	servertest.Await(t, "the model call", func() bool { return model.Load() == 1 })
	sleeper.signal(syscall.SIGSTOP)
	c.wantStuck(id)
	close(release)
	sleeper.signal(syscall.SIGCONT)

	systest.AwaitRun(t, c.Client, c.startPrompt("again"), vocab.Succeeded)
	c.wantStuck(id)
	c.wantOneBell(id)
}

func TestAnExecutorThatCannotRenewStopsTheWork(t *testing.T) {
	t.Parallel()
	calls := make(chan context.Context, 1)
	c := newCluster(t, func(req modeltest.Request) modeltest.Response {
		calls <- req.Ctx
		return obliging(req)
	})
	c.start("dispatcher")
	c.start("executor")
	id := c.startPrompt("hang")
	call := <-calls

	u, _ := url.Parse(c.database)
	name := strings.TrimPrefix(u.Path, "/")
	u.Path = "/postgres"
	servertest.Exec(t, u.String(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	servertest.Exec(t, u.String(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
	servertest.Await(t, "the executor to hang up on the model", func() bool { return call.Err() != nil })
	servertest.Exec(t, u.String(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true")

	c.wantStuck(id)
	c.wantOneBell(id)
}

func TestACrashBetweenCommitAndPublishLosesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, obliging)
	c.start("executor")
	task := systest.Create(t, c.Client, systest.EverySecond, &pb.Task{Prompt: new("go"), MaxExecutions: new(int32(1))})

	// This is all that a dispatcher does before it publishes.
	st, err := store.Open(t.Context(), c.database, servertest.Log(t))
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	var fired store.Fired
	servertest.Await(t, "the slot", func() bool {
		if fired, err = st.FireDue(t.Context(), time.Hour, 10); err != nil {
			t.Fatal(err)
		}
		return len(fired.Offers) > 0
	})

	c.start("dispatcher")
	if run := systest.AwaitRun(t, c.Client, fired.Offers[0].RunID.String(), vocab.Succeeded); run.TaskId != task.Id {
		t.Errorf("run = %v", run)
	}
}

func TestLosingTheWholeStreamLosesNothing(t *testing.T) {
	t.Parallel()
	token := rand.Text()
	server, err := local.StartNATS(local.NATSOptions{Dir: t.TempDir(), Token: token})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	c := newClusterOn(t, servertest.Database(t), server.URL(), obliging)
	c.start("dispatcher")
	good, bad := c.startPrompt("go"), c.startPrompt("fail")
	_, stream := c.stream()
	servertest.Await(t, "the runs to be published", func() bool {
		info, err := stream.Info(t.Context())
		return err == nil && info.State.Msgs == 2
	})

	server.Stop()
	u, _ := url.Parse(c.nats)
	port, _ := strconv.Atoi(u.Port())
	empty, err := local.StartNATS(local.NATSOptions{Dir: t.TempDir(), Token: token, Port: port})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(empty.Stop)
	c.start("executor")
	systest.AwaitRun(t, c.Client, good, vocab.Succeeded)
	c.wantOneBell(bad)
}

func TestARunThatNobodyTakesIsStuck(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.start("dispatcher", "--residency=1s")
	id := c.startPrompt("go")
	c.wantStuck(id)
	c.wantOneBell(id)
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

func TestMigrationsRaceSafely(t *testing.T) {
	t.Parallel()
	database := servertest.Database(t)
	var racers []*process
	for range 4 {
		racers = append(racers, launch(t, nil, belfry(t), "migrate", "--database-url", database))
	}
	for i, p := range racers {
		if code := p.exitCode(t); code != 0 {
			t.Errorf("racer %d exited %d", i, code)
		}
	}
	if n := servertest.Query[int](t, database, "SELECT count(*) FROM tenants"); n != 1 {
		t.Errorf("%d tenants", n)
	}
}

package notifier_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// runAs runs a task once with each command, and waits for the notifier to have heard of each.
func runAs(t *testing.T, sys *systest.System, task string, commands ...string) {
	t.Helper()
	for _, text := range commands {
		systest.Update(t, sys.Admin, task, &pb.Task{Shell: &pb.Shell{Command: text}})
		systest.AwaitRun(t, sys.Admin, systest.RunNow(t, sys.Admin, task))
		systest.Await(t, "an empty outbox", func() bool {
			return servertest.Query[bool](t, sys.DatabaseURL, "SELECT NOT EXISTS (SELECT FROM events)")
		})
	}
}

func TestATurnIsNewsWhicheverTopicsAreChosen(t *testing.T) {
	t.Parallel()
	sys := allowPrivate(t, systest.Start(t, systest.Options{}))
	for kind, topic := range map[string]string{"webhook": vocab.TopicFailure, "slack": vocab.TopicRecovery} {
		channel := addChannel(t, sys.Admin, kind, newReceiver(t).url)
		runAs(t, sys, systest.Create(t, sys.Admin, systest.Distant, command("true", channel, topic)).Id, "false", "true", "true", "false", "false", "true")
		all := awaitDeliveries(t, sys.Admin, channel, func(*pb.Delivery) bool { return true })
		if len(all) != 2 || all[0].Topic != topic || all[1].Topic != topic {
			t.Errorf("on %s: %v", topic, all)
		}
	}
}

func TestARetryKeepsItsPlace(t *testing.T) {
	t.Parallel()
	sys, hook := allowPrivate(t, systest.Start(t, systest.Options{})), newReceiver(t)
	channel := addChannel(t, sys.Admin, "webhook", hook.url)
	task := systest.Create(t, sys.Admin, systest.Distant, command("true", channel)).Id
	hook.status.Store(http.StatusServiceUnavailable)
	runAs(t, sys, task, "false")
	awaitDeliveries(t, sys.Admin, channel, func(d *pb.Delivery) bool { return d.LastError != nil })
	hook.status.Store(http.StatusOK)
	runAs(t, sys, task, "true")
	awaitDeliveries(t, sys.Admin, channel, func(d *pb.Delivery) bool { return d.Topic == vocab.TopicRecovery && d.Status == vocab.Delivered })
	var got []string
	for range 3 {
		var body struct{ Type string }
		_ = json.Unmarshal(hook.next(t).body, &body)
		got = append(got, body.Type)
	}
	if !slices.Equal(got, []string{"task.failure", "task.failure", "task.recovery"}) {
		t.Errorf("posts = %v", got)
	}
}

func TestSlowChannelsTakeOnlyTheirOwnersShare(t *testing.T) {
	t.Parallel()
	sys := allowPrivate(t, systest.Start(t, systest.Options{}))
	var arrived atomic.Int32
	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1); <-release }))
	defer slow.Close()
	answer := sync.OnceFunc(func() { close(release) })
	defer answer()
	notify := &pb.Notify{}
	for i := range 40 {
		channel, err := sys.Admin.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: fmt.Sprint("slow", i), Kind: "slack", Destination: slow.URL})
		if err != nil {
			t.Fatal(err)
		}
		notify.ChannelIds = append(notify.ChannelIds, channel.Id)
	}
	systest.RunOnce(t, sys.Admin, &pb.Task{Shell: &pb.Shell{Command: "false"}, Notify: notify})
	systest.Await(t, "the slow posts", func() bool { return arrived.Load() >= 8 })

	other, _ := sys.User(t, "other")
	channel := addChannel(t, other, "webhook", newReceiver(t).url)
	systest.RunOnce(t, other, &pb.Task{Prompt: new("fails"), Notify: &pb.Notify{ChannelIds: []string{channel.Id}}})
	awaitDeliveries(t, other, channel, func(d *pb.Delivery) bool { return d.Status == vocab.Delivered })
	const underWay = "SELECT count(*) FROM deliveries WHERE status = 'PENDING' AND attempts > 0 AND last_error IS NULL"
	if n := servertest.Query[int](t, sys.DatabaseURL, underWay); n > 8 {
		t.Errorf("one user has %d attempts under way", n)
	}
	answer()
	systest.Await(t, "the rest", func() bool { return arrived.Load() >= 40 })
}

func TestChannelTestsAreLimitedForEachUser(t *testing.T) {
	t.Parallel()
	sys, hook := allowPrivate(t, systest.Start(t, systest.Options{})), newReceiver(t)
	began := time.Now()
	for range 2 {
		channel := addChannel(t, sys.Admin, "webhook", hook.url)
		var tests sync.WaitGroup
		for range 30 {
			tests.Go(func() {
				if _, err := sys.Admin.Channels.TestChannel(t.Context(), &pb.TestChannelRequest{Id: channel.Id}); err != nil && status.Code(err) != codes.ResourceExhausted {
					t.Error(err)
				}
			})
		}
		tests.Wait()
		if _, err := sys.Admin.Channels.DeleteChannel(t.Context(), &pb.DeleteChannelRequest{Id: channel.Id}); err != nil {
			t.Fatal(err)
		}
	}
	if sent, earned := len(hook.posts), int(time.Since(began)/(6*time.Second)); sent < 10 || sent > 10+earned {
		t.Errorf("%d tests were sent", sent)
	}
	other, _ := sys.User(t, "other")
	if got := testChannel(t, other, addChannel(t, other, "webhook", hook.url)); got.Status != vocab.Delivered {
		t.Errorf("another user's test = %v", got)
	}
}

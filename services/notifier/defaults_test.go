package notifier_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func edit(t *testing.T, c *client.Client, channel, changes *pb.Channel) *pb.Channel {
	t.Helper()
	saved, err := c.Channels.UpdateChannel(t.Context(), &pb.UpdateChannelRequest{Id: channel.Id, Channel: changes})
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestADefaultChannelHearsOfTasksThatNameNone(t *testing.T) {
	t.Parallel()
	sys, hook := allowPrivate(t, systest.Start(t, systest.Options{})), newReceiver(t)
	c := sys.Admin
	fallback, named := edit(t, c, addChannel(t, c, "webhook", hook.url), &pb.Channel{Default: true}), addChannel(t, c, "slack", newReceiver(t).url)
	own := command("false", named)
	own.Name = "Nightly backup"
	runAs(t, sys, systest.Create(t, c, systest.Distant, own).Id, "false")
	plain := systest.Create(t, c, "@yearly", &pb.Task{Name: "Plain", Shell: &pb.Shell{Command: "true"}, CatchUp: vocab.CatchUpSkip}).Id
	runAs(t, sys, plain, "echo to-stdout; echo to-stderr >&2; false", "true")
	servertest.Exec(t, sys.DatabaseURL, "UPDATE tasks SET next_run_at = next_run_at - interval '1 year', due_at = due_at - interval '1 year' WHERE id = $1", plain)
	systest.WakeDispatcher(t, sys)
	for _, wants := range [][]string{{"task.failure", "to-stdout", "to-stderr"}, {"task.recovery"}, {"task.failure", "did not run"}} {
		body := string(hook.next(t).body)
		for _, want := range append(wants, plain) {
			if !strings.Contains(body, want) {
				t.Errorf("want %q in %s", want, body)
			}
		}
	}

	for channel, task := range map[*pb.Channel]string{fallback: "Plain", named: "Nightly backup"} {
		if _, err := c.Channels.DeleteChannel(t.Context(), &pb.DeleteChannelRequest{Id: channel.Id}); status.Code(err) != codes.FailedPrecondition || !strings.Contains(err.Error(), task) {
			t.Errorf("removing a channel of %s: %v", task, err)
		}
	}
	if _, err := c.Channels.DeleteChannel(t.Context(), &pb.DeleteChannelRequest{Id: named.Id, Force: true}); err != nil {
		t.Fatal(err)
	}
	systest.RunNow(t, c, systest.AwaitBell(t, c, 3)[2].AdditionalData["task_id"])
	if body := string(hook.next(t).body); !strings.Contains(body, "Nightly backup") {
		t.Errorf("after its channel was removed: %s", body)
	}
}

func TestAMessageThatCannotBeSentRingsAndShowsOnItsRun(t *testing.T) {
	t.Parallel()
	sys, gone := allowPrivate(t, systest.Start(t, systest.Options{})), newReceiver(t)
	gone.status.Store(http.StatusGone)
	c := sys.Admin
	channel, unreadable := addChannel(t, c, "webhook", gone.url), addChannel(t, c, "slack", gone.url)
	servertest.Exec(t, sys.DatabaseURL, `UPDATE channels SET sealed = sealed || '\x00' WHERE id = $1`, unreadable.Id)
	task := command("echo out; echo err >&2", channel, vocab.TopicResult)
	task.Notify.ChannelIds = append(task.Notify.ChannelIds, unreadable.Id)
	run := systest.RunOnce(t, c, task)
	for _, entry := range systest.AwaitBell(t, c, 2) {
		if entry.NotifType != vocab.NotifyDeliveryFailed || entry.AdditionalData["run_id"] != run.Id {
			t.Errorf("entry = %v", entry)
		}
	}
	if failed := fmt.Sprint(systest.AwaitRun(t, c, run.Id).FailedDeliveries); !strings.Contains(failed, "410") || !strings.Contains(failed, "key is not the one") {
		t.Errorf("the run shows %s", failed)
	}

	mended := newReceiver(t)
	if saved := edit(t, c, channel, &pb.Channel{Name: "ops", Destination: mended.url}); saved.Name != "ops" || strings.Contains(saved.Destination, "s3cret") {
		t.Errorf("channel = %v", saved)
	}
	// A channel that is sent back as it was read keeps its URL.
	edit(t, c, channel, edit(t, c, channel, &pb.Channel{Name: "ops"}))
	systest.RunNow(t, c, run.TaskId)
	if got := mended.next(t); !strings.Contains(string(got.body), `out\nerr`) || got.header.Get("webhook-signature") == "" {
		t.Errorf("post = %v %s", got.header, got.body)
	}
}

func TestANewFailureDoesNotWaitBehindAnOldRetry(t *testing.T) {
	t.Parallel()
	sys, hook := allowPrivate(t, systest.Start(t, systest.Options{})), newReceiver(t)
	channel := addChannel(t, sys.Admin, "webhook", hook.url)
	task := systest.Create(t, sys.Admin, systest.Distant, command("true", channel, vocab.TopicResult, vocab.TopicFailure)).Id
	hook.status.Store(http.StatusServiceUnavailable)
	runAs(t, sys, task, "echo old")
	awaitDeliveries(t, sys.Admin, channel, func(d *pb.Delivery) bool { return d.LastError != nil })
	servertest.Exec(t, sys.DatabaseURL, "UPDATE deliveries SET attempts = 6, sending = false, next_attempt_at = now() + interval '8 hours'")
	hook.status.Store(http.StatusOK)
	runAs(t, sys, task, "false")
	awaitDeliveries(t, sys.Admin, channel, func(d *pb.Delivery) bool { return d.Topic == vocab.TopicFailure && d.Status == vocab.Delivered })
}

func TestAChannelHearsOfAPauseAndOfTheRecoveryAfterIt(t *testing.T) {
	t.Parallel()
	sys, hook := allowPrivate(t, systest.Start(t, systest.Options{})), newReceiver(t)
	task := command("false", addChannel(t, sys.Admin, "webhook", hook.url))
	task.PauseAfterFailures = new(int32(3))
	id := systest.Create(t, sys.Admin, systest.Distant, task).Id
	runAs(t, sys, id, "false", "false", "false")
	systest.Update(t, sys.Admin, id, &pb.Task{Status: vocab.TaskActive})
	runAs(t, sys, id, "true", "false", "false", "false", "true")
	for _, want := range []string{"task.failure", "now paused, after 3 failures", "task.recovery", "task.failure", "now paused", "still paused"} {
		if body := string(hook.next(t).body); !strings.Contains(body, want) {
			t.Fatalf("want %q in %s", want, body)
		}
	}
}

package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

func TestVerifyWebhookAcceptsOnlyWhatBelfrySent(t *testing.T) {
	t.Parallel()
	type post struct {
		body   []byte
		header http.Header
	}
	posts := make(chan post, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- post{body, r.Header}
	}))
	defer receiver.Close()
	admin, err := client.Local("")
	check(t, err)
	defer admin.Close()
	_, err = admin.Admin.UpdateSettings(t.Context(), &pb.UpdateSettingsRequest{
		Settings: &pb.Settings{AllowPrivateWebhooks: true}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"allow_private_webhooks"}},
	})
	check(t, err)
	c := newUser(t)
	channel, err := c.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: "hook", Kind: "webhook", Destination: receiver.URL})
	check(t, err)
	task, err := c.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: client.Cron("@yearly").Apply(&pb.Task{
		Name: "Backup", Monitor: &pb.Monitor{}, Notify: &pb.Notify{ChannelIds: []string{channel.Id}},
	})})
	check(t, err)
	_ = client.Monitor{URL: task.GetPingUrl(), Timeout: longEnough}.Run(t.Context(), func(context.Context) error { return io.EOF })
	sent := <-posts

	got, err := client.VerifyWebhook(channel.GetSecret(), sent.body, sent.header)
	check(t, err)
	if got.Type != "task."+vocab.TopicFailure || got.Data.TaskID != task.Id || got.Data.TaskName != "Backup" || got.Timestamp.IsZero() {
		t.Errorf("got %+v", got)
	}
	for _, forged := range []post{{append(sent.body, ' '), sent.header}, {sent.body, nil}} {
		if _, err := client.VerifyWebhook(channel.GetSecret(), forged.body, forged.header); !errors.Is(err, client.ErrSignature) {
			t.Errorf("got %v for %v", err, forged)
		}
	}
	deliveries, err := client.Collect(c.AllDeliveries(t.Context(), &pb.ListDeliveriesRequest{ChannelId: channel.Id}))
	if err != nil || len(deliveries) != 1 {
		t.Errorf("got %v, %v", deliveries, err)
	}
}

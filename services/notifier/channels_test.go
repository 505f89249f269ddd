package notifier_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestMain(m *testing.M) { systest.Main(m) }

type post struct {
	header http.Header
	body   []byte
}

// A receiver takes webhooks, and answers with its status.
type receiver struct {
	url    string
	posts  chan post
	status atomic.Int32
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{posts: make(chan post, 100)}
	r.status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(r.status.Load()))
		fmt.Fprint(w, "about ", req.URL.Path)
		r.posts <- post{req.Header, body}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/hook/s3cret"
	return r
}

// next returns the oldest post that has not been taken, once there is one.
func (r *receiver) next(t *testing.T) post {
	t.Helper()
	systest.Await(t, "a post", func() bool { return len(r.posts) > 0 })
	return <-r.posts
}

func allowPrivate(t *testing.T, sys *systest.System) *systest.System {
	t.Helper()
	if _, err := sys.Admin.Admin.UpdateSettings(t.Context(), &pb.UpdateSettingsRequest{Settings: &pb.Settings{AllowPrivateWebhooks: true}}); err != nil {
		t.Fatal(err)
	}
	return sys
}

func addChannel(t *testing.T, c *client.Client, kind, destination string) *pb.Channel {
	t.Helper()
	channel, err := c.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: kind, Kind: kind, Destination: destination})
	if err != nil {
		t.Fatal(err)
	}
	return channel
}

func testChannel(t *testing.T, c *client.Client, channel *pb.Channel) *pb.Delivery {
	t.Helper()
	delivery, err := c.Channels.TestChannel(t.Context(), &pb.TestChannelRequest{Id: channel.Id})
	if err != nil {
		t.Fatal(err)
	}
	return delivery
}

// awaitDeliveries returns a channel's deliveries once the newest is as wanted.
func awaitDeliveries(t *testing.T, c *client.Client, channel *pb.Channel, want func(*pb.Delivery) bool) (all []*pb.Delivery) {
	t.Helper()
	systest.Await(t, "a delivery", func() bool {
		list, _ := c.Channels.ListDeliveries(t.Context(), &pb.ListDeliveriesRequest{ChannelId: channel.Id})
		all = list.GetItems()
		return len(all) > 0 && want(all[0])
	})
	return all
}

func command(text string, channel *pb.Channel, on ...string) *pb.Task {
	return &pb.Task{Shell: &pb.Shell{Command: text}, Notify: &pb.Notify{ChannelIds: []string{channel.Id}, On: on}}
}

func TestAWebhookIsSignedRetriedAndDoesNotFlood(t *testing.T) {
	t.Parallel()
	sys := allowPrivate(t, systest.Start(t, systest.Options{Configure: func(c *up.Config) { c.Notifier.PublicURL = "https://belfry.example/" }}))
	hook, c := newReceiver(t), sys.Admin
	channel := addChannel(t, c, "webhook", hook.url)
	hook.status.Store(http.StatusBadGateway)
	task := systest.Create(t, c, systest.Distant, command("exit 3", channel)).Id
	run := func() string { return systest.AwaitRun(t, c, systest.RunNow(t, c, task)).Id }
	first := run()
	waiting := awaitDeliveries(t, c, channel, func(d *pb.Delivery) bool { return d.LastError != nil })[0]
	if waiting.Status != vocab.Pending || !strings.Contains(waiting.GetLastError(), "502") || strings.Contains(fmt.Sprint(waiting, channel), "s3cret") {
		t.Errorf("delivery = %v, channel = %v", waiting, channel)
	}
	hook.status.Store(http.StatusNoContent)
	awaitDeliveries(t, c, channel, func(d *pb.Delivery) bool { return d.Status == vocab.Delivered })

	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(channel.GetSecret(), "whsec_"))
	for range 2 {
		got := hook.next(t)
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", got.header.Get("webhook-id"), got.header.Get("webhook-timestamp"), got.body)
		var body struct {
			Type string
			Data map[string]string
		}
		_ = json.Unmarshal(got.body, &body)
		if got.header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) || got.header.Get("webhook-id") != waiting.Id ||
			body.Type != "task.failure" || body.Data["run_id"] != first || body.Data["url"] != "https://belfry.example/craft/v1/runs/"+first {
			t.Errorf("post = %v %s", got.header, got.body)
		}
	}

	run()
	run()
	systest.AwaitBell(t, c, 3)
	systest.Update(t, c, task, &pb.Task{Shell: &pb.Shell{Command: "true"}})
	run()
	if all := awaitDeliveries(t, c, channel, func(d *pb.Delivery) bool { return d.Topic == vocab.TopicRecovery }); len(all) != 2 || len(systest.AwaitBell(t, c, 3)) != 3 {
		t.Errorf("deliveries = %v", all)
	}
	if stored := servertest.Query[string](t, sys.DatabaseURL, "SELECT destination || encode(sealed, 'escape') FROM channels"); strings.Contains(stored, "s3cret") {
		t.Error("the URL is stored in the clear")
	}
}

func TestAPrivateAddressMustBeAllowedAndARefusalIsFinal(t *testing.T) {
	t.Parallel()
	sys, hook := systest.Start(t, systest.Options{}), newReceiver(t)
	user, _ := sys.User(t, "user")
	channel := addChannel(t, user, "webhook", hook.url)
	if got := testChannel(t, user, channel); got.Status != vocab.Failed || !strings.Contains(got.GetLastError(), "belfry settings edit --allow-private-webhooks on") || len(hook.posts) > 0 {
		t.Errorf("test = %v", got)
	}
	allowPrivate(t, sys)
	if got := testChannel(t, user, channel); got.Status != vocab.Delivered {
		t.Errorf("test = %v", got)
	}

	hook.status.Store(http.StatusFound)
	systest.RunOnce(t, user, &pb.Task{Prompt: new("fails"), Notify: &pb.Notify{ChannelIds: []string{channel.Id}}})
	if last := awaitDeliveries(t, user, channel, func(d *pb.Delivery) bool { return d.Status == vocab.Failed })[0]; last.Attempts != 1 || len(hook.posts) != 2 {
		t.Errorf("delivery = %v, after %d posts", last, len(hook.posts))
	}
	theirs := client.Cron("@daily").Apply(command("true", channel))
	theirs.Name = "theirs"
	if _, err := sys.Admin.Tasks.CreateTask(t.Context(), &pb.CreateTaskRequest{Task: theirs}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("naming another's channel: %v", err)
	}
}

func TestSlackGetsTextAndNeverMarkup(t *testing.T) {
	t.Parallel()
	sys := allowPrivate(t, systest.Start(t, systest.Options{Model: func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Calls: []modeltest.Call{{Name: "shell", Input: `{"command":"echo <!channel> & wait"}`}}}
	}}))
	hook := newReceiver(t)
	notify := &pb.Notify{ChannelIds: []string{addChannel(t, sys.Admin, "slack", hook.url).Id}}
	task := systest.Create(t, sys.Admin, systest.Distant, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"shell": vocab.Ask}, Notify: notify})
	systest.RunNow(t, sys.Admin, task.Id)
	var message struct{ Text string }
	if _ = json.Unmarshal(hook.next(t).body, &message); !strings.Contains(message.Text, "needs your approval") || !strings.Contains(message.Text, "&lt;!channel&gt; &amp; wait") {
		t.Errorf("text = %q", message.Text)
	}
}

// A mailbox is an SMTP session that refuses one address.
type mailbox chan *mail.Message

func (mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (mailbox) Reset()                               {}
func (mailbox) Logout() error                        { return nil }

func (mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == "gone@example.com" {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	return nil
}

func (m mailbox) Data(r io.Reader) error {
	raw, _ := io.ReadAll(r)
	letter, err := mail.ReadMessage(strings.NewReader(string(raw)))
	m <- letter
	return err
}

func TestAResultArrivesInTheInbox(t *testing.T) {
	t.Parallel()
	digest := strings.Repeat("A line of the digest.\n", 20) + "The end."
	sys, inbox := startWithMail(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: digest} })

	channel := addChannel(t, sys.Admin, "email", "Me <me@example.com>")
	systest.RunOnce(t, sys.Admin, &pb.Task{Name: "Café digest", Prompt: new("go"), Notify: &pb.Notify{ChannelIds: []string{channel.Id}, On: []string{"result"}}})
	awaitDeliveries(t, sys.Admin, channel, func(d *pb.Delivery) bool { return d.Status == vocab.Delivered })
	letter := <-inbox
	body := partsOf(t, letter.Header.Get("Content-Type"), letter.Body, map[string]string{})["text/plain"]
	subject, _ := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	if subject != "Café digest" || !strings.Contains(letter.Header.Get("To"), "me@example.com") || !strings.HasPrefix(strings.ReplaceAll(body, "\r", ""), digest+"\n\nhttps://belfry.example/") {
		t.Errorf("letter = %v\n%s", letter.Header, body)
	}

	other, _ := sys.User(t, "other")
	if _, err := other.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: "x", Kind: "email", Destination: "a@example.com\r\nBcc: b@example.com"}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("an address with a header in it: %v", err)
	}
	if got := testChannel(t, other, addChannel(t, other, "email", "gone@example.com")); !strings.Contains(got.GetLastError(), "no such mailbox") {
		t.Errorf("test = %v", got)
	}
}

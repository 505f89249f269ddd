package notifier_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

// reporting saves a table, and answers in Markdown that ends with the prompt.
func reporting(req modeltest.Request) modeltest.Response {
	if req.Step() == 0 {
		return modeltest.Response{Calls: []modeltest.Call{{Name: "write_file", Input: `{"path":"outputs/the table.csv","content":"a,b"}`}}}
	}
	return modeltest.Response{Text: "**Tea** is up <!channel>, see [the shop](https://shop.example/).\n\n" + req.Prompt() + "\nOutcome: done"}
}

// partsOf returns the leaves of a MIME body, by type or by file name.
func partsOf(t *testing.T, contentType string, body io.Reader, into map[string]string) map[string]string {
	t.Helper()
	_, params, _ := mime.ParseMediaType(contentType)
	for parts := multipart.NewReader(body, params["boundary"]); ; {
		part, err := parts.NextPart()
		if err != nil {
			return into
		}
		switch kind, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type")); {
		case strings.HasPrefix(kind, "multipart/"):
			partsOf(t, part.Header.Get("Content-Type"), part, into)
		case part.FileName() != "":
			content, _ := io.ReadAll(base64.NewDecoder(base64.StdEncoding, part))
			into[part.FileName()] = string(content)
		default:
			content, _ := io.ReadAll(part)
			into[kind] = string(content)
		}
	}
}

// startWithMail returns a system whose mail goes to the inbox.
func startWithMail(t *testing.T, model func(modeltest.Request) modeltest.Response) (*systest.System, mailbox) {
	t.Helper()
	inbox := make(mailbox, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return inbox, nil }))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return systest.Start(t, systest.Options{Model: model, Configure: func(c *up.Config) {
		c.Notifier.SMTPURL, c.Notifier.SMTPFrom = "smtp+plain://"+listener.Addr().String(), "Belfry <belfry@example.com>"
		c.Notifier.PublicURL = "https://belfry.example"
	}}), inbox
}

func TestAResultArrivesFormattedWithItsOutputs(t *testing.T) {
	t.Parallel()
	sys, inbox := startWithMail(t, reporting)
	wants := map[string][]string{
		vocab.ChannelWebhook:  {"**Tea**", "size:3"},
		vocab.ChannelSlack:    {"mrkdwn:true", "*Tea* is up &lt;!channel&gt;, see <https://shop.example/|the shop>."},
		vocab.ChannelTelegram: {"chat_id:-42", "parse_mode:HTML", `<b>Tea</b> is up &lt;!channel&gt;, see <a href="https://shop.example/">`},
		vocab.ChannelDiscord:  {"allowed_mentions:map[parse:[]]", "**Tea**", "title:Prices"},
		vocab.ChannelTeams:    {"application/vnd.microsoft.card.adaptive", "**Tea**"},
		vocab.ChannelNtfy:     {"Markdown:[yes]", "Title:[Prices]", "**Tea**"},
	}
	notify, hooks := &pb.Notify{ChannelIds: []string{addChannel(t, sys.Admin, "email", "me@example.com").Id}, On: []string{"result"}}, map[string]*receiver{}
	for kind := range wants {
		hooks[kind] = newReceiver(t)
		channel := addChannel(t, sys.Admin, kind, hooks[kind].url+"/sendMessage?chat_id=-42")
		if got := testChannel(t, sys.Admin, channel); !strings.Contains(got.GetLastError(), "the address is private") {
			t.Errorf("%s is not behind the guard: %v", kind, got)
		}
		notify.ChannelIds = append(notify.ChannelIds, channel.Id)
	}
	allowPrivate(t, sys)
	run := systest.RunOnce(t, sys.Admin, &pb.Task{Name: "Prices", Prompt: new(strings.Repeat("A long line. ", 1000)), Notify: notify})

	for kind, parts := range wants {
		got := hooks[kind].next(t)
		var body any = string(got.body)
		_ = json.Unmarshal(got.body, &body) // ntfy takes plain text.
		for _, want := range append(parts, "https://belfry.example/api/build/runs/"+run.Id+"/outputs/the%20table.csv") {
			if all := fmt.Sprint(got.header, body); !strings.Contains(all, want) {
				t.Errorf("%s: no %q in %.600s", kind, want, all)
			}
		}
	}
	systest.Await(t, "the letter", func() bool { return len(inbox) > 0 })
	letter := <-inbox
	parts := partsOf(t, letter.Header.Get("Content-Type"), letter.Body, map[string]string{})
	if !strings.Contains(parts["text/html"], "<strong>Tea</strong> is up &lt;!channel&gt;") || !strings.Contains(parts["text/plain"], "**Tea**") || parts["the table.csv"] != "a,b" {
		t.Errorf("letter = %.300q", parts)
	}
}

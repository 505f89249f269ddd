//go:build servers

package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

var anyKey = "BELFRY_SECRET_KEY=" + strings.Repeat("5a", 32)

// startServer runs a program from PATH, waits until it listens on a port, and returns what stops it.
func startServer(t *testing.T, port string, args ...string) (stop func()) {
	t.Helper()
	command := exec.Command(args[0], args[1:]...)
	command.Env, command.Stderr = append(os.Environ(), "PORT="+port), t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	t.Cleanup(stop)
	systest.Await(t, args[0], func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return stop
}

func TestRealServersEverything(t *testing.T) {
	const program = "mcp-server-everything"
	for transport, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp?team=7", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			port, stop, restart := strconv.Itoa(unusedPort(t)), func() {}, make(chan struct{})
			c := newCluster(t, func(req modeltest.Request) modeltest.Response {
				call := func(name, input string) modeltest.Response {
					return modeltest.Response{Calls: []modeltest.Call{{Name: "mcp_all_" + name, Input: input}}}
				}
				switch req.Step() {
				case 0:
					if slices.Contains(req.Tools, "mcp_all_simulate-research-query") || !strings.Contains(fmt.Sprint(req), "What mcp:all says about its tools") {
						t.Errorf("offered %q, or no instructions", req.Tools)
					}
					return call("get-sum", `{"a":2,"b":3}`)
				case 1:
					restart <- struct{}{}
					<-restart
					return call("get-structured-content", `{"location":"Chicago"}`)
				case 2:
					return call("get-tiny-image", `{}`)
				}
				return modeltest.Response{Text: "Done."}
			}, anyKey)
			c.start("dispatcher")
			c.start("executor", "--workspace-dir="+t.TempDir())
			reach := []string{"--url", "http://127.0.0.1:" + port + path}
			if path == "" {
				reach = []string{"--env", "PATH=" + os.Getenv("PATH"), "--", program}
			} else {
				stop = startServer(t, port, program, transport)
			}
			c.mustCommand(append([]string{"mcp", "add", "all"}, reach...)...)
			task := systest.Create(t, c.Client, systest.Distant, &pb.Task{Prompt: new("go"), ToolPolicy: map[string]string{"mcp:all": vocab.Always}})
			id := systest.RunNow(t, c.Client, task.Id)

			// A server that restarts between two calls has forgotten the session.
			systest.Await(t, "the first result", func() bool {
				select {
				case <-restart:
					return true
				default:
					return false
				}
			})
			if stop(); path != "" {
				startServer(t, port, program, transport)
			}
			restart <- struct{}{}
			transcript := fmt.Sprint(systest.Messages(t, c.Client, systest.AwaitRun(t, c.Client, id, vocab.Succeeded).GetSessionId()))
			for _, want := range []string{"2 and 3 is 5", "humidity", "[an image of", "runs only as an MCP task"} {
				if !strings.Contains(transcript, want) {
					t.Errorf("the transcript lacks %q: %s", want, transcript)
				}
			}
		})
	}
}

func TestRealServersMailpit(t *testing.T) {
	// httptest's certificate is for 127.0.0.1.
	secure := httptest.NewTLSServer(nil)
	secure.Close()
	key, err := x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	smtp, web := strconv.Itoa(unusedPort(t)), unusedAddress(t)
	startServer(t, smtp, "mailpit", "--smtp=127.0.0.1:"+smtp, "--listen="+web, "--disable-version-check", "--smtp-disable-rdns", "--smtp-require-starttls",
		"--database="+filepath.Join(t.TempDir(), "mail.db"), "--smtp-auth-file="+tempFile(t, "me:right\n"),
		"--smtp-tls-cert="+certificate, "--smtp-tls-key="+tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))

	for password, want := range map[string]string{"right": vocab.Delivered, "wrong": vocab.Failed} {
		sys := systest.Start(t, systest.Options{Configure: func(c *up.Config) {
			t.Setenv("SSL_CERT_FILE", certificate)
			c.Notifier.SMTPURL, c.Notifier.SMTPFrom = "smtp://me:"+password+"@127.0.0.1:"+smtp, "belfry@example.com"
		}})
		channel, err := sys.Admin.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: "mail", Kind: "email", Destination: "me@example.com"})
		if err != nil {
			t.Fatal(err)
		}
		systest.RunOnce(t, sys.Admin, &pb.Task{
			Name: "Café digest", Shell: &pb.Shell{Command: `echo 3 plums | tee "$BELFRY_OUTPUT_DIR/plums.txt"`},
			Notify: &pb.Notify{ChannelIds: []string{channel.Id}, On: []string{vocab.TopicResult}},
		})
		var list *pb.ListDeliveriesResponse
		systest.Await(t, "an attempt", func() bool {
			list, _ = sys.Admin.Channels.ListDeliveries(t.Context(), &pb.ListDeliveriesRequest{ChannelId: channel.Id})
			return len(list.GetItems()) == 1 && (list.Items[0].Status != vocab.Pending || list.Items[0].LastError != nil)
		})
		if got := list.Items[0]; got.Status != want || strings.Contains(got.GetLastError(), "535") != (want == vocab.Failed) {
			t.Errorf("with the %s password, delivery = %v", password, got)
		}
	}
	response, err := http.Get("http://" + web + "/api/v1/message/latest")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var letter struct {
		Subject, Text string
		Attachments   []struct{ FileName string }
	}
	if err := json.NewDecoder(response.Body).Decode(&letter); err != nil || letter.Subject != "Café digest" || !strings.Contains(letter.Text, "3 plums") || fmt.Sprint(letter.Attachments) != "[{plums.txt}]" {
		t.Errorf("letter = %+v, %v", letter, err)
	}
}

func TestRealServersPgBouncer(t *testing.T) {
	direct, err := pgx.ParseConfig(servertest.EmptyDatabase(t))
	if err != nil {
		t.Fatal(err)
	}
	port, user := strconv.Itoa(unusedPort(t)), ""
	if os.Geteuid() == 0 {
		user = "user = nobody"
	}
	target := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", direct.Host, direct.Port, direct.Database, direct.User)
	if direct.Password != "" {
		target += " password=" + direct.Password
	}
	startServer(t, port, "pgbouncer", "--quiet", tempFile(t, fmt.Sprintf("[databases]\nsession = %s pool_size=60\ntransaction = %[1]s pool_mode=transaction\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n%s\n", target, port, user)))
	pooled := func(mode string) string {
		return "postgres://belfry@127.0.0.1:" + port + "/" + mode + "?sslmode=disable"
	}

	c := newClusterOn(t, pooled("session"), servertest.NATS(t), nil)
	c.start("dispatcher")
	c.start("executor")
	if run := systest.RunOnce(t, c.Client, &pb.Task{Shell: &pb.Shell{Command: "echo pooled"}}); run.GetSummary() != "pooled" {
		t.Errorf("run = %v", run)
	}
	for mode, refused := range map[string]bool{"session": false, "transaction": true} {
		if _, err := postgres.Probe(t.Context(), pooled(mode)); (err != nil) != refused || refused && !strings.Contains(err.Error(), "session mode") {
			t.Errorf("in %s mode, doctor's probe gave %v", mode, err)
		}
	}
}

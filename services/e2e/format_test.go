package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

func TestADatabaseOfFormat1OpensAndIsStillOfUse(t *testing.T) {
	t.Parallel()
	const (
		key        = "format-1-key-for-tests-0123456789abcdef"
		token      = "bfy_6FJQBUUFQGCV5RIWOH4MC4NRKM"
		trigger    = "/api/triggers/bft_L37YFDQZP5B65WO3NCPRILPWAT"
		signingKey = "whsec_AUOgD6Jo5Cn6JeCROhIeesKk4crNTELGwVOAT2138bk="
		channel    = "01a2cb4f-d84b-75f6-a68a-df3b6d33d0df"
		backup     = "01a2cb50-065d-73e5-95ed-dd9370f5994a"
		pastRun    = "01a2cb50-070c-7076-bee1-eabc63f1cca3"
		waitingRun = "01a2cb4f-dc87-754e-9ea3-ee8f28f031f2"
		approval   = "01a2cb4f-dcc5-75ad-978b-063c6d691aa7"
	)
	sys := systest.Start(t, systest.Options{
		Model: func(req modeltest.Request) modeltest.Response { return modeltest.Response{Text: req.LastText()} },
		Configure: func(cfg *up.Config) {
			cfg.DatabaseURL = servertest.EmptyDatabase(t)
			servertest.Exec(t, cfg.DatabaseURL, string(must(os.ReadFile("testdata/format-1.sql"))))
			// As on the day of the dump, the approval has not expired and no slot is overdue.
			servertest.Exec(t, cfg.DatabaseURL, "UPDATE approvals SET expires_at = now() + interval '1 hour'")
			servertest.Exec(t, cfg.DatabaseURL, "UPDATE tasks SET due_at = now() + interval '1 hour'")
			cfg.SecretKey = key
			must(0, os.WriteFile(filepath.Join(cfg.DataDir, client.TokenFile), []byte(token), 0o600))
		},
	})
	c, api := sys.Client(t, token), rest{base: sys.HTTP, token: token}

	task := systest.Task(t, c, backup)
	if task.Name != "backup" || task.GetCronExpression() != "30 2 1 1 *" || task.Timezone != "America/New_York" || task.Dialect != "standard" {
		t.Errorf("the task: %v", task)
	}
	log := must(c.Runs.GetRunLog(t.Context(), &pb.GetRunLogRequest{Id: pastRun}))
	if run := systest.AwaitRun(t, c, pastRun, vocab.Succeeded); run.GetSummary() != "saved" || !strings.Contains(log.String(), "saved") {
		t.Errorf("the past run: %v, with the log %v", run, log)
	}

	signed := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if err := must(webhooks.NewWebhook(signingKey)).Verify(body, r.Header); err != nil {
			t.Errorf("the channel has lost its key: %v", err)
		}
		signed <- string(body)
	}))
	t.Cleanup(hook.Close)
	must(c.Channels.UpdateChannel(t.Context(), &pb.UpdateChannelRequest{
		Id: channel, Channel: &pb.Channel{Destination: hook.URL}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"destination"}},
	}))
	// The command succeeds only if it is given the stored secret.
	api.call(t, "POST", trigger, "", nil)
	systest.AwaitRuns(t, c, backup, 2, systest.Is(vocab.Succeeded))
	systest.Await(t, "the result to reach the channel", func() bool { return len(signed) > 0 })
	if body := <-signed; !strings.Contains(body, "saved") {
		t.Errorf("the channel got %s", body)
	}

	api.call(t, "POST", "/api/build/approvals/"+approval+"/decision", `{"decision":"APPROVED"}`, nil)
	if run := systest.AwaitRun(t, c, waitingRun, vocab.Succeeded); !strings.Contains(run.GetSummary(), "Wrote 4 bytes to notes.md") {
		t.Errorf("the run that waited: %v", run)
	}
}

//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// A watchedSite has a page that changes after every third fetch, and takes the webhooks that announce it.
type watchedSite struct {
	mu      sync.Mutex
	fetches []fetch
	// announced has the IDs of the messages about each version.
	announced map[string]map[string]bool
}

type fetch struct {
	Version string    `json:"version"`
	At      time.Time `json:"at"`
}

func (s *watchedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct{ Data struct{ Detail string } }
	_ = json.NewDecoder(r.Body).Decode(&message) // A fetch has no body.
	s.mu.Lock()
	defer s.mu.Unlock()
	if version := strings.TrimSpace(message.Data.Detail); version != "" {
		if s.announced[version] == nil {
			s.announced[version] = map[string]bool{}
		}
		s.announced[version][r.Header.Get("Webhook-Id")] = true
	} else if r.Method == http.MethodGet {
		version := fmt.Sprint("version-", len(s.fetches)/3)
		s.fetches = append(s.fetches, fetch{version, time.Now()})
		fmt.Fprint(w, version)
	}
}

// addWatcher watches the site with a command that fails at its first sight of every other version.
func (c *chaos) addWatcher() (check func()) {
	site := &watchedSite{announced: map[string]map[string]bool{}}
	server := httptest.NewServer(site)
	c.t.Cleanup(server.Close)
	must(c.Admin.UpdateSettings(c.t.Context(), &pb.UpdateSettingsRequest{
		Settings: &pb.Settings{AllowPrivateWebhooks: true, PrivateHosts: []string{server.Listener.Addr().String()}},
	}))
	var channel *pb.Channel
	systest.Await(c.t, "the api to reach a notifier", func() bool {
		channel, _ = c.Channels.CreateChannel(c.t.Context(), &pb.CreateChannelRequest{Name: "site", Kind: vocab.ChannelWebhook, Destination: server.URL})
		return channel != nil
	})
	task := c.create(systest.EverySecond, &pb.Task{
		Name: "watcher", OnlyIfChanged: new(true), Inputs: []*pb.Input{{Name: "page", Url: &server.URL}},
		Notify: &pb.Notify{ChannelIds: []string{channel.Id}, On: []string{vocab.TopicResult}},
		Shell: &pb.Shell{
			Command: `read v <"$BELFRY_INPUT_DIR/page"; case $v in *[13579]) test -e "$SEEN/$v" || { : >"$SEEN/$v"; exit 1; }; esac; echo $v`,
			Env:     map[string]string{"SEEN": c.t.TempDir()},
		},
	})
	return func() {
		site.mu.Lock()
		defer site.mu.Unlock()
		c.wantSome("announced changes", len(site.announced))
		for version, messages := range site.announced {
			if len(messages) > 1 {
				c.t.Errorf("%s was announced %d times", version, len(messages))
			}
		}
		unannounced := []fetch{}
		for _, f := range site.fetches {
			if site.announced[f.Version] == nil {
				unannounced = append(unannounced, f)
			}
		}
		// An executor that was frozen may fetch after its run has been given up.
		c.wantNone("these changes were seen by a run that did not fail, and were never announced", `
			SELECT f FROM jsonb_to_recordset($2) f (version text, at timestamptz)
			WHERE NOT EXISTS (SELECT FROM runs r WHERE r.task_id = $1 AND r.status = 'FAILED'
				AND f.at BETWEEN r.started_at AND r.finished_at + CASE r.error_class WHEN 'stuck' THEN $3::interval ELSE '0' END)`,
			task.Id, unannounced, lease)
	}
}

// addMonitor pings for three slots in four.
func (c *chaos) addMonitor() (check func()) {
	const period, grace = 2 * time.Second, time.Second
	task := c.create(everyOtherSecond, &pb.Task{Name: "monitor", Monitor: &pb.Monitor{GraceSeconds: int32(grace.Seconds())}})
	job := pb.NewPingServiceClient(c.dialAPI(path.Base(task.GetPingPath())).Conn())
	type ping struct {
		Body     string    `json:"body"`
		Slot     time.Time `json:"slot"`
		Answered time.Time `json:"answered"`
	}
	var accepted []ping
	c.meddle(0, func(nth int) {
		slot := time.Now().Truncate(period).Add(period)
		if time.Sleep(time.Until(slot)); nth%4 == 3 {
			return
		}
		body := fmt.Sprintf("ping %d.", nth)
		if _, err := job.Ping(c.meddling, &pb.PingRequest{Body: []byte(body)}); err == nil {
			accepted = append(accepted, ping{body, slot, time.Now()})
		}
	})
	return func() {
		c.wantSome("accepted pings", len(accepted))
		const pings = "jsonb_to_recordset($2) p (body text, slot timestamptz, answered timestamptz)"
		c.wantNone("these pings were accepted, and are not in one green run", `
			WITH logged AS MATERIALIZED (
				SELECT encode(l.content, 'escape') AS body FROM runs r JOIN run_logs l ON l.run_id = r.id WHERE r.task_id = $1 AND r.status = 'SUCCEEDED')
			SELECT p FROM `+pings+` WHERE (SELECT count(*) FROM logged WHERE starts_with(logged.body, p.body)) <> 1`, task.Id, accepted)
		c.wantNone("these slots were pinged in time, and are not green", `SELECT r FROM `+pings+`
			JOIN runs r ON r.task_id = $1 AND r.scheduled_for = p.slot WHERE p.answered < p.slot + $3::interval AND r.status <> 'SUCCEEDED'`,
			task.Id, accepted, grace)
		c.wantNone("these slots are green without a ping",
			"SELECT r FROM runs r WHERE task_id = $1 AND status = 'SUCCEEDED' AND NOT EXISTS (SELECT FROM run_logs WHERE run_id = r.id)", task.Id)
		for _, run := range systest.Runs(c.t, c.Client, task.Id, systest.Is(vocab.Failed)) {
			if slot := run.ScheduledFor.AsTime(); c.suspendedThrough(slot, slot.Add(grace)) {
				c.t.Errorf("the job is blamed for a time in which Belfry was down: %v", run)
			}
		}
	}
}

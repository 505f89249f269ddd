package executor_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// listen returns a webhook channel, and the bodies that it is sent.
func listen(t *testing.T, sys *systest.System, on ...string) (*pb.Notify, chan string) {
	t.Helper()
	posts := make(chan string, 200)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- string(body)
	}))
	t.Cleanup(hook.Close)
	if _, err := sys.Admin.Admin.UpdateSettings(t.Context(), &pb.UpdateSettingsRequest{Settings: &pb.Settings{AllowPrivateWebhooks: true}}); err != nil {
		t.Fatal(err)
	}
	channel, err := sys.Admin.Channels.CreateChannel(t.Context(), &pb.CreateChannelRequest{Name: "hook", Kind: vocab.ChannelWebhook, Destination: hook.URL})
	if err != nil {
		t.Fatal(err)
	}
	return &pb.Notify{ChannelIds: []string{channel.Id}, On: on}, posts
}

// hourlySince saves an hourly task as if it had been made so many slots ago, all of which now run in turn.
func hourlySince(t *testing.T, sys *systest.System, slots int, task *pb.Task) string {
	t.Helper()
	task.CatchUp, task.CatchUpWindowSeconds = "all", new(int32(30*24*3600))
	// No further slot falls within the test.
	id := systest.Create(t, sys.Admin, fmt.Sprintf("%d * * * *", time.Now().UTC().Add(30*time.Minute).Minute()), task).Id
	servertest.Exec(t, sys.DatabaseURL, fmt.Sprintf(`
		UPDATE schedule_spans SET began_at = began_at - interval '%[1]d hours' WHERE task_id = '%[2]s';
		UPDATE tasks SET next_run_at = next_run_at - interval '%[1]d hours', due_at = due_at - interval '%[1]d hours' WHERE id = '%[2]s'`, slots, id))
	systest.WakeDispatcher(t, sys)
	return id
}

func TestAWatcherCallsTheModelOnlyForChangesAndLosesNone(t *testing.T) {
	t.Parallel()
	const checks = 100
	var modelCalls, fetches, conditional atomic.Int32
	sys := systest.Start(t, systest.Options{Model: func(req modeltest.Request) modeltest.Response {
		if modelCalls.Add(1) == 3 {
			return modeltest.Response{Status: http.StatusBadRequest}
		}
		return repeating(req)
	}})
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The price changes at the 35th and the 70th check, and the banner at every tenth.
		n := fetches.Add(1)
		etag := fmt.Sprintf(`"%d-%d"`, n/35, n/10)
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			conditional.Add(1)
			w.WriteHeader(http.StatusNotModified)
			return
		}
		fmt.Fprint(w, pricePage(fmt.Sprint(4+n/35), fmt.Sprint("Banner ", n/10)))
	}))
	t.Cleanup(shop.Close)
	systest.OpenPrivateHosts(t, sys, shop.URL)
	task := prompt("Tell me what changed.")
	notify, posts := listen(t, sys, vocab.TopicResult)
	task.Inputs, task.OnlyIfChanged, task.Notify = []*pb.Input{{Name: "prices", Url: &shop.URL, Selector: new("main")}}, new(true), notify
	id := hourlySince(t, sys, checks, task)

	var history []string
	systest.Await(t, "the checks", func() bool {
		runs := systest.Runs(t, sys.Admin, id, nil)
		slices.SortFunc(runs, func(a, b *pb.Run) int { return a.ScheduledFor.AsTime().Compare(b.ScheduledFor.AsTime()) })
		history = nil
		for _, run := range runs {
			history = append(history, fmt.Sprint(run.Status, run.GetSkipReason(), run.SlotCount, run.SessionId != nil))
		}
		return fetches.Load() == checks && !slices.ContainsFunc(runs, func(run *pb.Run) bool { return !vocab.Finished(run.Status) })
	})
	want := []string{
		"SUCCEEDED1 true", "SKIPPEDunchanged33 false", "SUCCEEDED1 true", "SKIPPEDunchanged34 false",
		"FAILED1 true", "SUCCEEDED1 true", "SKIPPEDunchanged29 false",
	}
	if !slices.Equal(history, want) || modelCalls.Load() != 4 || conditional.Load() < 85 {
		t.Errorf("history = %q, with %d model calls and %d conditional requests", history, modelCalls.Load(), conditional.Load())
	}
	systest.Await(t, "the announcements", func() bool { return len(posts) == 3 })
	for _, want := range []string{"Price: 4", `-Price: 4\n+Price: 5`, `-Price: 5\n+Price: 6`} {
		wantParts(t, <-posts, want)
	}

	// The shorter window starts and ends within a quiet stretch.
	for _, window := range []struct{ from, to, slots, skipped int }{{checks + 1, 0, checks, 96}, {20, 10, 10, 10}} {
		ago := func(hours int) *timestamppb.Timestamp {
			return timestamppb.New(time.Now().Add(-time.Duration(hours) * time.Hour))
		}
		report, err := sys.Admin.Audit.AuditHistory(t.Context(), &pb.AuditHistoryRequest{TaskId: id, From: ago(window.from), To: ago(window.to)})
		skipped := 0
		for _, skip := range report.GetSkipped() {
			skipped += int(skip.Slots)
		}
		if sum := report.GetSummary(); err != nil || int(sum.Slots) != window.slots || sum.Missed+sum.Duplicate+sum.Ghost > 0 || skipped != window.skipped {
			t.Errorf("audit = %v %v, %v", sum, report.GetSkipped(), err)
		}
	}
	backfill, err := sys.Admin.Tasks.BackfillTask(t.Context(), &pb.BackfillTaskRequest{Id: id, From: timestamppb.New(time.Now().Add(-20 * time.Hour)), To: timestamppb.Now()})
	if err != nil || backfill.Queued != 0 {
		t.Errorf("slots that were checked were backfilled: %v, %v", backfill, err)
	}
	if statuses := systest.Task(t, sys.Admin, id).RecentStatuses; slices.Contains(statuses, vocab.Skipped) {
		t.Errorf("recent statuses = %v", statuses)
	}
}

func TestWhatRunsThoughNothingChanged(t *testing.T) {
	t.Parallel()
	sys := systest.Start(t, systest.Options{Model: repeating})
	web := newWebsite(t, sys)
	task := prompt("Report.")
	task.Inputs, task.OnlyIfChanged = []*pb.Input{{Name: "page", Url: web.put("/page", "Same")}, {Name: "news", Feed: web.put("/feed", rss("a"))}}, new(true)
	id := systest.Create(t, sys.Admin, systest.Distant, task).Id
	trigger, err := sys.Admin.Tasks.CreateTrigger(t.Context(), &pb.CreateTriggerRequest{Id: id})
	if err != nil {
		t.Fatal(err)
	}
	check := func(why, body, want string) {
		t.Helper()
		before := len(systest.Runs(t, sys.Admin, id, nil))
		resp, err := http.Post(sys.HTTP+trigger.Path, "text/plain", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if run := systest.AwaitRun(t, sys.Admin, systest.AwaitRuns(t, sys.Admin, id, before+1, nil)[before].Id); run.Status != want {
			t.Fatalf("%s: want %s, got %v", why, want, run)
		}
	}
	check("the first run", "a", vocab.Succeeded)
	check("nothing new", "a", vocab.Skipped)
	check("another body", "b", vocab.Succeeded)
	if run := runTask(t, sys.Admin, id); !strings.Contains(run.Result.GetText(), "Same") {
		t.Errorf("run now = %v", run)
	}
	systest.Update(t, sys.Admin, id, &pb.Task{Name: "Renamed"})
	check("a new name", "b", vocab.Skipped)
	systest.Update(t, sys.Admin, id, prompt("Report in French."))
	check("a new prompt", "b", vocab.Succeeded)
	web.put("/feed", rss())
	check("an item has left the feed", "b", vocab.Skipped)

	web.documents.Delete("/page")
	check("the page is down", "b", vocab.Failed)
	web.put("/page", "Same")
	check("it is back", "b", vocab.Skipped)
	overview, err := sys.Admin.Overview.GetOverview(t.Context(), &pb.GetOverviewRequest{})
	if err != nil || len(overview.Failing)+len(overview.NotRun) > 0 {
		t.Errorf("a quiet watcher asks for attention: %v, %v", overview, err)
	}
}

package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type watchers struct {
	Tasks  int           `default:"1000" help:"How many are due at once."`
	Rounds int           `default:"5"    help:"How many turns each side has."`
	Delay  time.Duration `help:"How long the server takes to answer."`
}

// site serves a page of 50 KB. It has no ETag, so each check has to read it.
func (w watchers) site() *httptest.Server {
	page := []byte("<!doctype html><title>Prices</title><main>" + strings.Repeat("<p>A widget costs 4.50 this week, and is in stock.</p>", 925))
	return httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		time.Sleep(w.Delay)
		_, _ = answer.Write(page)
	}))
}

func (w watchers) Run(ctx context.Context, out report) error {
	site := w.site()
	defer site.Close()
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	if _, err := b.Admin.UpdateSettings(ctx, &pb.UpdateSettingsRequest{
		Settings: &pb.Settings{PrivateHosts: []string{site.Listener.Addr().String()}}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"private_hosts"}},
	}); err != nil {
		return err
	}
	beat := newRhythm(w.Tasks+10_000, 5*time.Second, w.Rounds)
	task := beat.task()
	task.Handler, task.Shell = nil, &pb.Shell{Command: "true"}
	task.Inputs, task.OnlyIfChanged, task.RunImmediately = []*pb.Input{{Name: "prices", Url: &site.URL}}, new(true), new(true)
	if err := b.seedWatchers(ctx, task, w.Tasks); err != nil {
		return err
	}
	plain := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: defaultSlots}}
	ours, theirs := make([]figures, w.Rounds), make([]figures, w.Rounds)
	for i := range w.Rounds {
		drain, err := b.awaitSlot(ctx, beat.slot(i), w.Tasks)
		if err != nil {
			return err
		}
		ours[i] = figures{"drain_ms": drain * 1000}
		began := time.Now()
		if err := w.fetchAll(plain, site.URL); err != nil {
			return err
		}
		theirs[i] = figures{"drain_ms": time.Since(began).Seconds() * 1000}
	}
	out["belfry"], out["plain"] = medians(ours), medians(theirs)
	out["belfry_over_plain"] = out["belfry"].over(out["plain"])
	b.failed = "SELECT count(*) FROM runs WHERE scheduled_for IS NOT NULL AND skip_reason IS DISTINCT FROM 'unchanged'"
	return b.allSucceeded(ctx)
}

// seedWatchers gives every copy of a task the baseline of the original's first run.
func (b *belfry) seedWatchers(ctx context.Context, task *pb.Task, count int) error {
	id, err := b.seed(ctx, task, count)
	if err != nil {
		return err
	}
	return until(ctx, func() (bool, error) {
		copied, err := b.db.Exec(ctx, `INSERT INTO baselines SELECT made.* FROM baselines b, tasks t,
			jsonb_populate_record(b, jsonb_build_object('task_id', t.id)) made WHERE b.task_id = $1 AND t.declared_by IS NULL
			ON CONFLICT (task_id, name, source) DO UPDATE SET state = excluded.state`, id)
		return copied.RowsAffected() > 0, err
	})
}

func (w watchers) fetchAll(plain *http.Client, url string) error {
	var group errgroup.Group
	group.SetLimit(defaultSlots)
	for range w.Tasks {
		group.Go(func() error {
			resp, err := plain.Get(url)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			_, err = io.ReadAll(resp.Body)
			return err
		})
	}
	return group.Wait()
}

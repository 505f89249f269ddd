package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type agents struct {
	Runs int `default:"500" help:"How many stream at once."`
}

// model streams five words a second to each caller, until 25 words after the last has called.
func (a agents) model() http.HandlerFunc {
	var callers atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		callers.Add(1)
		w.Header().Set("Content-Type", "text/event-stream")
		for left := 25; left > 0 && r.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"word "}}]}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
			if int(callers.Load()) >= a.Runs {
				left--
			}
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"\nOutcome: done"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}
}

func (a agents) Run(ctx context.Context, out report) error {
	model := httptest.NewServer(a.model())
	defer model.Close()
	b, err := startBelfry(ctx, "BELFRY_MODEL=openai/bench", "OPENAI_BASE_URL="+model.URL, fmt.Sprint("BELFRY_SLOTS=", a.Runs))
	if err != nil {
		return err
	}
	defer b.close()
	idle, err := peakMB(b.up.Process.Pid)
	if err != nil {
		return err
	}
	task := client.At(newRhythm(a.Runs, time.Minute, 1).first).Apply(&pb.Task{Name: "talk", Prompt: new("Talk.")})
	if _, err := b.seed(ctx, task, a.Runs); err != nil {
		return err
	}
	var finished, succeeded int
	err = until(ctx, func() (bool, error) {
		time.Sleep(200 * time.Millisecond)
		err := b.db.QueryRow(ctx, `SELECT count(finished_at), count(*) FILTER (WHERE status = 'SUCCEEDED')
			FROM runs JOIN task_revisions USING (task_id, revision) WHERE kind = 'prompt'`).Scan(&finished, &succeeded)
		if err == nil && succeeded < finished {
			err = fmt.Errorf("%d runs failed", finished-succeeded)
		}
		return finished == a.Runs, err
	})
	if err != nil {
		return err
	}
	peak, err := peakMB(b.up.Process.Pid)
	out["memory_mb"] = figures{"idle": idle, "peak": peak, "each_run": (peak - idle) / float64(a.Runs)}
	return err
}

package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type stored struct {
	Small int `default:"1000"    help:"Tasks, and past runs, in the small store."`
	Large int `default:"1000000" help:"Tasks, and past runs, in the large one."`
	Lone  int `default:"100"     help:"How many lone tasks are timed, one after another."`
}

func (s stored) Run(ctx context.Context, out report) error {
	small, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer small.close()
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	lists := map[string]calls{}
	if lists["small"], err = small.fill(ctx, s.Small); err != nil {
		return err
	}
	if lists["large"], err = b.fill(ctx, s.Large); err != nil {
		return err
	}
	// The two take turns, so that whatever else the machine does slows both.
	rounds := map[string][]figures{}
	for range 201 {
		for size, list := range lists {
			took, err := list.time()
			if err != nil {
				return err
			}
			rounds[size] = append(rounds[size], took)
		}
	}
	out["small"], out["large"] = medians(rounds["small"]), medians(rounds["large"])
	out["large_over_small"] = out["large"].over(out["small"])

	beat := newRhythm(0, time.Second, s.Lone)
	if _, err := b.seed(ctx, beat.task(), 1); err != nil {
		return err
	}
	var lateness []float64
	for i := range s.Lone {
		round, err := b.measure(ctx, beat.slot(i), 1)
		if err != nil {
			return err
		}
		lateness = append(lateness, round["p99_lateness_seconds"])
	}
	out["lone"] = figures{"p99_lateness_seconds": quantile(lateness, 0.99)}

	out["peak_mb"] = figures{}
	for name, pid := range map[string]int{"up": b.up.Process.Pid, "executor": os.Getpid()} {
		if out["peak_mb"][name], err = peakMB(pid); err != nil {
			return err
		}
	}
	return b.allSucceeded(ctx)
}

// calls are requests to time, by the name of their figure.
type calls map[string]func() (any, error)

func (c calls) time() (figures, error) {
	took := figures{}
	for name, call := range c {
		began := time.Now()
		if _, err := call(); err != nil {
			return nil, err
		}
		took[name] = time.Since(began).Seconds() * 1000
	}
	return took, nil
}

// medians makes the calls so many times.
func (c calls) medians(times int) (_ figures, err error) {
	rounds := make([]figures, times)
	for i := range rounds {
		if rounds[i], err = c.time(); err != nil {
			return nil, err
		}
	}
	return medians(rounds), nil
}

// fill adds tasks that are not due, and as many past runs to one of them, and returns a call for a page of each list.
func (b *belfry) fill(ctx context.Context, count int) (calls, error) {
	task, err := b.seed(ctx, noteTask(client.At(time.Now().AddDate(1, 0, 0).Truncate(time.Second))), count)
	if err != nil {
		return nil, err
	}
	// A page of tasks shows each one's recent runs.
	page, err := b.Tasks.ListTasks(ctx, &pb.ListTasksRequest{})
	if err != nil {
		return nil, err
	}
	for _, listed := range page.Items {
		if listed.Id != task {
			err = errors.Join(err, b.seedPast(ctx, listed.Id, 12))
		}
	}
	if err = errors.Join(err, b.seedPast(ctx, task, count)); err == nil {
		_, err = b.db.Exec(ctx, "VACUUM ANALYZE")
	}
	return calls{
		"list_tasks_ms":   func() (any, error) { return b.Tasks.ListTasks(ctx, &pb.ListTasksRequest{}) },
		"list_runs_ms":    func() (any, error) { return b.Runs.ListRuns(ctx, &pb.ListRunsRequest{}) },
		"task_history_ms": func() (any, error) { return b.Runs.ListTaskRuns(ctx, &pb.ListTaskRunsRequest{TaskId: task}) },
	}, err
}

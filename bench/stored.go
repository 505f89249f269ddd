package main

import (
	"context"
	"os"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type stored struct {
	Small int `default:"1000"    help:"Tasks, and past runs, in the small store."`
	Large int `default:"1000000" help:"Tasks, and past runs, that are then added."`
	Lone  int `default:"100"     help:"How many lone tasks are timed, one after another."`
}

func (s stored) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	if out["small"], err = b.fillAndList(ctx, s.Small); err != nil {
		return err
	}
	if out["large"], err = b.fillAndList(ctx, s.Large); err != nil {
		return err
	}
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
	return nil
}

// fillAndList adds tasks that are not due, and past runs to one of them, and times a page of each list.
func (b *belfry) fillAndList(ctx context.Context, count int) (figures, error) {
	task, err := b.seed(ctx, noteTask(client.At(time.Now().AddDate(1, 0, 0).Truncate(time.Second))), count)
	if err != nil {
		return nil, err
	}
	if err := b.seedPast(ctx, task, count); err != nil {
		return nil, err
	}
	calls := map[string]func() (any, error){
		"list_tasks_ms":   func() (any, error) { return b.Tasks.ListTasks(ctx, &pb.ListTasksRequest{}) },
		"list_runs_ms":    func() (any, error) { return b.Runs.ListRuns(ctx, &pb.ListRunsRequest{}) },
		"task_history_ms": func() (any, error) { return b.Runs.ListTaskRuns(ctx, &pb.ListTaskRunsRequest{TaskId: task}) },
	}
	rounds := make([]figures, 101)
	for i := range rounds {
		rounds[i] = figures{}
		for name, call := range calls {
			began := time.Now()
			if _, err := call(); err != nil {
				return nil, err
			}
			rounds[i][name] = time.Since(began).Seconds() * 1000
		}
	}
	return medians(rounds), nil
}

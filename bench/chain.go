package main

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type chain struct {
	Rounds int `default:"30" help:"How many times a chain of two tasks runs."`
}

// Run takes the first task, which nothing holds up, for the lone one. Its handler ends as soon as it is entered.
func (c chain) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	beat := newRhythm(1, time.Second, c.Rounds)
	first, err := b.seed(ctx, beat.task(), 1)
	if err != nil {
		return err
	}
	step := noteTask(client.Manual())
	step.After = []*pb.After{{TaskId: first}}
	second, err := b.seed(ctx, step, 1)
	if err != nil {
		return err
	}
	lone, gaps := make([]figures, c.Rounds), make([]figures, c.Rounds)
	for i := range c.Rounds {
		lateness, _, err := b.await(ctx, beat.slot(i), 2)
		if err != nil {
			return err
		}
		lone[i], gaps[i] = figures{"wait_ms": lateness[first] * 1000}, figures{"wait_ms": (lateness[second] - lateness[first]) * 1000}
	}
	out["lone"], out["step"] = medians(lone), medians(gaps)
	out["step_over_lone"] = out["step"].over(out["lone"])
	return b.allSucceeded(ctx)
}

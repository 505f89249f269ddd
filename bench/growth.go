package main

import (
	"context"
	"fmt"
)

type growth struct {
	Tasks  int `default:"10000" help:"The size of the smaller burst."`
	Rounds int `default:"3"     help:"How many times each burst is due."`
}

func (g growth) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	if out["small"], err = g.alone(ctx, b, g.Tasks); err != nil {
		return err
	}
	if out["large"], err = g.alone(ctx, b, 10*g.Tasks); err != nil {
		return err
	}
	out["large_over_small"] = out["large"].over(out["small"])
	return b.allSucceeded(ctx)
}

func (g growth) alone(ctx context.Context, b *belfry, tasks int) (_ figures, err error) {
	beat := newRhythm(tasks, 2*turn(tasks), g.Rounds)
	if _, err := b.seed(ctx, beat.task(), tasks); err != nil {
		return nil, err
	}
	rounds := make([]figures, g.Rounds)
	for i := range rounds {
		if rounds[i], err = b.measure(ctx, beat.slot(i), tasks); err != nil {
			return nil, fmt.Errorf("%d tasks, round %d: %w", tasks, i+1, err)
		}
	}
	return medians(rounds), nil
}

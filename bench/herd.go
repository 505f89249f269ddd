package main

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// turn returns a time of which two divide a minute. It is enough for
// River's herd to drain before Belfry begins to write the runs of its next.
func turn(tasks int) time.Duration {
	switch {
	case tasks <= 10_000:
		return 6 * time.Second
	case tasks <= 30_000:
		return 15 * time.Second
	}
	return 30 * time.Second
}

type herd struct {
	Tasks   int  `default:"10000" help:"How many are due at once."`
	Rounds  int  `default:"5"     help:"How many turns each side has."`
	Profile bool `help:"Add the seconds in each of Belfry's queries, over all rounds. Sampling slows both sides."`
}

func (h herd) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	r, err := startRiver(ctx, b)
	if err != nil {
		return err
	}
	ours := newRhythm(h.Tasks, 2*turn(h.Tasks), h.Rounds)
	theirs := rhythm{ours.first.Add(turn(h.Tasks)), ours.period, h.Rounds}
	r.seed(theirs, h.Tasks)
	if _, err := b.seed(ctx, ours.task(), h.Tasks); err != nil {
		return err
	}

	if h.Profile {
		sampling, stop := context.WithCancel(ctx)
		spent := make(chan figures)
		go func() { spent <- b.profile(sampling) }()
		defer func() { stop(); out["query_seconds"] = <-spent }()
	}
	belfryRounds, riverRounds := make([]figures, h.Rounds), make([]figures, h.Rounds)
	for i := range h.Rounds {
		if belfryRounds[i], err = b.measure(ctx, ours.slot(i), h.Tasks); err != nil {
			return fmt.Errorf("belfry, round %d: %w", i+1, err)
		}
		if riverRounds[i], err = r.measure(ctx, theirs.slot(i), h.Tasks); err != nil {
			return fmt.Errorf("river, round %d: %w", i+1, err)
		}
	}
	out["belfry"], out["river"] = medians(belfryRounds), medians(riverRounds)
	out["river_over_belfry"] = out["river"].over(out["belfry"])
	return nil
}

type growth struct {
	Tasks  int `default:"10000" help:"The size of the smaller herd."`
	Rounds int `default:"3"     help:"How many times each herd is due."`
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
	return nil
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

type fairness struct {
	Tasks int `default:"50000" help:"The size of the first tenant's herd."`
}

func (f fairness) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	tenant, err := b.Admin.CreateTenant(ctx, &pb.CreateTenantRequest{Name: "other"})
	if err != nil {
		return err
	}
	addr, err := client.LocalAddress(b.dir)
	if err != nil {
		return err
	}
	other, err := client.New(addr, tenant.GetAdmin().GetToken())
	if err != nil {
		return err
	}
	defer other.Close()

	// One task is due with the herd, and one when the herd has had time to fill the queue.
	slot := newRhythm(f.Tasks, time.Minute, 1).first
	lone := map[int]*pb.Task{0: nil, 2: nil}
	for after := range lone {
		task := noteTask(client.At(slot.Add(time.Duration(after) * time.Second)))
		if lone[after], err = other.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task}); err != nil {
			return err
		}
	}
	if _, err := b.seed(ctx, noteTask(client.At(slot)), f.Tasks); err != nil {
		return err
	}
	lateness, drain, err := b.await(ctx, slot, f.Tasks+len(lone))
	if err != nil {
		return err
	}
	out["herd"] = figures{"drain_seconds": drain}
	for after, task := range lone {
		out[fmt.Sprintf("other_after_%ds", after)] = figures{"lateness_seconds": lateness[task.Id] - float64(after)}
	}
	return nil
}

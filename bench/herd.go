package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// turn returns a time of which two divide a minute. It is enough for
// River's burst to drain before Belfry begins to write the runs of its next.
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
	Cold    bool `help:"Keep Belfry from writing runs ahead, as for a burst that it finds overdue."`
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
	if h.Cold {
		// A dispatcher writes nothing ahead while someone else has this lock.
		conn, err := b.db.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
		if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext('belfry: write ahead'))"); err != nil {
			return err
		}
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
		var ahead bool
		if err := b.db.QueryRow(ctx, "SELECT EXISTS (SELECT FROM runs r WHERE provisional(r))").Scan(&ahead); err != nil {
			return err
		} else if ahead {
			// Belfry's writing has slowed River, so the report must say so.
			out["unfair"] = figures{"overlapped_rounds": out["unfair"]["overlapped_rounds"] + 1}
		}
	}
	out["belfry"], out["river"] = medians(belfryRounds), medians(riverRounds)
	out["river_over_belfry"] = out["river"].over(out["belfry"])
	return errors.Join(b.allSucceeded(ctx), r.allSucceeded(ctx))
}

package main

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type riverArgs struct{ Task string }

func (riverArgs) Kind() string { return "note" }

type riverSide struct {
	side
	client *river.Client[pgx.Tx]
}

// startRiver gives River a database on Belfry's server, and as many connections as one of Belfry's services has.
func startRiver(ctx context.Context, b *belfry) (*riverSide, error) {
	if _, err := b.db.Exec(ctx, "CREATE DATABASE river"); err != nil {
		return nil, err
	}
	config := b.db.Config()
	config.ConnConfig.Database, config.MaxConns = "river", 10
	db, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, db.Close)
	migrator, err := rivermigrate.New(riverpgxv5.New(db), &rivermigrate.Config{Logger: warnings()})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}

	r := &riverSide{side: side{
		db:      db,
		drained: "SELECT NOT EXISTS (SELECT FROM river_job WHERE state IN ('available', 'running', 'scheduled'))",
		failed:  "SELECT count(*) FROM river_job WHERE state IN ('cancelled', 'discarded', 'retryable')",
	}}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[riverArgs]) error {
		r.enter(job.Args.Task)
		return nil
	}))
	r.client, err = river.NewClient(riverpgxv5.New(db), &river.Config{
		Workers: workers, Logger: warnings(), FetchCooldown: 2 * time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: slots}},
	})
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() { _ = r.client.Stop(context.Background()) })
	return r, r.client.Start(ctx)
}

func (r *riverSide) seed(beat rhythm, count int) {
	jobs := make([]*river.PeriodicJob, count)
	for i := range jobs {
		args := riverArgs{strconv.Itoa(i)}
		jobs[i] = river.NewPeriodicJob(beat, func() (river.JobArgs, *river.InsertOpts) { return args, nil }, nil)
	}
	r.client.PeriodicJobs().AddMany(jobs)
}

// Next makes a rhythm a [river.PeriodicSchedule].
func (r rhythm) Next(after time.Time) time.Time {
	for round := range r.rounds {
		if r.slot(round).After(after) {
			return r.slot(round)
		}
	}
	return river.NeverSchedule().Next(after)
}

package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// A rhythm is a slot each period, so many times. The period divides a minute.
type rhythm struct {
	first  time.Time
	period time.Duration
	rounds int
}

// newRhythm leaves time to store so many tasks, and then for Belfry to see them coming.
func newRhythm(tasks int, period time.Duration, rounds int) rhythm {
	lead := 4*time.Second + time.Duration(tasks)*350*time.Microsecond
	return rhythm{time.Now().Add(lead + time.Second).Truncate(time.Second), period, rounds}
}

func (r rhythm) slot(round int) time.Time { return r.first.Add(time.Duration(round) * r.period) }

func (r rhythm) task() *pb.Task {
	step := int(r.period.Seconds())
	task := noteTask(client.Cron(fmt.Sprintf("%d-59/%d * * * * *", r.first.Second()%step, step)))
	task.StartAt, task.EndAt = timestamppb.New(r.first.Add(-time.Second/2)), timestamppb.New(r.slot(r.rounds-1).Add(time.Second/2))
	return task
}

func noteTask(schedule client.Schedule) *pb.Task {
	return schedule.Apply(&pb.Task{Name: "note", Handler: &pb.Handler{Ref: "bench:note"}})
}

// seed saves a task through the API, and copies its rows until there are count of it, which is many times quicker.
func (b *belfry) seed(ctx context.Context, task *pb.Task, count int) (id string, err error) {
	if task, err = b.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task}); err != nil {
		return "", err
	}
	err = pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "CREATE TEMPORARY TABLE copies ON COMMIT DROP AS SELECT gen_random_uuid() AS copy FROM generate_series(2, $1)", count); err != nil {
			return err
		}
		for _, table := range [][2]string{{"tasks", "id"}, {"task_revisions", "task_id"}, {"schedule_spans", "task_id"}} {
			if _, err := tx.Exec(ctx, fmt.Sprintf(`INSERT INTO %[1]s SELECT made.* FROM %[1]s t, copies,
				jsonb_populate_record(t, jsonb_build_object('%[2]s', copy)) made WHERE t.%[2]s = $1`, table[0], table[1]), task.Id); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		_, err = b.db.Exec(ctx, "ANALYZE tasks, task_revisions")
	}
	return task.Id, err
}

// seedPast gives a task a history of successes, one for each past minute.
func (b *belfry) seedPast(ctx context.Context, task string, runs int) error {
	_, err := b.db.Exec(ctx, `
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, scheduled_for, queued_at, started_at, finished_at)
		SELECT gen_random_uuid(), id, revision, owner_id, 'SUCCEEDED', 'SCHEDULED', at, at, at, at
		FROM tasks, generate_series(now() - $2 * interval '1 minute', now() - interval '1 minute', '1 minute') at WHERE id = $1`, task, runs)
	return err
}

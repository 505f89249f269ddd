package main

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type history struct {
	Tasks int `default:"10000" help:"How many tasks the smaller store has."`
	Days  int `default:"7"     help:"For how many days each has run daily."`
}

func (h history) Run(ctx context.Context, out report) (err error) {
	if out["small"], err = h.measure(ctx, h.Tasks); err != nil {
		return err
	}
	if out["large"], err = h.measure(ctx, 10*h.Tasks); err != nil {
		return err
	}
	out["large_over_small"] = out["large"].over(out["small"])
	return nil
}

func (h history) measure(ctx context.Context, tasks int) (figures, error) {
	b, err := startBelfry(ctx)
	if err != nil {
		return nil, err
	}
	defer b.close()
	latest := time.Now().UTC().Add(-time.Hour).Truncate(time.Hour)
	earliest := latest.AddDate(0, 0, 1-h.Days)
	task := noteTask(client.Cron(fmt.Sprintf("0 %d * * *", latest.Hour())))
	task.Timezone = "UTC"
	if _, err := b.seed(ctx, task, tasks); err != nil {
		return nil, err
	}
	if _, err := b.db.Exec(ctx, `
		WITH begun AS (UPDATE schedule_spans SET began_at = $1::timestamptz - interval '1 hour')
		INSERT INTO runs (id, task_id, revision, owner_id, status, trigger_source, scheduled_for, queued_at, started_at, finished_at)
		SELECT gen_random_uuid(), id, revision, owner_id, 'SUCCEEDED', 'SCHEDULED', at, at, at, at
		FROM generate_series($1::timestamptz, $2, '24 hours') at, tasks WHERE declared_by IS NULL ORDER BY at`, earliest, latest); err != nil {
		return nil, err
	}
	if _, err := b.db.Exec(ctx, "VACUUM ANALYZE"); err != nil {
		return nil, err
	}
	audit := calls{"audit_ms": func() (any, error) {
		found, err := b.Audit.AuditHistory(ctx, &pb.AuditHistoryRequest{ExcludeBuiltIn: true})
		if err == nil && (int(found.Summary.Slots) != tasks*min(h.Days, 30) || len(found.Findings) > 0) {
			err = fmt.Errorf("the audit is wrong: %v", found.Summary)
		}
		return found, err
	}}
	return audit.medians(3)
}

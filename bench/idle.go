package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

type idle struct {
	For time.Duration `default:"60s" help:"How long to watch."`
}

func (i idle) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	b.stopExecutor()
	starts := calls{
		"version_ms": func() (any, error) { return exec.CommandContext(ctx, b.up.Path, "version").Output() },
		"true_ms":    func() (any, error) { return exec.CommandContext(ctx, "true").Output() },
	}
	if out["start"], err = starts.medians(51); err != nil {
		return err
	}
	rows, _ := b.db.Query(ctx, "SELECT pid FROM pg_stat_activity")
	postgres, err := pgx.CollectRows(rows, pgx.RowTo[int])
	if err != nil {
		return err
	}
	upBefore, postgresBefore := cpuTime(b.up.Process.Pid), cpuTime(postgres...)
	time.Sleep(i.For)
	out["percent_of_a_core"] = figures{
		"up":       100 * float64(cpuTime(b.up.Process.Pid)-upBefore) / float64(i.For),
		"postgres": 100 * float64(cpuTime(postgres...)-postgresBefore) / float64(i.For),
	}
	return nil
}

// cpuTime returns how long the threads of some processes have run, as Linux counts it. It leaves out those that have ended.
func cpuTime(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, thread := range threads {
			var ran time.Duration
			stat, _ := os.ReadFile(thread)
			_, _ = fmt.Sscan(string(stat), &ran)
			total += ran
		}
	}
	return total
}

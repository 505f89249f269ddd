package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// defaultSlots is how many runs `belfry up` works on at once. The baselines have as many.
const defaultSlots = 64

type commands struct {
	Tasks  int `default:"1000" help:"How many are due at once."`
	Rounds int `default:"3"    help:"How many turns each side has."`
}

func (c commands) Run(ctx context.Context, out report) error {
	b, err := startBelfry(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	stamps := filepath.Join(b.dir, "stamps")
	line := "date +%s%N >>" + stamps
	beat := newRhythm(c.Tasks, 20*time.Second, c.Rounds)
	task := beat.task()
	task.Handler, task.Shell = nil, &pb.Shell{Command: line}
	if _, err := b.seed(ctx, task, c.Tasks); err != nil {
		return err
	}
	ours, theirs := make([]figures, c.Rounds), make([]figures, c.Rounds)
	for i := range c.Rounds {
		if _, err := b.awaitSlot(ctx, beat.slot(i), c.Tasks); err != nil {
			return err
		}
		if ours[i], err = c.lateness(stamps, beat.slot(i)); err != nil {
			return err
		}
		xargs := exec.CommandContext(ctx, "xargs", fmt.Sprint("-P", defaultSlots), "-n1", "sh", "-c", line)
		xargs.Stdin = strings.NewReader(strings.Repeat("sh\n", c.Tasks))
		began := time.Now()
		if err := xargs.Run(); err != nil {
			return err
		}
		if theirs[i], err = c.lateness(stamps, began); err != nil {
			return err
		}
	}
	out["belfry"], out["xargs"] = medians(ours), medians(theirs)
	out["belfry_over_xargs"] = out["belfry"].over(out["xargs"])
	return b.allSucceeded(ctx)
}

// lateness reads and deletes the file in which each command has noted the time.
func (c commands) lateness(stamps string, due time.Time) (figures, error) {
	noted, err := os.ReadFile(stamps)
	if err != nil {
		return nil, err
	}
	var lateness []float64
	for stamp := range strings.FieldsSeq(string(noted)) {
		nanoseconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil {
			return nil, err
		}
		lateness = append(lateness, time.Unix(0, nanoseconds).Sub(due).Seconds())
	}
	if len(lateness) != c.Tasks {
		return nil, fmt.Errorf("want %d commands to run; %d ran", c.Tasks, len(lateness))
	}
	return figures{"p99_lateness_seconds": quantile(lateness, 0.99)}, os.Remove(stamps)
}

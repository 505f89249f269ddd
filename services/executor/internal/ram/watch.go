package ram

import (
	"context"
	"log/slog"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

const (
	// fillRate, in bytes a second, is more than several processes can fill at once. It says how soon to look again.
	fillRate               = 8 << 30
	shortestWait, idleWait = 10 * time.Millisecond, 4 * time.Second
	// deathWait is how long a killed command gets to give its memory back, before another may be chosen.
	deathWait = time.Second
)

// Share returns what each of an executor's slots can count on. The last quarter of the limit is for the executor itself, and for a margin.
func (c Cgroup) Share(slots int32) uint64 { return c.Limit / 4 * 3 / uint64(slots) }

// PerProcess returns the most that one process of an agent may have, or 0 where there is no limit.
func (c Cgroup) PerProcess() uint64 { return c.Limit / 2 }

// Watch kills the command that holds the most memory whenever the cgroup is nearly full, until ctx ends. It looks at
// what is really in use, because a limit on each process neither bounds their sum nor suits programs that reserve much and use little.
func (c Cgroup) Watch(ctx context.Context, slots int32, log *slog.Logger) {
	if c.Limit == 0 {
		return
	}
	log.Info("memory is limited", "limit_mib", c.Limit>>20, "share_of_a_slot_mib", c.Share(slots)>>20)
	// base is what is in use without any command: by the executor, and by other programs in its cgroup.
	var base uint64
	loop.Run(ctx, log, "watching memory", supervise.Started, func(context.Context) (time.Duration, error) {
		used, err := c.used()
		if _, short := c.spared(used, base, slots); short {
			// No command is killed for the memory that idle supervisors hold.
			supervise.DismissIdle()
			used, err = c.used()
		}
		if err != nil {
			return 0, err
		}
		if supervise.Idle() {
			base = used
			return loop.NextBeat(idleWait), nil
		}
		base = min(base, used)
		if spared, short := c.spared(used, base, slots); short {
			if held := supervise.KillLargest(spared, deathWait); held > 0 {
				log.Warn("memory is short: killed the command that held the most", "held_mib", held>>20, "limit_mib", c.Limit>>20)
				return 0, nil
			}
		}
		// Even at fillRate, half of what is free is still there at the next look.
		free := c.Limit - min(used, c.Limit)
		return max(shortestWait, time.Duration(float64(free)/2/fillRate*float64(time.Second))), nil
	})
}

// spared reports whether memory is short, and how much a command may then hold and still be left alone.
func (c Cgroup) spared(used, base uint64, slots int32) (bytes uint64, short bool) {
	if room := c.Limit - min(base, c.Limit); used > c.Limit-room/16 {
		// The commands have taken nearly all the room that they had, and the alternative is to lose them all.
		return 0, true
	}
	return c.Share(slots), used > c.Limit-c.Limit/8
}

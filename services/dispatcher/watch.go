package dispatcher

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/loop"
)

const (
	watchInterval = time.Second
	// longestStep is the most time between two observations that still counts as watched.
	longestStep = 2 * watchInterval
	// maxPeriods bounds what a watch remembers. Forgetting only makes the sweeper wait longer.
	maxPeriods = 1000
)

// A watch records, by the database's clock, the periods in which this dispatcher was awake and reached both servers.
// Only such time counts against an executor: in an outage, or on a suspended machine, it could not have been heard.
type watch struct {
	mu      sync.Mutex
	periods []period
}

type period struct{ from, to time.Time }

// observe notes that both servers answered at a moment.
func (w *watch) observe(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch last := len(w.periods) - 1; {
	case last < 0 || now.Sub(w.periods[last].to).Abs() > longestStep:
		w.periods = append(w.periods[max(0, last+2-maxPeriods):], period{now, now})
	case now.After(w.periods[last].to):
		w.periods[last].to = now
	}
}

// ago returns the moment since which so much time has been watched, or false if less has been in all.
func (w *watch) ago(watched time.Duration) (time.Time, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range slices.Backward(w.periods) {
		if watched -= p.to.Sub(p.from); watched <= 0 {
			return p.from.Add(-watched), true
		}
	}
	return time.Time{}, false
}

// observe returns the database's time, and adds it to the watch.
func (d *dispatcher) observe(ctx context.Context) (time.Time, error) {
	now, err := d.store.DB.Now(ctx)
	if err == nil && d.bus.Connected() == nil {
		d.watch.observe(now)
	}
	return now, err
}

func (d *dispatcher) keepWatch(ctx context.Context) (time.Duration, error) {
	_, _ = d.observe(ctx) // A failure leaves a gap, which is all that it means here. The other loops log it.
	return loop.NextBeat(watchInterval), nil
}

package schedule

import (
	"fmt"
	"time"
)

// changeWarning describes the firings lost to the clock change that starts p.
// It is empty when none is lost.
func (c *cron) changeWarning(p period) string {
	var loss string
	switch {
	case p.reached < p.wallStart():
		loss = c.gapLoss(p.reached, p.wallStart())
	case p.reached > p.wallStart():
		loss = c.repeatLoss(p.wallStart(), p.reached)
	}
	if loss == "" {
		return ""
	}
	return fmt.Sprintf("On %s the clocks in %s %s.", utc(min(p.reached, p.wallStart())).Format(time.DateOnly), c.loc, loss)
}

// gapLoss looks at the wall times [from, to), which never happen.
func (c *cron) gapLoss(from, to int64) string {
	skipped := c.pattern.count(from, to)
	if skipped == 0 {
		return ""
	}
	jump := fmt.Sprintf("go forward from %s to %s", clockText(from), clockText(to))
	if to-from >= day {
		jump = "skip the whole day"
	}
	if c.afterGap {
		merged := c.pattern.count(from, to+1)
		if merged == 1 {
			return ""
		}
		return fmt.Sprintf("%s, so %d firings become one at %s", jump, merged, clockText(to))
	}
	if c.allDay() && to-from < day && c.pattern.count(to, to+(to-from)) >= skipped {
		// The times after the gap take the skipped ones' places, so the rhythm holds.
		return ""
	}
	if skipped > 1 {
		return fmt.Sprintf("%s, so %d firings are skipped", jump, skipped)
	}
	wall, _ := c.pattern.first(from, to)
	return fmt.Sprintf("%s, so the firing at %s is skipped", jump, clockText(wall))
}

// repeatLoss looks at the wall times [from, to), which happen twice. Firing
// only once is what a fixed time asks for, but it leaves a hole in a schedule
// that runs around the clock.
func (c *cron) repeatLoss(from, to int64) string {
	if c.bothPasses || !c.allDay() || c.pattern.count(from, to) == 0 {
		return ""
	}
	return fmt.Sprintf("go back from %s to %s, and firings in the repeated time are skipped; "+
		"to keep them, use the vixie dialect with * as the hour", clockText(to), clockText(from))
}

func (c *cron) allDay() bool { return c.pattern.hours == hourField.all() }

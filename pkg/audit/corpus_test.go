package audit_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
	"github.com/belfry-scheduler/belfry/pkg/audit/logfile"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// A corpus is a made-up fleet's files, with the faults that were put in them.
type corpus struct {
	rng         *rand.Rand
	from, to    time.Time
	tasks, runs []byte
	rows        []corpusRow
	faults      []string
}

type corpusRow struct {
	task    string
	start   time.Time
	seconds int
}

// newCorpus adds tasks until the log has so many records. Its rows are in order of time, as a log's are.
func newCorpus(t testing.TB, seed uint64, from time.Time, days, records int) *corpus {
	t.Helper()
	c := &corpus{rng: rand.New(rand.NewPCG(seed, 0)), from: from, to: from.AddDate(0, 0, days), tasks: []byte("task_id,cron,timezone,dialect\n")}
	for n := 0; len(c.rows) < records; n++ {
		c.addTask(t, fmt.Sprintf("job-%04d", n), records-len(c.rows))
	}
	slices.SortStableFunc(c.rows, func(a, b corpusRow) int { return a.start.Compare(b.start) })
	c.runs = []byte("task_id,started_at,duration_seconds\n")
	for _, row := range c.rows {
		c.runs = fmt.Appendf(c.runs, "%s,%s,%d\n", row.task, row.start.Format(time.RFC3339), row.seconds)
	}
	c.rows = nil
	slices.Sort(c.faults)
	return c
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func (c *corpus) addTask(t testing.TB, id string, room int) {
	minute, hour := c.rng.IntN(60), c.rng.IntN(24)
	// Only a schedule that no shift maps onto itself can show which shift it has.
	periodic := c.rng.IntN(4) == 0 && room > 1000
	expression := fmt.Sprintf(pick(c.rng, "%d %d * * *", "%d %d * * 1-5", "%d %d * * 0,3,6", "%d %d 1-20,L * *", "%d %d */2 * *"), minute, hour)
	if periodic {
		expression = pick(c.rng, "*/15 * * * *", "*/20 8-18 * * 1-5", "@every 45m", fmt.Sprint(minute, " * * * *"), fmt.Sprint(minute, " */4 * * *"))
	}
	spec := schedule.Spec{
		Expression: expression, Dialect: pick(c.rng, schedule.Standard, schedule.Vixie),
		Timezone: pick(c.rng, "UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "America/Santiago"),
	}
	parsed, err := schedule.Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	c.tasks = fmt.Appendf(c.tasks, "%s,%q,%s,%s\n", id, expression, spec.Timezone, spec.Dialect)
	var slots []time.Time
	for slot := range parsed.After(c.from.Add(-time.Second)) {
		if slots = append(slots, slot); !slot.Before(c.to) {
			break
		}
	}
	logged := func(t time.Time) time.Time { return t }
	if !periodic && len(slots) > 12 && c.rng.IntN(10) == 0 {
		logged = c.shift(id, parsed.Location())
	}
	c.addRuns(id, slots, logged)
}

func (c *corpus) shift(id string, zone *time.Location) func(time.Time) time.Time {
	c.faults = append(c.faults, "shift "+id)
	offset := pick(c.rng, 8*time.Hour, -5*time.Hour, 345*time.Minute, 8333*time.Second, -4111*time.Second)
	wall := zone != time.UTC && c.rng.IntN(2) == 0
	return func(t time.Time) time.Time {
		if _, seconds := t.In(zone).Zone(); wall {
			return t.Add(time.Duration(seconds) * time.Second)
		}
		return t.Add(offset)
	}
}

// addRuns takes the window's slots and the one after. Faults stand apart, so that each has one reading.
func (c *corpus) addRuns(id string, slots []time.Time, logged func(time.Time) time.Time) {
	between := func(low, high time.Duration) time.Duration {
		return (low + time.Duration(c.rng.Int64N(int64(high-low)))).Truncate(time.Second)
	}
	record := func(start time.Time, length time.Duration) {
		c.rows = append(c.rows, corpusRow{id, logged(start), int(length.Seconds())})
	}
	fault := func(kind audit.Kind, at time.Time) {
		c.faults = append(c.faults, fmt.Sprint(kind, " ", id, " ", at.Unix()))
	}
	for i, slot := range slots[:len(slots)-1] {
		gap := slots[i+1].Sub(slot)
		start, length := slot.Add(between(0, 40*time.Second)), between(time.Second, time.Minute)
		steady := logged(slots[i+1]).Sub(logged(slot)) == gap && logged(slot).Sub(logged(slot.Add(-2*time.Hour))) == 2*time.Hour
		if i%4 == 1 && i+2 < len(slots) && steady && gap >= 15*time.Minute {
			switch c.rng.IntN(100) {
			case 0:
				fault(audit.Missed, slot)
				continue
			case 1:
				fault(audit.Duplicate, slot)
				record(start.Add(between(0, 30*time.Second)), length)
			case 2:
				fault(audit.Drift, slot)
				start = slot.Add(between(4*time.Minute, min(55*time.Minute, gap*2/5)))
			case 3:
				fault(audit.Ghost, logged(slot.Add(gap/2)))
				record(slot.Add(gap/2), gap)
			case 4:
				fault(audit.Overlap, slots[i+1])
				length = gap + 2*time.Minute
			}
		}
		record(start, length)
	}
}

func (c *corpus) audit(t testing.TB, opts audit.Options) *audit.Report {
	t.Helper()
	file := func(content []byte) []logfile.File {
		return []logfile.File{{Name: "corpus", Reader: bytes.NewReader(content)}}
	}
	input, err := logfile.Read(t.Context(), file(c.tasks), file(c.runs), logfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return run(t, input.Log, opts, input.Tasks...)
}

func (c *corpus) check(t testing.TB, report *audit.Report) {
	t.Helper()
	surplus := map[string]int{}
	for _, f := range report.Findings {
		switch f.Kind {
		case audit.Shift:
			surplus["shift "+f.TaskID]++
		case audit.Ghost:
			surplus[fmt.Sprint(f.Kind, " ", f.TaskID, " ", f.StartedAt.Unix())]++
		default:
			surplus[fmt.Sprint(f.Kind, " ", f.TaskID, " ", f.ScheduledFor.Unix())]++
		}
	}
	for _, fault := range c.faults {
		surplus[fault]--
	}
	for fault, n := range surplus {
		if n != 0 {
			t.Errorf("%s: found %+d times more than it was put in", fault, n)
		}
	}
	if len(report.Problems) > 0 {
		t.Errorf("problems: %v", report.Problems)
	}
}

func TestInjectedFaultsAreFoundExactly(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			// Each window holds the clock changes of several zones.
			c := newCorpus(t, seed, at([]string{"03-01T00:00", "10-01T00:00"}[seed%2]), 42, 12_000)
			if len(c.faults) == 0 {
				t.Fatal("the corpus has no faults")
			}
			c.check(t, c.audit(t, audit.Options{From: c.from, To: c.to}))
			c.check(t, c.audit(t, audit.Options{}))
		})
	}
}

//go:build linux

package e2e

import (
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
	"github.com/belfry-scheduler/belfry/services/systest"
)

// checkRuns holds every row against the promises, and against what the witness saw.
func (c *chaos) checkRuns() {
	t, seen, tally := c.t, c.witness.read(c.t), map[string]int{}
	rows := make([][]*pb.Run, len(c.tasks))
	c.eachTask(func(nth int, task *pb.Task) { rows[nth] = systest.Runs(t, c.Client, task.Id, nil) })
	for nth, task := range c.tasks {
		runs := rows[nth]
		if len(task.After) == 0 && task.Name != pausedOften {
			c.checkSlots(task, runs)
		}
		for _, run := range runs {
			tally[strings.TrimSpace(run.Status+" "+run.GetSkipReason()+run.GetErrorClass())] += int(run.SlotCount)
			slot := run.ScheduledFor.AsTime().Format(time.RFC3339)
			s := seen[task.Id][slot]
			delete(seen[task.Id], slot)
			switch {
			case s.starts > 1:
				t.Errorf("started %d times: %v", s.starts, run)
			case run.Status == vocab.Succeeded && c.witness.watches(task) && s.ends != 1:
				t.Errorf("green, but did not run to its end: %v", run)
			case run.StartedAt == nil && s.starts > 0:
				t.Errorf("started, but its row says not: %v", run)
			case s.overlaps > overlapsAllowed(run) && len(task.After) == 0:
				t.Errorf("outlived its row or overlapped a later run, with %d signs of life: %v", s.overlaps, run)
			case run.Status == vocab.Failed && !c.mayFail(run, s):
				t.Errorf("failed with no cause, having ended %d times: %v", s.ends, run)
			}
		}
		if len(seen[task.Id]) > 0 {
			t.Errorf("%s: slots ran that have no row: %v", task.Name, seen[task.Id])
		}
	}
	t.Logf("slots after %d faults and %d lags: %v", len(c.incidents), len(c.lags), tally)
	if tally[vocab.Succeeded] < len(c.tasks) || *faultCount > len(c.faults())+len(c.slowFaults()) && tally["SKIPPED missed"] == 0 {
		t.Error("too little succeeded, or the outage went unnoticed")
	}
}

// checkSlots wants each slot in one row. A monitor may have more: for a ping that came late, or on no slot.
func (c *chaos) checkSlots(task *pb.Task, runs []*pb.Run) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *pb.Run) bool { return task.Monitor != nil && (run.ScheduledFor == nil || run.Attempt > 1) })
	slices.SortFunc(runs, func(a, b *pb.Run) int { return a.ScheduledFor.AsTime().Compare(b.ScheduledFor.AsTime()) })
	next := task.NextRunAt.AsTime()
	period := task.NextRuns[1].AsTime().Sub(next)
	for _, run := range runs {
		at := run.ScheduledFor.AsTime()
		if !at.Equal(next) {
			c.t.Errorf("%s: want a row for %s, got %v", task.Name, next, run)
		}
		next = at.Add(time.Duration(run.SlotCount) * period)
	}
}

// overlapsAllowed is none, unless the run lost its lease. Then a busy machine may let one sign of life out before the kill lands.
func overlapsAllowed(run *pb.Run) int {
	if run.GetErrorClass() == vocab.ClassStuck {
		return 1
	}
	return 0
}

// mayFail reports whether a run failed by its own work, or in one of the ways that Belfry does not promise to prevent.
func (c *chaos) mayFail(run *pb.Run, s sighting) bool {
	from, to := run.StartedAt.AsTime(), run.FinishedAt.AsTime()
	switch run.GetErrorClass() {
	case vocab.ClassExitCode, vocab.ClassBlocked, vocab.ClassNoPing:
		return s.ends == 0
	case vocab.ClassHandler:
		// The work of the burst's handlers is to read the database.
		return c.harmed(theDatabase, from.Add(-lease), to) || c.lagged(from, to)
	case vocab.ClassStuck:
		// NATS needs a while to elect its leaders after it is back, and a lease may be partly spent when a run begins.
		lostBoth := c.harmed(theDatabase, from.Add(-lease), to) && c.harmed(theBus, from.Add(-2*lease), to) || c.lagged(from, to)
		return run.StartedAt != nil && (c.harmed(run.GetNodeId(), from.Add(-time.Second), to) || lostBoth)
	}
	return s.ends == 0 && c.harmed(theWorkspaces, from, to)
}

// keepToldSlots copies what the notifier takes for a report, if it rings the bell in the same transaction.
const keepToldSlots = `
	CREATE TABLE told_slots AS SELECT task_id, reason, slots FROM unreported_slots LIMIT 0;
	CREATE FUNCTION keep_told() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO told_slots SELECT OLD.task_id, OLD.reason, OLD.slots
		WHERE EXISTS (SELECT FROM notifications WHERE type = 'scheduled_task_not_run' AND xmin = pg_current_xact_id()::xid);
		RETURN NULL;
	END $$;
	CREATE CONSTRAINT TRIGGER keep_told AFTER DELETE ON unreported_slots INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION keep_told()`

func (c *chaos) checkBell() {
	// Only the first failure of a chain rings.
	c.wantNone("want one bell entry for each failure, and no other, but not so for", `
		SELECT coalesce(r.root_run_id, r.id) FROM runs r LEFT JOIN notifications n ON n.run_id = r.id AND n.type = $1
		WHERE r.scheduled_for IS NOT NULL GROUP BY 1 HAVING count(n.id) <> bool_or(r.status = 'FAILED')::integer`, vocab.NotifyFailed)
	// Slots from before the upgrade ended may have been told before the copying began. A step's are told as its root's.
	// Nobody is told of a slot that had only just come when its task was paused.
	c.wantNone("these tasks missed more slots than were told, or fewer", `
		SELECT (task_id, missed.since, missed.ever, told.slots) FROM (
			SELECT task_id, sum(slot_count) AS ever, coalesce(sum(slot_count) FILTER (WHERE finished_at > $1 AND NOT overtaken), 0) AS since
			FROM runs r, LATERAL (SELECT r.finished_at < r.scheduled_for + interval '5 seconds' AND EXISTS (
				SELECT FROM changes c WHERE c.task_id = r.task_id AND c.xmin = r.xmin) AS overtaken) o
			WHERE skip_reason = 'missed' AND trigger_source = 'SCHEDULED' GROUP BY task_id
		) missed FULL JOIN (
			SELECT task_id, sum(slots) AS slots FROM told_slots WHERE reason IN ('missed', $2) GROUP BY task_id
		) told USING (task_id)
		WHERE coalesce(told.slots, 0) NOT BETWEEN coalesce(missed.since, 0) AND coalesce(missed.ever, 0)`, c.upgraded, policy.ReasonUnwatched)
}

// checkAudit wants Belfry's own audit to find the slots that have rows as missed, and nothing else.
func (c *chaos) checkAudit() {
	missed := servertest.Query[int](c.t, c.database, `SELECT coalesce(sum(slot_count), 0) FROM runs r
		WHERE (skip_reason = 'missed' OR error_class = 'no_ping') AND trigger_source = 'SCHEDULED'
		  AND NOT EXISTS (SELECT FROM runs late WHERE (late.task_id, late.scheduled_for, late.attempt) = (r.task_id, r.scheduled_for, 2))`)
	report := must(c.Audit.AuditHistory(c.t.Context(), &pb.AuditHistoryRequest{ExcludeBuiltIn: true, OnTimeSeconds: 600}))
	others := slices.DeleteFunc(report.Findings, func(f *pb.AuditFinding) bool { return f.Kind == "missed" })
	if report.Summary.Slots == 0 || int(report.Summary.Missed) != missed || len(others) > 0 {
		c.t.Errorf("the rows have %d missed slots, and Belfry's own audit disagrees: %v %v", missed, report.Summary, others)
	}
}

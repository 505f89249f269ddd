package notifier

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/notify"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

const (
	reportPoll = 2 * time.Second
	// tasksNamed is how many lines a report has. It counts the rest.
	tasksNamed = 20
)

// reportNotRun tells owners of the slots that did not run. It needs no NATS, whose absence may be the cause.
func (w *deliveryWorker) reportNotRun(ctx context.Context) (time.Duration, error) {
	owners, err := w.store.Notify.OwnersToReport(ctx, batch)
	for _, owner := range owners {
		err = errors.Join(err, w.store.Notify.ReportNotRun(ctx, owner, describeNotRun))
		w.due.Wake()
	}
	if len(owners) == batch {
		return 0, err
	}
	return loop.NextBeat(reportPoll), err
}

func describeNotRun(parts []notify.NotRun) (title, detail string) {
	tasks, allLate := map[uuid.UUID]bool{}, true
	var lines []string
	for i, part := range parts {
		tasks[part.TaskID], allLate = true, allLate && part.Reason == policy.ReasonLate
		if i < tasksNamed {
			lines = append(lines, "“"+part.TaskName+"”: "+explainNotRun(part))
		}
	}
	if len(parts) > tasksNamed {
		lines = append(lines, fmt.Sprintf("And %d more: `belfry audit history` lists the slots.", len(parts)-tasksNamed))
	}
	switch detail = strings.Join(lines, "\n"); {
	case len(tasks) == 1 && allLate:
		return "Scheduled task “" + parts[0].TaskName + "” is late", detail
	case len(tasks) == 1:
		return "Scheduled task “" + parts[0].TaskName + "” did not run on schedule", detail
	case allLate:
		return fmt.Sprintf("%d scheduled tasks are late", len(tasks)), detail
	}
	return fmt.Sprintf("%d scheduled tasks did not run on schedule", len(tasks)), detail
}

func explainNotRun(part notify.NotRun) string {
	first := part.First.UTC()
	if zone, err := schedule.LoadZone(part.Timezone); err == nil {
		first = first.In(zone)
	}
	at := first.Format("2 January 15:04:05 MST")
	slots, runs := fmt.Sprintf("%d slots from %s on were", part.Slots, at), fmt.Sprintf("%d runs have", part.Slots)
	if part.Slots == 1 {
		slots, runs = "the slot of "+at+" was", "a run has"
	}
	switch part.Reason {
	case policy.ReasonLate:
		return runs + " been waiting since " + at + " for an executor to have a free slot, and will start when one has."
	case vocab.SkipMissed:
		return slots + " missed, because Belfry was down or could not keep up."
	case policy.ReasonUnwatched:
		return slots + " not watched, because Belfry was down when the ping could have come. The job may have run."
	case vocab.SkipOwnerDisabled:
		return slots + " skipped, because Belfry is switched off for the task's owner."
	}
	return slots + " skipped, because an earlier run had not finished."
}

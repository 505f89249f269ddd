package notify

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const (
	// reportQuiet is how long nothing new must have come for an outage to count as over.
	reportQuiet = 2 * time.Second
	// longestReportWait is how long a report waits for that.
	longestReportWait = time.Minute
	// reportsPerHour bounds an owner's reports. What comes meanwhile goes into the next one.
	reportsPerHour = 6
)

// NotRun is one task's part of a report.
type NotRun struct {
	policy.NotRun
	TaskID             uuid.UUID
	TaskName, Timezone string
}

// OwnersToReport returns up to batch owners who are due a report of what did not run.
func (s *Store) OwnersToReport(ctx context.Context, batch int32) ([]uuid.UUID, error) {
	return s.db.Queries.OwnersToReport(ctx, dbgen.OwnersToReportParams{Quiet: reportQuiet, LongestWait: longestReportWait, PerHour: reportsPerHour, Batch: batch})
}

// ReportNotRun tells an owner of all that has gathered: in one entry under the
// bell, and in one message for each channel, about the tasks that report to it.
func (s *Store) ReportNotRun(ctx context.Context, owner uuid.UUID, describe func([]NotRun) (title, detail string)) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		rows, err := q.TakeUnreportedSlots(ctx, owner)
		if err != nil || len(rows) == 0 {
			return err
		}
		owned, err := lockChannels(ctx, q, owner)
		if err != nil {
			return err
		}
		now, err := q.Now(ctx)
		if err != nil {
			return err
		}
		var all []NotRun
		byChannel := map[uuid.UUID][]NotRun{}
		for _, row := range rows {
			part := NotRun{policy.NotRun{Reason: row.Reason, Slots: row.Slots, First: row.FirstSlot}, row.TaskID, row.TaskName, row.Timezone}
			all = append(all, part)
			if channels, topics := audience(row.Notify, owned); slices.Contains(topics, vocab.TopicFailure) {
				for _, channel := range channels {
					byChannel[channel] = append(byChannel[channel], part)
				}
			}
		}
		for channel, parts := range byChannel {
			message := dbgen.InsertDeliveryParams{ChannelID: channel, Type: vocab.NotifyNotRun, TaskID: &parts[0].TaskID, TaskName: parts[0].TaskName, CreatedAt: now}
			message.Title, message.Detail = describe(parts)
			if err := queueDelivery(ctx, q, message); err != nil {
				return err
			}
		}
		entry := dbgen.InsertNotificationParams{Type: vocab.NotifyNotRun, TaskID: all[0].TaskID, Data: []byte("{}"), CreatedAt: now, OwnerID: owner}
		entry.Title, entry.Description = describe(all)
		return q.InsertNotification(ctx, entry)
	})
}

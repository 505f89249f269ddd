package notify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	maxPendingDeliveries = 1000
	keepDeliveries       = 30 * 24 * time.Hour
)

// A Delivery is a message on its way to a channel.
type Delivery struct {
	ID                   uuid.UUID
	Channel              Channel
	Topic, Title, Detail string
	// TaskID and RunID are nil where the message is about none.
	TaskID, RunID *uuid.UUID
	TaskName      string
	// TeamID is set if the channel is a team's.
	TeamID    string
	CreatedAt time.Time
	// ByAgent is whether the run was an agent's.
	ByAgent bool
	// Trace is the run's, if tracing is on.
	Trace string
	// Attempt counts from 1.
	Attempt int32
	// Age is how long ago the message was written.
	Age time.Duration
	// Outdated is set on a failure if the task has since recovered, and on a recovery if it has since failed.
	Outdated bool
}

// topicOf returns what a task must have asked for to have an event sent to its channels.
func topicOf(eventType string) string {
	switch eventType {
	case vocab.NotifyApproval:
		return vocab.TopicApproval
	case events.Recovered:
		return vocab.TopicRecovery
	case events.Result:
		return vocab.TopicResult
	}
	return vocab.TopicFailure
}

// lockChannels returns the channels that hear of an owner's tasks.
func lockChannels(ctx context.Context, q *dbgen.Queries, owner uuid.UUID) ([]policy.Channel, error) {
	rows, err := q.LockChannels(ctx, owner == core.SystemUser, owner)
	return postgres.Map(rows, func(r dbgen.LockChannelsRow) policy.Channel { return policy.Channel(r) }), err
}

// audience reads a task's stored rule. One that cannot be read must not hold up the bell, and leaves the defaults.
func audience(rule []byte, owned []policy.Channel) (channels []uuid.UUID, topics []string) {
	notify := &pb.Notify{}
	_ = postgres.DecodeJSON.Unmarshal(rule, notify)
	return policy.Audience(notify, owned)
}

// addDeliveries queues an event for each channel of its task that should hear of it.
func addDeliveries(ctx context.Context, q *dbgen.Queries, e dbgen.ConsumeEventsRow, title string) error {
	if e.DryRun {
		return nil
	}
	owned, err := lockChannels(ctx, q, e.OwnerID)
	if err != nil {
		return err
	}
	channels, topics := audience(e.Notify, owned)
	topic := topicOf(e.Type)
	for _, channel := range channels {
		send := slices.Contains(topics, topic)
		if e.Type == vocab.NotifyFailed || e.Type == events.Recovered {
			worth, err := worthSending(ctx, q, e, channel)
			if err != nil {
				return err
			}
			// No reminder would follow the failure that pauses a task.
			send = send && (worth || e.Paused)
		}
		if !send {
			continue
		}
		err := queueDelivery(ctx, q, dbgen.InsertDeliveryParams{
			ChannelID: channel, Type: e.Type, Title: title, Detail: e.Detail, TaskID: &e.TaskID, TaskName: e.TaskName, RunID: e.RunID, CreatedAt: e.CreatedAt,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// worthSending reports whether a channel should hear of a failure or a recovery. Even if it should not, the alerts of the
// opposite kind are marked as outdated, so that the task's next change of state does not count as a repeat.
func worthSending(ctx context.Context, q *dbgen.Queries, e dbgen.ConsumeEventsRow, channel uuid.UUID) (bool, error) {
	if err := q.OutdateAlerts(ctx, e.TaskID, topicOf(e.Type), channel); err != nil {
		return false, err
	}
	sent, err := q.RecentAlerts(ctx, e.TaskID, channel)
	return policy.WorthSending(topicOf(e.Type), postgres.Map(sent, func(n dbgen.RecentAlertsRow) policy.Alert { return policy.Alert(n) }), e.CreatedAt), err
}

// queueDelivery completes a message and makes it due, or fails it if too many wait for its channel.
func queueDelivery(ctx context.Context, q *dbgen.Queries, row dbgen.InsertDeliveryParams) error {
	row.ID, row.Topic, row.Status, row.NextAttemptAt = postgres.NewID(), topicOf(row.Type), vocab.Pending, &row.CreatedAt
	if pending, err := q.CountPendingDeliveries(ctx, row.ChannelID); err != nil {
		return err
	} else if pending >= maxPendingDeliveries {
		row.Status, row.NextAttemptAt, row.LastError = vocab.Failed, nil, new(fmt.Sprintf("%d messages were already waiting for the channel", pending))
	}
	saved, err := q.InsertDelivery(ctx, row)
	if err != nil {
		return err
	}
	return followDelivery(ctx, q, saved)
}

// followDelivery does what a delivery's new status calls for.
func followDelivery(ctx context.Context, q *dbgen.Queries, d dbgen.Delivery) error {
	switch d.Status {
	case vocab.Pending:
		return q.HastenEarlierAlerts(ctx, d.ID)
	case vocab.Failed:
		return q.RingDeliveryFailed(ctx, fmt.Sprintf("The message was: %s\nIt failed because %s", d.Title, postgres.Value(d.LastError)), d.ID, policy.ReminderAfter)
	}
	return nil
}

// TakeDeliveries leases up to batch deliveries that are due. It passes over the busy channels, and lets no owner
// have more than share channels busy. A delivery that is not settled within the lease is taken again.
func (s *Store) TakeDeliveries(ctx context.Context, lease time.Duration, busy []Channel, share, batch int32) ([]Delivery, error) {
	p := dbgen.TakeDeliveriesParams{Lease: lease, Share: share, Batch: batch, BusyChannels: []uuid.UUID{}, BusyOwners: []uuid.UUID{}}
	for _, channel := range busy {
		p.BusyChannels, p.BusyOwners = append(p.BusyChannels, channel.ID), append(p.BusyOwners, channel.OwnerID)
	}
	rows, err := s.db.Queries.TakeDeliveries(ctx, p)
	return postgres.Map(rows, func(r dbgen.TakeDeliveriesRow) Delivery {
		d := r.Delivery
		var team string
		if r.OfTeam {
			team = r.Channel.OwnerID.String()
		}
		return Delivery{
			ID: d.ID, Channel: channelOf(r.Channel), Topic: d.Topic, Title: d.Title, Detail: d.Detail,
			TaskID: d.TaskID, RunID: d.RunID, TaskName: d.TaskName, CreatedAt: d.CreatedAt, ByAgent: r.ByAgent, Trace: r.Trace, Attempt: d.Attempts,
			TeamID: team, Age: r.Now.Sub(d.CreatedAt), Outdated: d.Outdated && (d.Type == vocab.NotifyFailed || d.Type == events.Recovered),
		}
	}), err
}

func settlement(failure error, again bool) (status string, lastError *string) {
	if failure == nil {
		return vocab.Delivered, nil
	}
	if status = vocab.Failed; again {
		status = vocab.Pending
	}
	return status, new(text.Clip(text.Clean(failure.Error()), core.MaxDetailBytes))
}

// SettleDelivery records how an attempt went. After a failure, a wait above zero asks for another.
func (s *Store) SettleDelivery(ctx context.Context, d Delivery, failure error, wait time.Duration) error {
	p := dbgen.SettleDeliveryParams{ID: d.ID, Attempts: d.Attempt, Wait: wait}
	p.Status, p.LastError = settlement(failure, wait > 0)
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		settled, err := q.SettleDelivery(ctx, p)
		if err != nil || len(settled) == 0 {
			return err
		}
		return followDelivery(ctx, q, settled[0])
	})
}

// QuietChannel holds back all of a channel's deliveries for a while.
func (s *Store) QuietChannel(ctx context.Context, channel uuid.UUID, wait time.Duration) error {
	return s.db.Queries.QuietChannel(ctx, wait, channel)
}

// RecordTest records a message that was tried once, outside the queue.
func (s *Store) RecordTest(ctx context.Context, d Delivery, failure error) (*pb.Delivery, error) {
	p := dbgen.InsertDeliveryParams{ID: d.ID, ChannelID: d.Channel.ID, Topic: d.Topic, Type: d.Topic, Title: d.Title, Detail: d.Detail, Attempts: 1, CreatedAt: d.CreatedAt}
	p.Status, p.LastError = settlement(failure, false)
	row, err := s.db.Queries.InsertDelivery(ctx, p)
	return deliveryMessage(row), err
}

// ListDeliveries returns a page of a channel's deliveries.
func (s *Store) ListDeliveries(ctx context.Context, channel Channel, page postgres.PageRequest) ([]*pb.Delivery, *string, error) {
	rows, err := s.db.Queries.ListDeliveries(ctx, dbgen.ListDeliveriesParams{ChannelID: channel.ID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(d dbgen.Delivery) (time.Time, uuid.UUID) { return d.CreatedAt, d.ID })
	return postgres.Map(rows, deliveryMessage), next, err
}

// AddFailedDeliveries shows on each run the messages about it that could not be sent.
func (s *Store) AddFailedDeliveries(ctx context.Context, runs ...*pb.Run) error {
	rows, err := s.db.Queries.FailedDeliveries(ctx, postgres.Map(runs, func(run *pb.Run) uuid.UUID { return uuid.MustParse(run.Id) }))
	for _, row := range rows {
		delivery := deliveryMessage(row.Delivery)
		delivery.ChannelName = &row.ChannelName
		run := runs[slices.IndexFunc(runs, func(run *pb.Run) bool { return run.Id == delivery.GetRunId() })]
		run.FailedDeliveries = append(run.FailedDeliveries, delivery)
	}
	return err
}

// PruneDeliveries deletes old ones.
func (s *Store) PruneDeliveries(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) {
		return s.db.Queries.DeleteOldDeliveries(ctx, keepDeliveries, postgres.DeleteBatch)
	})
}

func deliveryMessage(d dbgen.Delivery) *pb.Delivery {
	return &pb.Delivery{
		Id: d.ID.String(), ChannelId: d.ChannelID.String(), Topic: d.Topic, Title: d.Title, Status: d.Status, Attempts: d.Attempts,
		LastError: d.LastError, TaskId: postgres.IDText(d.TaskID), RunId: postgres.IDText(d.RunID), CreatedAt: timestamppb.New(d.CreatedAt), NextAttemptAt: postgres.Timestamp(d.NextAttemptAt),
	}
}

package notify

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

const keepNotifications = 90 * 24 * time.Hour

// ConsumeEvents turns events into notifications and deliveries. An event is deleted in the
// transaction that writes its notification, so it rings once however often it is delivered.
// For a turn of a conversation, title is given an empty task name. The result says whether any event was a heartbeat.
func (s *Store) ConsumeEvents(ctx context.Context, ids []uuid.UUID, title func(eventType, taskName string) string) (heartbeat bool, err error) {
	err = s.db.Tx(ctx, func(q *dbgen.Queries) error {
		consumed, err := q.ConsumeEvents(ctx, ids)
		if err != nil {
			return err
		}
		for _, e := range consumed {
			if e.Type == events.Heartbeat {
				heartbeat = true
				continue
			}
			_, span := telemetry.Span(telemetry.Under(ctx, e.Trace), "notify", "belfry.event", e.Type)
			defer span.End()
			if err := addDeliveries(ctx, q, e, title(e.Type, e.TaskName)); err != nil {
				return err
			}
			if e.Type == events.Recovered || e.Type == events.Result {
				continue
			}
			err := q.InsertNotification(ctx, dbgen.InsertNotificationParams{
				Type: e.Type, Title: title(e.Type, e.TaskName), Description: e.Detail, TaskID: e.TaskID, RunID: e.RunID,
				Data: e.Data, CreatedAt: e.CreatedAt, OwnerID: e.OwnerID,
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return heartbeat && err == nil, err
}

// ListNotifications returns a page of the caller's notifications, of one group unless that is empty.
func (s *Store) ListNotifications(ctx context.Context, who core.Caller, group string, page postgres.PageRequest) ([]*pb.Notification, *string, error) {
	rows, err := s.db.Queries.ListNotifications(ctx, dbgen.ListNotificationsParams{UserID: who.ID, GroupKey: group, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(n dbgen.BellEntry) (time.Time, uuid.UUID) { return n.CreatedAt, n.ID })
	return postgres.Map(rows, notificationMessage), next, err
}

// ListNotificationGroups is ListNotifications with only the newest entry of each group.
func (s *Store) ListNotificationGroups(ctx context.Context, who core.Caller, group string, page postgres.PageRequest) ([]*pb.Notification, *string, error) {
	rows, err := s.db.Queries.ListNotificationGroups(ctx, dbgen.ListNotificationGroupsParams{UserID: who.ID, GroupKey: group, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.Cut(page, rows, func(g dbgen.ListNotificationGroupsRow) (time.Time, uuid.UUID) {
		return g.BellEntry.CreatedAt, g.BellEntry.ID
	})
	newest := postgres.Map(rows, func(g dbgen.ListNotificationGroupsRow) *pb.Notification {
		entry := notificationMessage(g.BellEntry)
		entry.GroupCount, entry.GroupUndismissedCount = g.Entries, g.Undismissed
		return entry
	})
	return newest, next, err
}

// CountUndismissed returns how many of the caller's notifications are still to be seen.
func (s *Store) CountUndismissed(ctx context.Context, who core.Caller) (int32, error) {
	return s.db.Queries.CountUndismissed(ctx, who.ID)
}

// DismissNotification marks one of the caller's notifications as seen.
func (s *Store) DismissNotification(ctx context.Context, who core.Caller, id uuid.UUID) error {
	rows, err := s.db.Queries.DismissNotification(ctx, id, who.ID)
	return postgres.Affected("notification", rows, err)
}

// DismissAllNotifications marks the caller's notifications as seen: those of one group, or all if that is empty.
func (s *Store) DismissAllNotifications(ctx context.Context, who core.Caller, group string) error {
	return s.db.Queries.DismissAllNotifications(ctx, who.ID, group)
}

func notificationMessage(n dbgen.BellEntry) *pb.Notification {
	data := map[string]string{}
	var more map[string]string
	_ = json.Unmarshal(n.Data, &more) // It was written from such a map.
	maps.Copy(data, more)
	if task := core.VisibleTask(n.TaskID, n.OwnerID); task != nil {
		data["task_id"] = *task
	}
	if n.TeamName != "" {
		data["team_id"], data["team_name"] = n.OwnerID.String(), n.TeamName
	}
	if n.RunID != nil {
		data["run_id"] = n.RunID.String()
	}
	return &pb.Notification{
		Id: n.ID.String(), NotifType: n.Type, Title: n.Title, Description: n.Description,
		Dismissed: n.Dismissed, AdditionalData: data, CreatedAt: timestamppb.New(n.CreatedAt), Group: n.GroupKey, Resolved: n.Resolved,
	}
}

// PruneNotifications deletes old entries under the bell.
func (s *Store) PruneNotifications(ctx context.Context) (int64, error) {
	return postgres.InBatches(func() (int64, error) {
		return s.db.Queries.DeleteOldNotifications(ctx, keepNotifications, postgres.DeleteBatch)
	})
}

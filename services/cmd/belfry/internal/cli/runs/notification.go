package runs

import (
	"context"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// NotificationCommands are those of `belfry notification`.
type NotificationCommands struct {
	console.Connection

	List    notificationList    `cmd:"" help:"List notifications, newest first."`
	Dismiss notificationDismiss `cmd:"" help:"Mark notifications as seen."`
}

type notificationList struct {
	console.Paging
	ByTask bool `help:"Show only the newest of each task's notifications, and how many it has."`
}

func (c *notificationList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Notification]{
		Header: []string{"ID", "WHEN", "STATE", "MESSAGE"},
		Row: func(n *pb.Notification) []string {
			state := "new"
			if n.Dismissed {
				state = "seen"
			}
			if n.GroupCount > 1 {
				state = fmt.Sprintf("%d new of %d", n.GroupUndismissedCount, n.GroupCount)
			}
			title := n.Title
			if team := n.AdditionalData["team_name"]; team != "" {
				title = "[" + team + "] " + title
			}
			return []string{n.Id, console.LocalTime(n.CreatedAt), state, console.Clip(console.WithReason(title, n.Description), console.SentenceWidth)}
		},
		Empty: "No notifications. A failed run would leave one; `belfry run list` shows all runs.",
	}
	items := (*pb.ListNotificationsResponse).GetNotifications
	return console.PrintList(ctx, r, c.Paging, t, r.Notifications.ListNotifications, &pb.ListNotificationsRequest{Grouped: c.ByTask}, items)
}

type notificationDismiss struct {
	ID  string `arg:"" optional:"" name:"notification" help:"The notification's ID."`
	All bool   `help:"Dismiss all of them."`
}

func (c *notificationDismiss) Run(ctx context.Context, r *console.Remote) error {
	if c.All == (c.ID != "") {
		return console.BadInput("give either a notification's ID or --all")
	}
	if c.All {
		answer, err := r.Notifications.DismissAllNotifications(ctx, &pb.DismissAllNotificationsRequest{})
		if err != nil {
			return err
		}
		return r.Confirm(answer, "Dismissed all notifications.")
	}
	answer, err := r.Notifications.DismissNotification(ctx, &pb.DismissNotificationRequest{Id: c.ID})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Dismissed the notification.")
}

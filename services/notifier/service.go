package notifier

import (
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type service struct{ store *stores.Stores }

func (s service) ListNotifications(ctx context.Context, req *pb.ListNotificationsRequest) (*pb.ListNotificationsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	list := s.store.Notify.ListNotifications
	if req.Grouped {
		list = s.store.Notify.ListNotificationGroups
	}
	entries, next, err := list(ctx, rpc.Caller(ctx), req.Group, page)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if subject, asks := strings.CutSuffix(entry.Title, needsApproval); asks && entry.Resolved {
			entry.Title = subject + " no longer needs your approval"
		}
	}
	count, err := s.store.Notify.CountUndismissed(ctx, rpc.Caller(ctx))
	return &pb.ListNotificationsResponse{Notifications: entries, UndismissedCount: count, NextCursor: next}, err
}

func (s service) DismissNotification(ctx context.Context, req *pb.DismissNotificationRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Notify.DismissNotification(ctx, rpc.Caller(ctx), rpc.ID(req.Id))
}

func (s service) DismissAllNotifications(ctx context.Context, req *pb.DismissAllNotificationsRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Notify.DismissAllNotifications(ctx, rpc.Caller(ctx), req.Group)
}

package notifier

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

type service struct {
	pb.UnimplementedNotificationServiceServer
	store *store.Store
}

func (s service) ListNotifications(ctx context.Context, req *pb.ListNotificationsRequest) (*pb.ListNotificationsResponse, error) {
	page, err := store.NewPage(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	return s.store.ListNotifications(ctx, rpc.Caller(ctx), page)
}

func (s service) DismissNotification(ctx context.Context, req *pb.DismissNotificationRequest) (*emptypb.Empty, error) {
	id, err := rpc.ID("notification", req.Id)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.store.DismissNotification(ctx, rpc.Caller(ctx), id)
}

func (s service) DismissAllNotifications(ctx context.Context, _ *pb.DismissAllNotificationsRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.DismissAllNotifications(ctx, rpc.Caller(ctx))
}

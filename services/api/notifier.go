package api

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

const notifierTimeout = 10 * time.Second

// notificationService passes calls on to the notifier, which checks the caller's token again.
type notificationService struct {
	pb.UnimplementedNotificationServiceServer
	notifier pb.NotificationServiceClient
}

func (s *notificationService) ListNotifications(ctx context.Context, req *pb.ListNotificationsRequest) (*pb.ListNotificationsResponse, error) {
	return forward(ctx, s.notifier.ListNotifications, req)
}

func (s *notificationService) DismissNotification(ctx context.Context, req *pb.DismissNotificationRequest) (*emptypb.Empty, error) {
	return forward(ctx, s.notifier.DismissNotification, req)
}

func (s *notificationService) DismissAllNotifications(ctx context.Context, req *pb.DismissAllNotificationsRequest) (*emptypb.Empty, error) {
	return forward(ctx, s.notifier.DismissAllNotifications, req)
}

// channelService passes calls on to the notifier, as notificationService does.
type channelService struct {
	pb.UnimplementedChannelServiceServer
	notifier pb.ChannelServiceClient
}

func (s *channelService) CreateChannel(ctx context.Context, req *pb.CreateChannelRequest) (*pb.Channel, error) {
	return forward(ctx, s.notifier.CreateChannel, req)
}

func (s *channelService) ListChannels(ctx context.Context, req *pb.ListChannelsRequest) (*pb.ListChannelsResponse, error) {
	return forward(ctx, s.notifier.ListChannels, req)
}

func (s *channelService) UpdateChannel(ctx context.Context, req *pb.UpdateChannelRequest) (*pb.Channel, error) {
	return forward(ctx, s.notifier.UpdateChannel, req)
}

func (s *channelService) DeleteChannel(ctx context.Context, req *pb.DeleteChannelRequest) (*emptypb.Empty, error) {
	return forward(ctx, s.notifier.DeleteChannel, req)
}

func (s *channelService) TestChannel(ctx context.Context, req *pb.TestChannelRequest) (*pb.Delivery, error) {
	return forward(ctx, s.notifier.TestChannel, req)
}

func (s *channelService) ListDeliveries(ctx context.Context, req *pb.ListDeliveriesRequest) (*pb.ListDeliveriesResponse, error) {
	return forward(ctx, s.notifier.ListDeliveries, req)
}

func forward[Request, Response any](ctx context.Context, call func(context.Context, Request, ...grpc.CallOption) (Response, error), req Request) (Response, error) {
	ctx, cancel := context.WithTimeout(rpc.Forward(ctx), notifierTimeout)
	defer cancel()
	resp, err := call(ctx, req)
	switch answer := status.Convert(err); answer.Code() {
	case codes.OK:
		return resp, nil
	case codes.Unavailable, codes.DeadlineExceeded:
		return resp, fault.Unavailable("the notifier is not answering: try again later")
	default:
		return resp, fault.FromStatus(answer)
	}
}

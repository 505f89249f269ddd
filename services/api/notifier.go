package api

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

const notifierTimeout = 10 * time.Second

// passOn serves each method of a service by calling the notifier, which checks the caller's token again. It does not serve streams.
func passOn(server grpc.ServiceRegistrar, service grpc.ServiceDesc, notifier *grpc.ClientConn) {
	service.Methods = slices.Clone(service.Methods)
	for i, generated := range service.Methods {
		// The generated handler still decodes the request, for the server's interceptor to check.
		service.Methods[i].Handler = func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
			return generated.Handler(nil, ctx, decode, func(ctx context.Context, request any, info *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
				return intercept(ctx, request, info, func(ctx context.Context, request any) (any, error) {
					return forward(ctx, notifier, info.FullMethod, request)
				})
			})
		}
	}
	server.RegisterService(&service, nil)
}

func forward(ctx context.Context, notifier *grpc.ClientConn, method string, request any) (any, error) {
	ctx, cancel := context.WithTimeout(rpc.Forward(ctx), notifierTimeout)
	defer cancel()
	// An Empty keeps the whole answer as unknown fields, and is sent on as the same bytes.
	answer := &emptypb.Empty{}
	switch outcome := status.Convert(notifier.Invoke(ctx, method, request, answer)); outcome.Code() {
	case codes.OK:
		return answer, nil
	case codes.Unavailable, codes.DeadlineExceeded:
		return nil, fault.Unavailable("the notifier is not answering: try again later")
	default:
		return nil, fault.FromStatus(outcome)
	}
}

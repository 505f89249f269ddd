package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const maxAnswerBytes = 64 << 20

// Dial returns a connection to another service, which need not be up yet.
func Dial(addr string) (*grpc.ClientConn, error) {
	return grpc.NewClient(addr,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		// A proxy in the environment is meant for models, not for calls between services.
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes)),
		// By default a peer that was down for a while is not tried again for two minutes.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 5 * time.Second,
		}),
	)
}

// Forward makes calls under ctx carry the token of the call that is being handled.
func Forward(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.MD{"authorization": metadata.ValueFromIncomingContext(ctx, "authorization")})
}

package rpc

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
)

const maxAnswerBytes = 64 << 20

// Dial returns a connection to another service, which need not be up yet. A nil secure is plain text.
func Dial(addr string, secure *tls.Config) (*grpc.ClientConn, error) {
	if secure != nil {
		return dial(addr, grpc.WithTransportCredentials(credentials.NewTLS(secure)))
	}
	return dial(addr)
}

// DialSelf returns a connection to the server that never leaves the process.
func (s *Server) DialSelf() (*grpc.ClientConn, error) {
	return dial("passthrough:///self", grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return s.inner.DialContext(ctx) }))
}

func dial(addr string, more ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient(addr, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		// A proxy in the environment is meant for models, not for calls between services.
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes)),
		// By default a peer that was down for a while is not tried again for two minutes.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 5 * time.Second,
		}),
	}, more...)...)
}

// Forward makes calls under ctx carry the token, the team and the trace of the call that is being handled.
func Forward(ctx context.Context) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.MD{
		"authorization": metadata.ValueFromIncomingContext(ctx, "authorization"), telemetry.Header: {telemetry.Parent(ctx)},
		vocab.TeamHeader: metadata.ValueFromIncomingContext(ctx, vocab.TeamHeader),
	})
}

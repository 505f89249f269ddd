package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// FollowSession yields a session's messages whose seq is past after, and each
// change of its status, until no turn is under way. An assistant's text comes in pieces.
//
// Once the server has answered, it outlasts an outage, and neither loses nor
// repeats a message; only ctx bounds it. When ctx ends, the error is ctx's.
func (c *Client) FollowSession(ctx context.Context, id string, after int32) iter.Seq2[*pb.SessionEvent, error] {
	return func(yield func(*pb.SessionEvent, error) bool) {
		f := follower{sessions: c.Sessions, id: id, after: after}
		for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
			switch err := f.stream(ctx, yield); {
			case err == nil || errors.Is(err, io.EOF):
				return
			case ctx.Err() != nil, status.Code(err) == codes.DeadlineExceeded:
				// The server can notice ctx's deadline a moment before ctx does.
			case !f.answered || status.Code(err) != codes.Unavailable:
				yield(nil, err)
				return
			}
			select {
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			case <-time.After(pause):
			}
		}
	}
}

// A follower remembers its place in a session from one connection to the next.
type follower struct {
	sessions pb.SessionServiceClient
	id       string
	after    int32
	told     *pb.Session
	answered bool
}

// stream reads one connection to its end. It returns nil only if yield wants no more.
func (f *follower) stream(ctx context.Context, yield func(*pb.SessionEvent, error) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := f.sessions.StreamSession(ctx, &pb.StreamSessionRequest{SessionId: f.id, After: f.after}, grpc.WaitForReady(f.answered))
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		if err != nil {
			return err
		}
		f.answered = true
		switch {
		case event.Message != nil:
			f.after = event.Message.Seq
		case proto.Equal(event.Session, f.told):
			// Each connection tells the status afresh.
			continue
		default:
			f.told = proto.CloneOf(event.Session)
		}
		if !yield(event, nil) {
			return nil
		}
	}
}

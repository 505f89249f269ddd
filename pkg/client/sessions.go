package client

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc"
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
		if err := f.repeat(ctx, func() (bool, error) { return f.stream(ctx, yield) }); err != nil {
			yield(nil, err)
		}
	}
}

// A follower remembers its place in a session from one connection to the next.
type follower struct {
	poller
	sessions pb.SessionServiceClient
	id       string
	after    int32
	told     *pb.Session
}

// stream reads one connection to its end. It is done if the server has ended the stream, or if yield wants no more.
func (f *follower) stream(ctx context.Context, yield func(*pb.SessionEvent, error) bool) (done bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := f.sessions.StreamSession(ctx, &pb.StreamSessionRequest{SessionId: f.id, After: f.after}, grpc.WaitForReady(f.answered))
	if err != nil {
		return false, err
	}
	for {
		event, err := events.Recv()
		if err != nil {
			return errors.Is(err, io.EOF), err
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
			return true, nil
		}
	}
}

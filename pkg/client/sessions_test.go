package client_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// A brittleStream breaks after each message of a transcript.
type brittleStream struct {
	grpc.ClientStream
	broken bool
}

func (s *brittleStream) RecvMsg(event any) error {
	if s.broken {
		return status.Error(codes.Unavailable, "the connection broke")
	}
	err := s.ClientStream.RecvMsg(event)
	s.broken = event.(*pb.SessionEvent).Message != nil
	return err
}

func TestFollowSessionNeitherLosesNorRepeats(t *testing.T) {
	t.Parallel()
	c, err := client.Local("", grpc.WithChainStreamInterceptor(func(
		ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption,
	) (grpc.ClientStream, error) {
		stream, err := open(ctx, desc, conn, method, opts...)
		return &brittleStream{ClientStream: stream}, err
	}))
	check(t, err)
	defer c.Close()
	session, err := c.Sessions.CreateSession(t.Context(), &pb.CreateSessionRequest{Content: "Any news?"})
	check(t, err)
	follow := func(after int32, want ...string) {
		t.Helper()
		events, err := client.Collect(c.FollowSession(t.Context(), session.Id, after))
		check(t, err)
		var got []string
		for _, event := range events {
			if event.Message != nil {
				got = append(got, event.Message.Content)
			}
		}
		if last := events[len(events)-1]; !slices.Equal(got, want) || last.Session.GetTurnStatus() != vocab.Succeeded {
			t.Errorf("after %d: got %v, want %q", after, events, want)
		}
	}
	follow(0, "Any news?", "All quiet.")
	sent, err := c.Sessions.SendMessage(t.Context(), &pb.SendMessageRequest{SessionId: session.Id, Content: "And now?"})
	check(t, err)
	follow(sent.Seq-1, "And now?", "All quiet.")

	if _, err := client.Collect(c.FollowSession(t.Context(), uuid.NewString(), 0)); status.Code(err) != codes.NotFound {
		t.Errorf("an unknown session: %v", err)
	}
}

func TestFollowSessionEndsWithItsContext(t *testing.T) {
	t.Parallel()
	c := newUser(t)
	session, err := c.Sessions.CreateSession(t.Context(), &pb.CreateSessionRequest{Content: neverAnswered})
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, err = range c.FollowSession(ctx, session.Id, 0) {
		cancel()
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

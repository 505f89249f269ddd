package api

import (
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

// streamPoll is how often a stream looks for a change of status or a revoked token, and for messages whose NOTIFY was lost.
const streamPoll = time.Second

// StreamSession reads only from the database, so it is the same on every api, and a reconnect loses nothing.
func (s *sessionService) StreamSession(req *pb.StreamSessionRequest, stream pb.SessionService_StreamSessionServer) error {
	ctx, after := stream.Context(), req.After
	id := rpc.ID(req.SessionId)
	changed, stop, err := s.watchers.watch(rpc.Caller(ctx).ID, id)
	if err != nil {
		return err
	}
	defer stop()
	poll := time.NewTicker(streamPoll)
	defer poll.Stop()

	var told *pb.Session
	for {
		// The status is read first: once it says finished, the events that follow are all there will be.
		session, err := s.store.Sessions.GetSession(ctx, rpc.Caller(ctx), id)
		if err != nil {
			return err
		}
		if after, err = s.sendEvents(stream, id, after); err != nil {
			return err
		}
		if !proto.Equal(session, told) {
			if err := stream.Send(&pb.SessionEvent{Session: session}); err != nil {
				return err
			}
			told = session
		}
		if session.TurnStatus == nil || vocab.Finished(*session.TurnStatus) {
			return nil
		}
		select {
		case <-changed:
		case <-poll.C:
		case <-s.watchers.closing:
			return fault.Unavailable("this api is stopping: connect again")
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := rpc.Reauthenticate(ctx, s.store.Accounts.Authenticate); err != nil {
			return err
		}
	}
}

// sendEvents sends all that follow after, and returns the last one's number.
func (s *sessionService) sendEvents(stream pb.SessionService_StreamSessionServer, id uuid.UUID, after int32) (int32, error) {
	for {
		events, err := s.store.Sessions.Events(stream.Context(), id, after)
		if err != nil || len(events) == 0 {
			return after, err
		}
		for _, event := range events {
			if err := stream.Send(&pb.SessionEvent{Message: event}); err != nil {
				return after, err
			}
			after = event.Seq
		}
	}
}

package api

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/loop"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	// streamPoll is the net under a lost signal, and how a change of status or a revoked token is seen.
	streamPoll        = time.Second
	maxStreamsPerUser = 1000
)

// StreamSession reads only from the database, so it is the same on every api, and a reconnect loses nothing.
func (s *sessionService) StreamSession(req *pb.StreamSessionRequest, stream pb.SessionService_StreamSessionServer) error {
	ctx, after := stream.Context(), req.After
	id, err := rpc.ID("session", req.SessionId)
	if err != nil {
		return err
	}
	changed, leave, err := s.watchers.join(rpc.Caller(ctx).ID, id)
	if err != nil {
		return err
	}
	defer leave()
	poll := time.NewTicker(streamPoll)
	defer poll.Stop()

	var told *pb.Session
	for {
		// The status is read first: once it says finished, the events that follow are all there will be.
		session, err := s.store.GetSession(ctx, rpc.Caller(ctx), id)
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
			if err := rpc.Reauthenticate(ctx, s.store); err != nil {
				return err
			}
		case <-s.watchers.closing:
			return fault.Unavailable("this api is stopping: connect again")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// sendEvents sends all that follow after, and returns the last one's number.
func (s *sessionService) sendEvents(stream pb.SessionService_StreamSessionServer, id uuid.UUID, after int32) (int32, error) {
	for {
		events, err := s.store.Events(stream.Context(), id, after)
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

// watchers wakes the streams of a session that has changed.
type watchers struct {
	closing <-chan struct{}

	mu        sync.Mutex
	bySession map[string]map[loop.Bell]bool
	byUser    map[uuid.UUID]int
}

// newWatchers returns watchers whose streams end with ctx.
func newWatchers(ctx context.Context) *watchers {
	return &watchers{closing: ctx.Done(), bySession: map[string]map[loop.Bell]bool{}, byUser: map[uuid.UUID]int{}}
}

func (w *watchers) heard(_ store.Topic, session string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for bell := range w.bySession[session] {
		bell.Ring()
	}
}

func (w *watchers) join(user, id uuid.UUID) (changed loop.Bell, leave func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byUser[user] >= maxStreamsPerUser {
		return nil, nil, fault.TooMany("a user may follow at most %d sessions at once", maxStreamsPerUser)
	}
	session, bell := id.String(), loop.NewBell()
	if w.bySession[session] == nil {
		w.bySession[session] = map[loop.Bell]bool{}
	}
	w.bySession[session][bell] = true
	w.byUser[user]++
	return bell, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byUser[user]--
		if delete(w.bySession[session], bell); len(w.bySession[session]) == 0 {
			delete(w.bySession, session)
		}
	}, nil
}

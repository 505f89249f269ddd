package store

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// GetSession returns one of the caller's sessions.
func (s *Store) GetSession(ctx context.Context, who Caller, id uuid.UUID) (*pb.Session, error) {
	row, err := s.q.GetSession(ctx, id, who.owners())
	if err != nil {
		return nil, found("session", err)
	}
	sessions, err := sessionMessages(ctx, s.q, row)
	return sessions[0], err
}

// ListSessions returns a page of the caller's sessions of one origin, or of any if origin is empty.
func (s *Store) ListSessions(ctx context.Context, who Caller, origin string, page Page) (*pb.ListSessionsResponse, error) {
	rows, err := s.q.ListSessions(ctx, dbgen.ListSessionsParams{OwnerID: who.ID, Origin: origin, Before: page.at, BeforeID: page.id, PageSize: page.fetch()})
	if err != nil {
		return nil, err
	}
	rows, next := cut(page, rows, func(s dbgen.Session) position { return position{s.CreatedAt, s.ID} })
	sessions, err := sessionMessages(ctx, s.q, rows...)
	return &pb.ListSessionsResponse{Items: sessions, NextCursor: next}, err
}

// SessionRun returns the run that started one of the caller's sessions.
func (s *Store) SessionRun(ctx context.Context, who Caller, id uuid.UUID) (*pb.Run, error) {
	session, err := s.q.GetSession(ctx, id, who.owners())
	if err != nil {
		return nil, found("session", err)
	}
	if session.RunID == nil {
		return nil, fault.NotFound("scheduled run: a person started this session")
	}
	return s.GetRun(ctx, who, *session.RunID)
}

// DeleteSession removes a session that a person started, with its turns.
func (s *Store) DeleteSession(ctx context.Context, who Caller, id uuid.UUID) error {
	return s.tx(ctx, func(q *dbgen.Queries) error {
		session, err := lockIdleSession(ctx, q, who, id)
		if err != nil {
			return err
		}
		if session.RunID != nil {
			return fault.Conflict("the session is the record of a run, and goes when retention deletes that")
		}
		return q.DeleteSession(ctx, id)
	})
}

// lockIdleSession refuses a session in which a turn is under way.
func lockIdleSession(ctx context.Context, q *dbgen.Queries, who Caller, id uuid.UUID) (dbgen.Session, error) {
	session, err := q.LockSession(ctx, id, who.ID)
	if err != nil {
		return session, found("session", err)
	}
	turns, err := q.LatestTurns(ctx, []uuid.UUID{id})
	if len(turns) > 0 && !vocab.Finished(turns[0].Status) {
		return session, fault.Conflict("a turn is under way: its run, %s, is %s", turns[0].ID, turns[0].Status)
	}
	return session, err
}

func sessionMessages(ctx context.Context, q *dbgen.Queries, rows ...dbgen.Session) ([]*pb.Session, error) {
	byID := map[uuid.UUID]*pb.Session{}
	sessions := mapped(rows, func(s dbgen.Session) *pb.Session {
		byID[s.ID] = &pb.Session{Id: s.ID.String(), Name: s.Name, Origin: s.Origin, CreatedAt: timestamppb.New(s.CreatedAt)}
		return byID[s.ID]
	})
	turns, err := q.LatestTurns(ctx, mapped(rows, func(s dbgen.Session) uuid.UUID { return s.ID }))
	if err != nil {
		return sessions, fmt.Errorf("reading the sessions' turns: %w", err)
	}
	for _, turn := range turns {
		byID[turn.SessionID].TurnRunId, byID[turn.SessionID].TurnStatus = idText(&turn.ID), &turn.Status
	}
	return sessions, nil
}

package sessions

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// GetSession returns one of the caller's sessions.
func (s *Store) GetSession(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Session, error) {
	row, err := s.db.Queries.GetSession(ctx, id, who.Owners())
	if err != nil {
		return nil, postgres.Found("session", err)
	}
	sessions, err := sessionMessages(ctx, s.db.Queries, row)
	return sessions[0], err
}

// ListSessions returns a page of the caller's sessions of one origin, or of any if origin is empty.
func (s *Store) ListSessions(ctx context.Context, who core.Caller, origin string, page postgres.PageRequest) ([]*pb.Session, *string, error) {
	rows, err := s.db.Queries.ListSessions(ctx, dbgen.ListSessionsParams{OwnerID: who.OwnerID, Origin: origin, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	if err != nil {
		return nil, nil, err
	}
	rows, next := postgres.Cut(page, rows, func(s dbgen.Session) (time.Time, uuid.UUID) { return s.CreatedAt, s.ID })
	sessions, err := sessionMessages(ctx, s.db.Queries, rows...)
	return sessions, next, err
}

// SessionRun returns the run that started one of the caller's sessions.
func (s *Store) SessionRun(ctx context.Context, who core.Caller, id uuid.UUID) (*pb.Run, error) {
	session, err := s.db.Queries.GetSession(ctx, id, who.Owners())
	if err != nil {
		return nil, postgres.Found("session", err)
	}
	if session.RunID == nil {
		return nil, fault.NotFound("scheduled run: a person started this session")
	}
	return listing.GetRun(ctx, s.db.Queries, who, *session.RunID)
}

// DeleteSession removes a session that a person started, with its turns.
func (s *Store) DeleteSession(ctx context.Context, who core.Caller, id uuid.UUID) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		session, err := lockIdleSession(ctx, q, who, id)
		if err != nil {
			return err
		}
		if session.RunID != nil {
			return fault.Conflict("the session is the record of a run, and goes when retention deletes that")
		}
		if err := q.DeleteSession(ctx, id); err != nil {
			return err
		}
		return recordSession(ctx, q, session, vocab.WasDeleted)
	})
}

// recordSession leaves out the session's name, which is the start of what was said in it.
func recordSession(ctx context.Context, q *dbgen.Queries, session dbgen.Session, verb string) error {
	return changes.Record(ctx, q, changes.Change{Kind: vocab.OfSession, Verb: verb, ID: session.ID.String(), Readers: changes.Readers{session.OwnerID}})
}

// lockIdleSession refuses a session in which a turn is under way.
func lockIdleSession(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) (dbgen.Session, error) {
	session, err := q.LockSession(ctx, id, who.OwnerID)
	if err != nil {
		return session, postgres.Found("session", err)
	}
	turns, err := q.LatestTurns(ctx, []uuid.UUID{id})
	if len(turns) > 0 && !vocab.Finished(turns[0].Status) {
		return session, fault.Conflict("a turn is under way: its run, %s, is %s", turns[0].ID, turns[0].Status)
	}
	return session, err
}

func sessionMessages(ctx context.Context, q *dbgen.Queries, rows ...dbgen.Session) ([]*pb.Session, error) {
	byID := map[uuid.UUID]*pb.Session{}
	sessions := postgres.Map(rows, func(s dbgen.Session) *pb.Session {
		byID[s.ID] = &pb.Session{Id: s.ID.String(), Name: s.Name, Origin: s.Origin, CreatedAt: timestamppb.New(s.CreatedAt)}
		return byID[s.ID]
	})
	turns, err := q.LatestTurns(ctx, postgres.Map(rows, func(s dbgen.Session) uuid.UUID { return s.ID }))
	if err != nil {
		return sessions, fmt.Errorf("reading the sessions' turns: %w", err)
	}
	for _, turn := range turns {
		byID[turn.SessionID].TurnRunId, byID[turn.SessionID].TurnStatus = postgres.IDText(&turn.ID), &turn.Status
	}
	return sessions, nil
}

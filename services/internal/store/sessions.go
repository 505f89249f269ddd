package store

import (
	"context"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// OpenSession gives a claimed run its session.
func (s *Store) OpenSession(ctx context.Context, claim Claim, name string) (uuid.UUID, error) {
	id := newID()
	return id, s.claimed(ctx, claim.Ticket, func(q *dbgen.Queries) error {
		err := q.InsertSession(ctx, dbgen.InsertSessionParams{
			ID: id, OwnerID: claim.OwnerID, Name: name, Origin: vocab.OriginScheduled, RunID: &claim.RunID,
		})
		if err != nil {
			return err
		}
		return q.SetRunSession(ctx, &id, claim.RunID)
	})
}

// GetSession returns one of the caller's sessions.
func (s *Store) GetSession(ctx context.Context, who Caller, id uuid.UUID) (*pb.Session, error) {
	row, err := s.q.GetSession(ctx, id, who.owners())
	return sessionMessage(row), found("session", err)
}

// ListSessions returns a page of the caller's sessions of one origin, or of any if origin is empty.
func (s *Store) ListSessions(ctx context.Context, who Caller, origin string, page Page) (*pb.ListSessionsResponse, error) {
	rows, err := perOwner(who, func(owner uuid.UUID) ([]dbgen.Session, error) {
		return s.q.ListSessions(ctx, dbgen.ListSessionsParams{OwnerID: owner, Origin: origin, Before: page.at, BeforeID: page.id, PageSize: page.fetch()})
	})
	rows, next := cut(page, rows, func(s dbgen.Session) position { return position{s.CreatedAt, s.ID} })
	return &pb.ListSessionsResponse{Items: mapped(rows, sessionMessage), NextCursor: next}, err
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

func sessionMessage(s dbgen.Session) *pb.Session {
	return &pb.Session{Id: s.ID.String(), Name: s.Name, Origin: s.Origin, CreatedAt: timestamppb.New(s.CreatedAt)}
}

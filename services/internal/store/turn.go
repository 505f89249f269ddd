package store

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
)

// A Turn is a claimed run's place in its session.
type Turn struct {
	Ticket
	SessionID, OwnerID uuid.UUID
	// TaskID is the task whose grants, budget and memory apply, which for a follow-up is not the run's own.
	TaskID uuid.UUID
	Name   string
	// Interactive is true in a session that a person started.
	Interactive bool
	// Entries is the transcript so far, which ends with what the agent has to answer or go on from.
	Entries []Entry

	filesSaved bool
}

// OpenTurn returns a claimed run's session. A run that has none yet gets one, which opens with its prompt.
func (s *Store) OpenTurn(ctx context.Context, claim Claim, task *pb.Task) (*Turn, error) {
	id := claim.SessionID
	if id == uuid.Nil {
		id = newID()
		err := s.claimed(ctx, claim.Ticket, func(q *dbgen.Queries) error {
			err := q.InsertSession(ctx, dbgen.InsertSessionParams{
				ID: id, OwnerID: claim.OwnerID, Name: "Scheduled: " + task.Name, Origin: vocab.OriginScheduled, RunID: &claim.RunID, TaskID: claim.TaskID,
			})
			if err != nil {
				return err
			}
			if _, err := appendEvent(ctx, q, id, &pb.Message{Role: vocab.FromUser, Type: vocab.MessageText, Content: task.GetPrompt()}); err != nil {
				return err
			}
			return q.SetRunSession(ctx, &id, claim.RunID)
		})
		if err != nil {
			return nil, err
		}
	}
	session, err := s.q.GetSession(ctx, id, []uuid.UUID{claim.OwnerID})
	if err != nil {
		return nil, found("session", err)
	}
	turn := &Turn{
		Ticket: claim.Ticket, SessionID: id, OwnerID: claim.OwnerID, TaskID: session.TaskID, Name: session.Name,
		Interactive: session.RunID == nil, filesSaved: session.FilesSaved,
	}
	for after := int32(0); ; after = turn.Entries[len(turn.Entries)-1].Seq {
		entries, err := s.entries(ctx, id, after)
		if turn.Entries = append(turn.Entries, entries...); err != nil || len(entries) < eventsPerRead {
			return turn, err
		}
	}
}

// AdminToolPolicy returns what the admins of the turn's tenant now allow.
func (s *Store) AdminToolPolicy(ctx context.Context, turn *Turn) (rules map[string]string, err error) {
	tenant, err := s.q.GetOwnersTenant(ctx, turn.OwnerID)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(tenant.ToolPolicy, &rules)
	return rules, err
}

// CurrentTask returns the input fields of the turn's task as they are now, which may be later than the run's.
func (s *Store) CurrentTask(ctx context.Context, turn *Turn) (*pb.Task, error) {
	spec, err := s.q.CurrentTaskSpec(ctx, turn.TaskID)
	if err != nil {
		return nil, err
	}
	task := &pb.Task{}
	return task, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(spec, task)
}

// PreviousRun returns the task's latest run that started and is over, or nil.
func (s *Store) PreviousRun(ctx context.Context, task uuid.UUID) (*pb.Run, error) {
	row, err := s.q.PreviousRun(ctx, task)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return runMessage(row.Run, row.TaskName, row.Kind)
}

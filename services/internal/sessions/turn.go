package sessions

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/claims"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/listing"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// A Turn is a claimed run's place in its session.
type Turn struct {
	core.RunRef
	SessionID, OwnerID uuid.UUID
	// TaskID is the task whose grants, budget and memory apply, which for a follow-up is not the run's own.
	TaskID uuid.UUID
	Name   string
	// Interactive is true in a session that a person started.
	Interactive bool
	// FollowUp is true for a person's message in the session of a task's run.
	FollowUp bool
	// Entries is the transcript so far, which ends with what the agent has to answer or go on from.
	Entries []Entry
	// FilesSaved is whether the session has saved a workspace. Until then a turn starts from the task's memory.
	FilesSaved bool
	// MemoryBase is the task's memory as the session's run found it, or nil if that is not known yet.
	MemoryBase MemoryDigests

	// charged is a cost of the run that its task is known to have been charged.
	charged float64
}

// OpenTurn returns a claimed run's session. A run that has none yet gets one, which opens with its prompt.
func (s *Store) OpenTurn(ctx context.Context, claim claims.Claim, task *pb.Task) (*Turn, error) {
	id := claim.Input.SessionID
	if id == uuid.Nil {
		id = postgres.NewID()
		err := claims.WhileClaimed(ctx, s.db, claim.RunRef, func(q *dbgen.Queries) error {
			err := q.InsertSession(ctx, dbgen.InsertSessionParams{
				ID: id, Name: "Scheduled: " + task.Name, Origin: vocab.OriginScheduled, RunID: &claim.RunID, TaskID: claim.TaskID,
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
	session, err := s.db.Queries.GetRunsSession(ctx, id)
	if err != nil {
		return nil, postgres.Found("session", err)
	}
	turn := &Turn{
		RunRef: claim.RunRef, SessionID: id, OwnerID: session.OwnerID, TaskID: session.TaskID, Name: session.Name,
		Interactive: session.RunID == nil, FollowUp: claim.TaskID != session.TaskID, FilesSaved: session.FilesSaved,
	}
	if session.MemoryBase.Valid {
		if err := json.Unmarshal(session.MemoryBase.RawMessage, &turn.MemoryBase); err != nil {
			return nil, err
		}
	}
	for after := int32(0); ; after = turn.Entries[len(turn.Entries)-1].Seq {
		entries, err := s.entries(ctx, id, after)
		if turn.Entries = append(turn.Entries, entries...); err != nil || len(entries) < eventsPerRead {
			return turn, err
		}
	}
}

// An Authority is all that decides, at one moment, what a turn may do.
type Authority struct {
	// OwnerEnabled is false if Belfry is switched off for the owner, or for everyone.
	OwnerEnabled bool
	// Privileged is whether the owner is an operator or Belfry itself.
	Privileged  bool
	TaskDeleted bool
	// Task holds the input fields of the turn's task, which may be later than the run's. It is nil in an interactive session.
	Task         *pb.Task
	SavedByAdmin bool
	TenantPolicy map[string]string
	// Integrations are those that the owner may use and that are not disabled.
	Integrations []catalog.Integration
	PrivateHosts netguard.Hosts
}

// Authority returns what is true now of a turn's owner, tenant and task.
func (s *Store) Authority(ctx context.Context, turn *Turn) (*Authority, error) {
	row, err := s.db.ByKey.GetTurnAuthority(ctx, turn.FollowUp, turn.TaskID)
	if err != nil {
		return nil, err
	}
	now := &Authority{
		OwnerEnabled: row.EffectivelyEnabled, Privileged: row.Privileged, TaskDeleted: row.TaskDeleted, SavedByAdmin: row.SavedByAdmin, PrivateHosts: row.PrivateHosts,
	}
	if !turn.Interactive {
		now.Task = row.Spec
	}
	if err := json.Unmarshal(row.ToolPolicy, &now.TenantPolicy); err != nil {
		return nil, err
	}
	now.Integrations, err = catalog.EnabledIntegrations(ctx, s.db.ByKey, row.OwnerID)
	return now, err
}

// PreviousRun returns the task's latest run that started and is over, or nil.
func (s *Store) PreviousRun(ctx context.Context, task uuid.UUID) (*pb.Run, error) {
	row, err := s.db.Queries.PreviousRun(ctx, task)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return listing.RunMessage(row.Run, row.TaskName, row.Kind)
}

// RecordHost lists a host on a turn's run, as reached or as refused.
func (s *Store) RecordHost(ctx context.Context, turn *Turn, host string, reached bool) error {
	return claims.WhileClaimed(ctx, s.db, turn.RunRef, func(q *dbgen.Queries) error {
		return q.InsertRunHost(ctx, turn.RunID, reached, host)
	})
}

package sessions

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/idempotency"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// A message starts a run, so that it is queued, leased, approved and recovered
// as any other. All of a user's are runs of one task, whose role
// is conversation, and so never touch the history or the concurrency of a real task.

// maxSessionEvents keeps a transcript within what an executor can load.
const maxSessionEvents = 200_000

// CreateSession starts an interactive session whose turns run under spec, and sends content if there is any.
func (s *Store) CreateSession(ctx context.Context, who core.Caller, name string, spec taskspec.Spec, content, key string) (*pb.Session, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Session, error) {
		id := postgres.NewID()
		if first, err := idempotency.Remember(ctx, q, who, "session", key, &pb.Message{Content: content}, id); err != nil {
			return nil, err
		} else if first[0] != id {
			return earlierSession(ctx, q, who, first[0])
		}
		var session dbgen.Session
		err := postgres.InOrder(
			func() error { return catalog.CheckAgent(ctx, q, who.OwnerID, spec.Task, nil) },
			func() error { return q.EnsureConversationTask(ctx, who.OwnerID, who.TenantID) },
			func() error {
				return q.InsertSession(ctx, dbgen.InsertSessionParams{ID: id, Name: name, Origin: vocab.OriginInteractive, TaskID: who.OwnerID, Spec: spec.Task})
			},
			func() (err error) { session, err = q.LockSession(ctx, id, who.OwnerID); return err },
			func() error { return recordSession(ctx, q, session, vocab.WasCreated) },
		)
		if err == nil && content != "" {
			_, err = startTurn(ctx, q, who, session, postgres.NewID(), content)
		}
		if err != nil {
			return nil, err
		}
		sessions, err := sessionMessages(ctx, q, session)
		return sessions[0], err
	})
}

// earlierSession answers a request whose idempotency key has already made a session.
func earlierSession(ctx context.Context, q *dbgen.Queries, who core.Caller, id uuid.UUID) (*pb.Session, error) {
	session, err := q.LockSession(ctx, id, who.OwnerID)
	if err != nil {
		return nil, postgres.Found("session", err)
	}
	sessions, err := sessionMessages(ctx, q, session)
	return sessions[0], err
}

// Sent is a message that was added to a session, with the run that answers it.
type Sent struct {
	RunID uuid.UUID
	Seq   int32
}

// SendMessage adds a person's message to a session, and queues the turn that answers it.
func (s *Store) SendMessage(ctx context.Context, who core.Caller, id uuid.UUID, content, key string) (*Sent, error) {
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*Sent, error) {
		run := postgres.NewID()
		if first, err := idempotency.Remember(ctx, q, who, "message "+id.String(), key, &pb.Message{Content: content}, run); err != nil {
			return nil, err
		} else if first[0] != run {
			return &Sent{RunID: first[0]}, nil
		}
		session, err := lockIdleSession(ctx, q, who, id)
		if err != nil {
			return nil, err
		}
		if spent, err := q.IsExhausted(ctx, session.TaskID); err != nil || spent {
			return nil, fault.First(err, fault.Conflict("the task's budget is spent: raise it, or wait for its next day or month"))
		}
		return startTurn(ctx, q, who, session, run, content)
	})
}

func startTurn(ctx context.Context, q *dbgen.Queries, who core.Caller, session dbgen.Session, run uuid.UUID, content string) (*Sent, error) {
	spec, err := turnSpec(ctx, q, session)
	if err != nil {
		return nil, err
	}
	revision, err := turnRevision(ctx, q, who, spec)
	if err != nil {
		return nil, err
	}
	seq, err := appendEvent(ctx, q, session.ID, &pb.Message{Role: vocab.FromUser, Type: vocab.MessageText, Content: content})
	if err != nil {
		return nil, err
	}
	if seq > maxSessionEvents {
		return nil, fault.Conflict("the session has more than %d events: start a new one", maxSessionEvents)
	}
	now, err := q.Now(ctx)
	if err != nil {
		return nil, err
	}
	_, err = scheduling.Enqueue(ctx, q, scheduling.Batch{Now: now, Runs: []scheduling.NewRun{{ID: run, Entry: policy.Entry{Slots: 1}, Template: scheduling.Template{
		TaskID: who.OwnerID, OwnerID: who.OwnerID, Revision: revision, Route: spec.Rules.Route,
		Input: core.RunInput{Trigger: vocab.TriggerMessage, SessionID: session.ID},
	}}}})
	if err != nil {
		return nil, err
	}
	return &Sent{RunID: run, Seq: seq}, changes.StartedRuns(ctx, q, run)
}

// turnSpec follows the task as it is now, so that a policy that was tightened since the run applies.
func turnSpec(ctx context.Context, q *dbgen.Queries, session dbgen.Session) (taskspec.Spec, error) {
	if session.Spec != nil {
		return taskspec.ForTurn(session.Spec)
	}
	task, err := q.GetTaskSpec(ctx, session.TaskID)
	if err != nil {
		return taskspec.Spec{}, err
	}
	return taskspec.ForTurn(task.Spec)
}

// turnRevision returns the revision of the conversation task that says spec, and adds it if there is none.
func turnRevision(ctx context.Context, q *dbgen.Queries, who core.Caller, spec taskspec.Spec) (int32, error) {
	var known dbgen.FindRevisionRow
	err := postgres.InOrder(
		func() error { return q.EnsureConversationTask(ctx, who.OwnerID, who.TenantID) },
		func() error { return q.LockTask(ctx, who.OwnerID, []uuid.UUID{who.OwnerID}) },
		func() (err error) { known, err = q.FindRevision(ctx, spec.Task, who.OwnerID); return err },
	)
	if err != nil || known.Same > 0 {
		return known.Same, err
	}
	if err := scheduling.InsertRevision(ctx, q, who.OwnerID, known.Latest+1, spec); err != nil {
		return 0, err
	}
	return known.Latest + 1, q.SetRevision(ctx, known.Latest+1, who.OwnerID)
}

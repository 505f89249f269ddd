package sessions

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const eventsPerRead = 500

// An Entry is an event of a transcript, with what people are not shown.
type Entry struct {
	*pb.Message
	Reasoning string
	// Outward marks the result of a call to an app, an MCP server or the web.
	Outward bool
}

// AppendEntries adds to the transcript of a claimed run, and records its usage so far.
// It charges the task for the rise in cost, so writing the same usage twice costs nothing.
func (s *Store) AppendEntries(ctx context.Context, turn *Turn, entries []Entry, usage *pb.Usage) (err error) {
	p := dbgen.AppendClaimedEventsParams{RunID: turn.RunID, Generation: turn.Generation, SessionID: turn.SessionID, Topic: string(postgres.SessionChanged)}
	if p.Usage, err = postgres.EncodeJSON.Marshal(usage); err != nil {
		return err
	}
	for _, e := range entries {
		p.Seqs = append(p.Seqs, e.Seq)
		p.Roles = append(p.Roles, e.Role)
		p.Types = append(p.Types, e.Type)
		p.Contents = append(p.Contents, text.Clean(e.Content))
		p.CallIds = append(p.CallIds, text.Clean(e.ToolCall.GetId()))
		p.Tools = append(p.Tools, text.Clean(e.ToolCall.GetName()))
		p.Inputs = append(p.Inputs, text.Clean(e.ToolCall.GetInput()))
		p.IsErrors = append(p.IsErrors, e.IsError)
		p.Reasonings = append(p.Reasonings, e.Reasoning)
		p.Outwards = append(p.Outwards, e.Outward)
	}
	write := func(q *dbgen.Queries) error {
		stored, err := q.AppendClaimedEvents(ctx, p)
		if errors.Is(err, pgx.ErrNoRows) {
			return core.ErrClaimLost
		} else if err != nil {
			return err
		}
		return chargeRise(ctx, q, turn, stored, usage)
	}
	if usage.GetCostUsd() <= turn.charged {
		// With nothing to charge, the one statement needs no transaction.
		return write(s.db.ByKey)
	}
	err = s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := q.ReuseQueryPlans(ctx); err != nil {
			return err
		}
		return write(q)
	})
	if err == nil {
		turn.charged = usage.GetCostUsd()
	}
	return err
}

// appendEvent is for a session that no executor is writing to. It returns the event's number.
func appendEvent(ctx context.Context, q *dbgen.Queries, session uuid.UUID, event *pb.Message) (int32, error) {
	seq, err := q.AppendEvent(ctx, dbgen.AppendEventParams{SessionID: session, Role: event.Role, Type: event.Type, Content: text.Clean(event.Content), IsError: event.IsError})
	if err != nil {
		return 0, err
	}
	return seq, q.Signal(ctx, string(postgres.SessionChanged), session.String())
}

// Messages returns a session's transcript after a sequence number, with the
// pieces of each text joined. It stops between messages once it has about
// maxBytes, and then reports that there is more.
func (s *Store) Messages(ctx context.Context, session uuid.UUID, after int32, maxBytes int) (messages []*pb.Message, more bool, err error) {
	size := 0
	var joined strings.Builder
	for {
		events, err := s.Events(ctx, session, after)
		if err != nil {
			return nil, false, err
		}
		for _, event := range events {
			switch last := len(messages) - 1; {
			case last >= 0 && isAssistantText(messages[last]) && isAssistantText(event):
				joined.WriteString(event.Content)
				messages[last].Content, messages[last].Seq = joined.String(), event.Seq
			case size >= maxBytes:
				return messages, true, nil
			default:
				messages = append(messages, event)
				joined.Reset()
				joined.WriteString(event.Content)
			}
			size += len(event.Content) + len(event.ToolCall.GetInput())
			after = event.Seq
		}
		if len(events) < eventsPerRead {
			return messages, false, nil
		}
	}
}

func isAssistantText(m *pb.Message) bool {
	return m.Role == vocab.FromAssistant && m.Type == vocab.MessageText
}

// Events returns the next few events of a session as they were stored.
func (s *Store) Events(ctx context.Context, session uuid.UUID, after int32) ([]*pb.Message, error) {
	entries, err := s.entries(ctx, session, after)
	return postgres.Map(entries, func(e Entry) *pb.Message { return e.Message }), err
}

func (s *Store) entries(ctx context.Context, session uuid.UUID, after int32) ([]Entry, error) {
	rows, err := s.db.Queries.ListSessionEvents(ctx, session, after, eventsPerRead)
	return postgres.Map(rows, func(e dbgen.SessionEvent) Entry {
		message := &pb.Message{Seq: e.Seq, Role: e.Role, Type: e.Type, Content: e.Content, IsError: e.IsError, CreatedAt: timestamppb.New(e.CreatedAt)}
		if e.CallID != "" {
			message.ToolCall = &pb.ToolCall{Id: e.CallID, Name: e.Tool, Input: e.Input}
		}
		return Entry{message, e.Reasoning, e.Outward}
	}), err
}

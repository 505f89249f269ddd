package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/sqlc-dev/pqtype"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/store/internal/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const eventsPerRead = 500

// AppendEvents adds to the transcript of a claimed run, and records its usage so far, if given.
func (s *Store) AppendEvents(ctx context.Context, ticket Ticket, session uuid.UUID, events []*pb.Message, usage *pb.Usage) error {
	return s.claimed(ctx, ticket, func(q *dbgen.Queries) error {
		if usage != nil {
			encoded, err := encodeJSON.Marshal(usage)
			if err != nil {
				return err
			}
			if err := q.SetRunUsage(ctx, pqtype.NullRawMessage{RawMessage: encoded, Valid: true}, ticket.RunID); err != nil {
				return err
			}
		}
		return appendEvents(ctx, q, session, events)
	})
}

func appendEvents(ctx context.Context, q *dbgen.Queries, session uuid.UUID, events []*pb.Message) error {
	p := dbgen.InsertSessionEventsParams{SessionID: session}
	for _, e := range events {
		p.Seqs = append(p.Seqs, e.Seq)
		p.Roles = append(p.Roles, e.Role)
		p.Types = append(p.Types, e.Type)
		p.Contents = append(p.Contents, text.Clean(e.Content))
		p.CallIds = append(p.CallIds, text.Clean(e.ToolCall.GetId()))
		p.Tools = append(p.Tools, text.Clean(e.ToolCall.GetName()))
		p.Inputs = append(p.Inputs, text.Clean(e.ToolCall.GetInput()))
		p.IsErrors = append(p.IsErrors, e.IsError)
	}
	return q.InsertSessionEvents(ctx, p)
}

// Messages returns a session's transcript after a sequence number, with the
// pieces of each text joined. It stops between messages once it has about
// maxBytes, and then reports that there is more.
func (s *Store) Messages(ctx context.Context, session uuid.UUID, after int32, maxBytes int) (messages []*pb.Message, more bool, err error) {
	size := 0
	for {
		events, err := s.Events(ctx, session, after)
		if err != nil {
			return nil, false, err
		}
		for _, event := range events {
			switch last := len(messages) - 1; {
			case last >= 0 && isAssistantText(messages[last]) && isAssistantText(event):
				messages[last].Content += event.Content
				messages[last].Seq = event.Seq
			case size >= maxBytes:
				return messages, true, nil
			default:
				messages = append(messages, event)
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
	rows, err := s.q.ListSessionEvents(ctx, session, after, eventsPerRead)
	return mapped(rows, func(e dbgen.SessionEvent) *pb.Message {
		message := &pb.Message{Seq: e.Seq, Role: e.Role, Type: e.Type, Content: e.Content, IsError: e.IsError, CreatedAt: timestamppb.New(e.CreatedAt)}
		if e.CallID != "" {
			message.ToolCall = &pb.ToolCall{Id: e.CallID, Name: e.Tool, Input: e.Input}
		}
		return message
	}), err
}

package cli

import (
	"cmp"
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

type sessionCommands struct {
	Connection

	List sessionList `cmd:"" help:"List sessions, newest first."`
	Show sessionShow `cmd:"" help:"Show a session's transcript."`
}

type sessionList struct {
	Origin string `default:"all" placeholder:"ORIGIN" help:"scheduled, interactive or all (the default)."`
	Paging
}

func (c *sessionList) Run(ctx context.Context, r *remote) error {
	t := table[*pb.Session]{
		header: []string{"ID", "CREATED", "ORIGIN", "NAME"},
		row: func(s *pb.Session) []string {
			return []string{s.Id, localTime(s.CreatedAt), s.Origin, clip(s.Name, sentenceWidth)}
		},
		empty: "No sessions. Each run of a prompt makes a scheduled one: try `belfry task run TASK`.",
	}
	return printList(r, c.Paging, t, (*pb.ListSessionsResponse).GetItems, func(limit *int32, cursor string) (*pb.ListSessionsResponse, error) {
		return r.Sessions.ListSessions(ctx, &pb.ListSessionsRequest{Limit: limit, Cursor: cursor, Origin: c.Origin})
	})
}

type sessionShow struct {
	ID string `arg:"" name:"session" help:"The session's ID."`
}

func (c *sessionShow) Run(ctx context.Context, r *remote) error {
	session, err := r.Sessions.GetSession(ctx, &pb.GetSessionRequest{Id: c.ID})
	if err != nil {
		return err
	}
	messages, err := r.Transcript(ctx, session.Id)
	if err != nil {
		return err
	}
	return r.print(&pb.ListMessagesResponse{Messages: messages}, func(p *page) {
		p.fields(field{"Session", session.Name}, field{"Created", localTime(session.CreatedAt)})
		renderTranscript(p, messages)
	})
}

func renderTranscript(p *page, messages []*pb.Message) {
	for _, message := range messages {
		who, body, tool := message.Role, message.Content, message.GetToolCall().GetName()
		switch {
		case message.Type == vocab.MessageToolCall:
			who, body = who+" calls "+tool, message.GetToolCall().GetInput()
		case message.Type == vocab.MessageToolResult && message.IsError:
			who = tool + " failed"
		case message.Type == vocab.MessageToolResult:
			who = tool + " returned"
		case message.Type == vocab.MessageRetry:
			who = "the model call failed, and its text so far is void"
		}
		p.block("["+localTime(message.CreatedAt)+"] "+who, cmp.Or(body, "(nothing)"))
	}
}

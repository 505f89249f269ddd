package talk

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/runs"
)

// Commands are those of `belfry session`.
type Commands struct {
	console.Connection

	List     sessionList     `cmd:"" help:"List sessions, newest first."`
	Show     sessionShow     `cmd:"" help:"Show a session's transcript."`
	Start    sessionStart    `cmd:"" help:"Start a conversation, and show the answer as it comes."`
	Send     sessionSend     `cmd:"" help:"Send a message to a session, and show the answer as it comes."`
	Files    sessionFiles    `cmd:"" help:"List the files that are saved with a session."`
	Download sessionDownload `cmd:"" help:"Fetch one of those files."`
	Delete   sessionDelete   `cmd:"" help:"Delete a session that you started."`
}

// SessionArg is the argument of a command about one session.
type SessionArg struct {
	Ref string `arg:"" name:"session" help:"A session's ID, or a run's; or a task's name or ID, for its latest session."`
}

// ProvideSession finds the session, for a Run method that takes a *pb.Session.
func (a SessionArg) ProvideSession(ctx context.Context, r *console.Remote) (*pb.Session, error) {
	var noSuchSession error
	if console.IsID(a.Ref) {
		session, err := r.Sessions.GetSession(ctx, &pb.GetSessionRequest{Id: a.Ref})
		if status.Code(err) != codes.NotFound {
			return session, err
		}
		noSuchSession = err
	}
	run, err := runs.FindRun(ctx, r, a.Ref, func(run *pb.Run) bool { return run.SessionId != nil })
	if err != nil {
		return nil, cmp.Or(noSuchSession, err)
	}
	if run.SessionId == nil {
		return nil, fmt.Errorf("run %s has no session: only a prompt that has started has one", run.Id)
	}
	return r.Sessions.GetSession(ctx, &pb.GetSessionRequest{Id: *run.SessionId})
}

type sessionList struct {
	Origin string `default:"all" placeholder:"ORIGIN" help:"scheduled, interactive or all (the default)."`
	console.Paging
}

func (c *sessionList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Session]{
		Header: []string{"ID", "CREATED", "ORIGIN", "LAST TURN", "NAME"},
		Row: func(s *pb.Session) []string {
			return []string{s.Id, console.LocalTime(s.CreatedAt), s.Origin, s.GetTurnStatus(), console.Clip(s.Name, console.SentenceWidth)}
		},
		Empty: "No sessions. Each run of a prompt makes one, and so does `belfry session start`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Sessions.ListSessions, &pb.ListSessionsRequest{Origin: c.Origin}, (*pb.ListSessionsResponse).GetItems)
}

type sessionShow struct{ SessionArg }

func (*sessionShow) Run(ctx context.Context, r *console.Remote, session *pb.Session) error {
	messages, err := r.Transcript(ctx, session.Id)
	if err != nil {
		return err
	}
	return r.Print(&pb.ListMessagesResponse{Messages: messages}, func(p *console.Page) {
		p.Fields(console.Field{"Session", session.Name}, console.Field{"Created", console.LocalTime(session.CreatedAt)})
		runs.RenderTranscript(p, messages)
	})
}

type sessionDelete struct{ SessionArg }

func (*sessionDelete) Run(ctx context.Context, r *console.Remote, session *pb.Session) error {
	answer, err := r.Sessions.DeleteSession(ctx, &pb.DeleteSessionRequest{Id: session.Id})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Deleted the session.")
}

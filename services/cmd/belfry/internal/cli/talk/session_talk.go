package talk

import (
	"context"
	"fmt"
	"io"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/runs"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/tasks"
)

// TurnFlags are shared by the commands that send a message.
type TurnFlags struct {
	NoWait bool `help:"Do not wait for the answer."`
}

type sessionStart struct {
	Message string `arg:"" optional:"" help:"The first message, or - to read it from standard input."`
	Name    string `placeholder:"NAME" help:"The session's name. Default: the start of the message."`
	TurnFlags
	tasks.AgentFlags `group:"Agent"`
}

func (c *sessionStart) Run(ctx context.Context, r *console.Remote) error {
	content, err := readMessage(c.Message, r.In)
	if err != nil {
		return err
	}
	settings := &pb.Task{}
	if err := c.FillAgent(ctx, r, settings, new(console.Mask), &pb.Task{}); err != nil {
		return err
	}
	session, err := r.Sessions.CreateSession(ctx, &pb.CreateSessionRequest{
		Name: c.Name, Content: content, Timezone: console.MachineZone(),
		Model: settings.Model, AgentId: settings.AgentId, ToolPolicy: settings.ToolPolicy, Budget: settings.Budget,
		AllowedHosts: settings.AllowedHosts, Integrations: settings.Integrations,
	})
	if err != nil {
		return tasks.FlagNames().Reword(err)
	}
	if c.NoWait || session.TurnRunId == nil {
		return r.Confirm(session, "Started the session %s.", session.Id)
	}
	r.Notef("Started a session. Go on with `belfry session send %s MESSAGE`.", session.Id)
	return followTurn(ctx, r, session.Id, session.GetTurnRunId(), 0)
}

type sessionSend struct {
	SessionArg
	Message string `arg:"" help:"The message, or - to read it from standard input."`
	TurnFlags
}

func (c *sessionSend) Run(ctx context.Context, r *console.Remote) error {
	content, err := readMessage(c.Message, r.In)
	if err != nil {
		return err
	}
	session, err := c.ProvideSession(ctx, r)
	if err != nil {
		return err
	}
	sent, err := r.Sessions.SendMessage(ctx, &pb.SendMessageRequest{SessionId: session.Id, Content: content})
	if err != nil {
		return console.FlagNames{"content": "the message"}.Reword(err)
	}
	if c.NoWait {
		return r.Confirm(sent, "Sent. Follow it with `belfry run follow %s`.", sent.RunId)
	}
	return followTurn(ctx, r, session.Id, sent.RunId, sent.Seq)
}

func readMessage(arg string, stdin io.Reader) (string, error) {
	if arg == console.StandardStream {
		return console.ReadText("the message", arg, stdin)
	}
	return arg, nil
}

// followTurn shows an answer as it comes. With --json it shows only the turn's run.
func followTurn(ctx context.Context, r *console.Remote, session, runID string, after int32) error {
	if !r.JSON {
		if err := runs.FollowSession(ctx, r, session, after); err != nil {
			return err
		}
	}
	run, err := r.WaitForRun(ctx, runID)
	if err == nil && r.JSON {
		err = console.WriteJSON(r.Out, run)
	}
	if err == nil && run.Status != vocab.Succeeded {
		return fmt.Errorf("the turn ended as %s", run.Status)
	}
	return err
}

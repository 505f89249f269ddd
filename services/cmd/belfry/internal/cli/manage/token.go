package manage

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const shownOnce = "Keep the token now: it is not shown again."

// TokenCommands are those of `belfry token`.
type TokenCommands struct {
	console.Connection
	User *string `placeholder:"USER" help:"For admins: another user's tokens, by name or ID."`

	Create tokenCreate `cmd:"" help:"Make an API token, and print it alone on standard output."`
	List   tokenList   `cmd:"" help:"List API tokens, newest first."`
	Revoke tokenRevoke `cmd:"" help:"End an API token at once."`
}

type tokenCreate struct {
	Name      string          `arg:"" help:"What the token is for."`
	ExpiresIn *console.Length `xor:"expiry" placeholder:"LENGTH" help:"How long it lasts, such as 30d. Default: for ever."`
	ExpiresAt string          `xor:"expiry" placeholder:"TIME" help:"When it ends."`
	ReadOnly  bool            `xor:"scope" help:"Limit it to reading."`
	Tasks     []string        `xor:"scope" name:"run" sep:"none" placeholder:"TASK" help:"Limit it to starting this task and following its runs. May be repeated."`
}

func (c *tokenCreate) Run(ctx context.Context, r *console.Remote, parent *TokenCommands) error {
	userID, err := console.OptionalID(ctx, parent.User, r.UserID)
	if err != nil {
		return err
	}
	req := &pb.CreateTokenRequest{Name: c.Name, UserId: userID}
	if c.ReadOnly {
		req.Scope = vocab.ScopeRead
	}
	if req.TaskIds, err = console.IDs(ctx, c.Tasks, r.TaskID); err != nil {
		return err
	}
	if c.ExpiresIn != nil {
		req.ExpiresAt = timestamppb.New(time.Now().Add(c.ExpiresIn.Duration()))
	} else if c.ExpiresAt != "" {
		if req.ExpiresAt, err = console.ParseTime("--expires-at", c.ExpiresAt, time.Local); err != nil {
			return err
		}
	}
	token, err := r.Account.CreateToken(ctx, req)
	if err != nil {
		return err
	}
	r.Notef("Created token %s (%s). %s", token.Name, token.Id, shownOnce)
	return r.Confirm(token, "%s", token.GetToken())
}

type tokenList struct{ console.Paging }

func (c *tokenList) Run(ctx context.Context, r *console.Remote, parent *TokenCommands) error {
	userID, err := console.OptionalID(ctx, parent.User, r.UserID)
	if err != nil {
		return err
	}
	t := console.Table[*pb.Token]{
		Header: []string{"NAME", "STATE", "MAY", "CREATED", "EXPIRES", "ID"},
		Row: func(t *pb.Token) []string {
			return []string{console.Clip(t.Name, console.NameWidth), tokenState(t), console.Clip(scopeWords(t), console.NameWidth),
				console.LocalTime(t.CreatedAt), cmp.Or(console.LocalTime(t.ExpiresAt), "never"), t.Id}
		},
		Empty: "No tokens. Make one with `belfry token create NAME`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Account.ListTokens, &pb.ListTokensRequest{UserId: userID}, (*pb.ListTokensResponse).GetItems)
}

func scopeWords(token *pb.Token) string {
	switch {
	case token.Scope == vocab.ScopeFull:
		return "do anything"
	case token.Scope == vocab.ScopeRead:
		return "read"
	case len(token.TaskNames) == len(token.TaskIds):
		return "run " + strings.Join(token.TaskNames, ", ")
	}
	return "run " + text.Count(len(token.TaskIds), "task")
}

func tokenState(token *pb.Token) string {
	switch {
	case token.RevokedAt != nil:
		return "revoked"
	case token.ExpiresAt != nil && token.ExpiresAt.AsTime().Before(time.Now()):
		return "expired"
	default:
		return "valid"
	}
}

type tokenRevoke struct {
	Ref string `arg:"" name:"name-or-id" help:"The token's name or ID, not its secret."`
}

func (c *tokenRevoke) Run(ctx context.Context, r *console.Remote, parent *TokenCommands) error {
	userID, err := console.OptionalID(ctx, parent.User, r.UserID)
	if err != nil {
		return err
	}
	id, err := console.IDOf("token", c.Ref, r.AllTokens(ctx, &pb.ListTokensRequest{UserId: userID}))
	if _, unknown := errors.AsType[console.UnknownNameError](err); unknown {
		// The argument is not repeated, because it may well be the secret.
		return errors.New("no token has that name: give a name or ID from `belfry token list`")
	}
	if err != nil {
		return err
	}
	answer, err := r.Account.RevokeToken(ctx, &pb.RevokeTokenRequest{Id: id})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Revoked token %s.", c.Ref)
}

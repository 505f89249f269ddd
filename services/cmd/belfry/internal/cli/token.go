package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

const shownOnce = "Keep the token now: it is not shown again."

type tokenCommands struct {
	Connection
	User *string `placeholder:"USER" help:"For admins: another user's tokens, by name or ID."`

	Create tokenCreate `cmd:"" help:"Make an API token, and print it alone on standard output."`
	List   tokenList   `cmd:"" help:"List API tokens, newest first."`
	Revoke tokenRevoke `cmd:"" help:"End an API token at once."`
}

type tokenCreate struct {
	Name      string `arg:"" help:"What the token is for."`
	ExpiresIn *span  `xor:"expiry" placeholder:"LENGTH" help:"How long it lasts, such as 30d. Default: for ever."`
	ExpiresAt string `xor:"expiry" placeholder:"TIME" help:"When it ends."`
}

func (c *tokenCreate) Run(ctx context.Context, r *remote, parent *tokenCommands) error {
	userID, err := optionalID(ctx, parent.User, r.userID)
	if err != nil {
		return err
	}
	req := &pb.CreateTokenRequest{Name: c.Name, UserId: userID}
	if c.ExpiresIn != nil {
		req.ExpiresAt = timestamppb.New(time.Now().Add(c.ExpiresIn.duration()))
	} else if c.ExpiresAt != "" {
		if req.ExpiresAt, err = parseTime("--expires-at", c.ExpiresAt, time.Local); err != nil {
			return err
		}
	}
	token, err := r.Account.CreateToken(ctx, req)
	if err != nil {
		return err
	}
	r.notef("Created token %s (%s). %s", token.Name, token.Id, shownOnce)
	return r.confirm(token, "%s", token.GetToken())
}

type tokenList struct{ Paging }

func (c *tokenList) Run(ctx context.Context, r *remote, parent *tokenCommands) error {
	userID, err := optionalID(ctx, parent.User, r.userID)
	if err != nil {
		return err
	}
	t := table[*pb.Token]{
		header: []string{"NAME", "STATE", "CREATED", "EXPIRES", "ID"},
		row: func(t *pb.Token) []string {
			return []string{clip(t.Name, nameWidth), tokenState(t), localTime(t.CreatedAt), cmp.Or(localTime(t.ExpiresAt), "never"), t.Id}
		},
		empty: "No tokens. Make one with `belfry token create NAME`.",
	}
	return printList(r, c.Paging, t, (*pb.ListTokensResponse).GetItems, func(limit *int32, cursor string) (*pb.ListTokensResponse, error) {
		return r.Account.ListTokens(ctx, &pb.ListTokensRequest{Limit: limit, Cursor: cursor, UserId: userID})
	})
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

func (c *tokenRevoke) Run(ctx context.Context, r *remote, parent *tokenCommands) error {
	userID, err := optionalID(ctx, parent.User, r.userID)
	if err != nil {
		return err
	}
	id, err := idOf("token", c.Ref, r.AllTokens(ctx, &pb.ListTokensRequest{UserId: userID}))
	if _, unknown := errors.AsType[unknownNameError](err); unknown {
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
	return r.confirm(answer, "Revoked token %s.", c.Ref)
}

package manage

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// SecretCommands are those of `belfry secret`.
type SecretCommands struct {
	console.Connection

	Set    secretSet    `cmd:"" help:"Store a value, from standard input or a hidden prompt."`
	List   secretList   `cmd:"" help:"List the secrets' names, newest first."`
	Delete secretDelete `cmd:"" help:"Remove a secret. Runs of the tasks that still name it fail."`
}

// SecretArg is the argument of a command about one secret.
type SecretArg struct {
	Name string `arg:"" help:"The secret's name."`
}

type secretSet struct {
	SecretArg
	// Without this, the parser's refusal would quote the value.
	Stray []string `arg:"" optional:"" name:"no-value" help:"A value is refused here, since other accounts can read a command line."`
}

func (c *secretSet) Run(ctx context.Context, r *console.Remote) error {
	if len(c.Stray) > 0 || strings.Contains(c.Name, "=") {
		return console.BadInput("give only the name here, and the value on standard input: other accounts can read a command line")
	}
	value, err := console.ReadSecret(ctx, r.IO, "Value of "+c.Name)
	if err != nil {
		return err
	}
	secret, err := r.Secrets.SetSecret(ctx, &pb.SetSecretRequest{Name: c.Name, Value: value})
	if err != nil {
		return err
	}
	return r.Confirm(secret, "Stored the secret %s.", secret.Name)
}

type secretList struct{ console.Paging }

func (c *secretList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Secret]{
		Header: []string{"NAME", "CREATED", "UPDATED"},
		Row: func(s *pb.Secret) []string {
			return []string{s.Name, console.LocalTime(s.CreatedAt), console.LocalTime(s.UpdatedAt)}
		},
		Empty: "No secrets yet. Store one with `belfry secret set NAME`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Secrets.ListSecrets, &pb.ListSecretsRequest{}, (*pb.ListSecretsResponse).GetItems)
}

type secretDelete struct {
	SecretArg
	console.ForceFlag
}

func (c *secretDelete) Run(ctx context.Context, r *console.Remote) error {
	return c.Remove(ctx, r, fmt.Sprintf("Deleted the secret %s.", c.Name), func(force bool) (*emptypb.Empty, error) {
		return r.Secrets.DeleteSecret(ctx, &pb.DeleteSecretRequest{Name: c.Name, Force: &force})
	})
}

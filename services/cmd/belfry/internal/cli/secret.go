package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type secretCommands struct {
	Connection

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

func (c *secretSet) Run(ctx context.Context, r *remote) error {
	if len(c.Stray) > 0 || strings.Contains(c.Name, "=") {
		return badInput("give only the name here, and the value on standard input: other accounts can read a command line")
	}
	value, err := readSecret(ctx, r.IO, "Value of "+c.Name)
	if err != nil {
		return err
	}
	secret, err := r.Secrets.SetSecret(ctx, &pb.SetSecretRequest{Name: c.Name, Value: value})
	if err != nil {
		return err
	}
	return r.confirm(secret, "Stored the secret %s.", secret.Name)
}

// readSecret takes a value from a hidden prompt, or from standard input if that is not a terminal.
func readSecret(ctx context.Context, streams *IO, what string) (string, error) {
	if file, ok := streams.In.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return askHidden(ctx, file, streams.Err, oneLine(what)+" (hidden): ")
	}
	value, err := readText("the value", "-", streams.In)
	// The newline after a single line is echo's or an editor's. A key file needs its last one.
	if line, rest, ended := strings.Cut(value, "\n"); ended && rest == "" {
		value = strings.TrimSuffix(line, "\r")
	}
	return value, err
}

// askHidden reads a line with no echo, and gives the echo back even after Ctrl-C.
func askHidden(ctx context.Context, terminal *os.File, prompt io.Writer, question string) (string, error) {
	fd := int(terminal.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(prompt, question)
	defer fmt.Fprintln(prompt)
	var line []byte
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(fd)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(fd, before))
	case err := <-read:
		if !utf8.Valid(line) {
			return "", badInput("the value: is not UTF-8 text")
		}
		return string(line), err
	}
}

type secretList struct{ Paging }

func (c *secretList) Run(ctx context.Context, r *remote) error {
	t := table[*pb.Secret]{
		header: []string{"NAME", "CREATED", "UPDATED"},
		row:    func(s *pb.Secret) []string { return []string{s.Name, localTime(s.CreatedAt), localTime(s.UpdatedAt)} },
		empty:  "No secrets yet. Store one with `belfry secret set NAME`.",
	}
	return printList(r, c.Paging, t, (*pb.ListSecretsResponse).GetItems, func(limit *int32, cursor string) (*pb.ListSecretsResponse, error) {
		return r.Secrets.ListSecrets(ctx, &pb.ListSecretsRequest{Limit: limit, Cursor: cursor})
	})
}

type secretDelete struct{ SecretArg }

func (c *secretDelete) Run(ctx context.Context, r *remote) error {
	answer, err := r.Secrets.DeleteSecret(ctx, &pb.DeleteSecretRequest{Name: c.Name})
	if err != nil {
		return err
	}
	return r.confirm(answer, "Deleted the secret %s.", c.Name)
}

package main

import (
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/completion"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c completionCommand) Run(streams *console.IO) error {
	_, err := io.WriteString(streams.Out, completion.Script(c.Shell))
	return err
}

// completeCommand is what those scripts call, with the words after `belfry`, up to the one that is being typed.
type completeCommand struct {
	Words []string `arg:"" optional:""`
}

func (c completeCommand) Run(streams *console.IO) error {
	named := ""
	if len(c.Words) > 1 {
		named = c.Words[0]
	}
	for _, candidate := range completion.Candidates(kong.Must(grammar(named)).Model.Node, c.Words) {
		if _, err := fmt.Fprintf(streams.Out, "%s\t%s\n", candidate.Word, candidate.Help); err != nil {
			return err
		}
	}
	return nil
}

package cli

import (
	"context"

	"go.yaml.in/yaml/v3"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/taskfile"
)

type exportCommand struct{ Connection }

func (*exportCommand) Run(ctx context.Context, r *remote) error {
	server, err := r.server(ctx)
	if err != nil {
		return err
	}
	file, err := taskfile.Write(server.Export())
	if err != nil {
		return err
	}
	if r.json {
		var plain any
		if err := yaml.Unmarshal(file, &plain); err != nil {
			return err
		}
		return writePlainJSON(r.Out, plain)
	}
	_, err = r.Out.Write(file)
	return err
}

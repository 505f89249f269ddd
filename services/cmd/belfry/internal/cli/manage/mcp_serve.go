package manage

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/assistant"
	"github.com/belfry-scheduler/belfry/services/internal/process"
)

type mcpServe struct {
	AllowCommands bool `help:"Let the assistant write shell commands."`
}

func (c mcpServe) Run(ctx context.Context, r *console.Remote, streams *console.IO) error {
	server := assistant.NewServer(r.Client, assistant.Options{AllowCommands: c.AllowCommands, Version: process.Version()})
	if err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(streams.In), Writer: keptOpen{streams.Out}}); ctx.Err() == nil {
		return err
	}
	return nil
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

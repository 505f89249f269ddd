package client

import (
	"context"
	"slices"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const uploadChunkBytes = 256 << 10

// InstallPlugin installs a WASM plugin, or upgrades the one of its name. Executors then load it: see [Client.WaitForPlugin].
func (c *Client) InstallPlugin(ctx context.Context, manifest *pb.PluginManifest, module []byte) (*pb.Plugin, error) {
	stream, err := c.Plugins.InstallPlugin(ctx)
	if err != nil {
		return nil, err
	}
	// A send fails once the server has answered, and the answer says why.
	err = stream.Send(&pb.InstallPluginRequest{Manifest: manifest})
	for chunk := range slices.Chunk(module, uploadChunkBytes) {
		if err == nil {
			err = stream.Send(&pb.InstallPluginRequest{Module: chunk})
		}
	}
	return stream.CloseAndRecv()
}

// WaitForPlugin returns a plugin once it is no longer loading.
func (c *Client) WaitForPlugin(ctx context.Context, name string) (*pb.Plugin, error) {
	return poll(ctx, &poller{}, c.Plugins.GetPlugin, &pb.GetPluginRequest{Name: name}, func(p *pb.Plugin) bool { return p.Status != vocab.PluginLoading })
}

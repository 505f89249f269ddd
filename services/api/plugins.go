package api

import (
	"cmp"
	"context"
	"errors"
	"io"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

type pluginService struct{ store *stores.Stores }

func (s *pluginService) ListHandlers(ctx context.Context, _ *pb.ListHandlersRequest) (*pb.ListHandlersResponse, error) {
	items, err := s.store.Catalog.ListHandlers(ctx, rpc.Caller(ctx))
	return &pb.ListHandlersResponse{Items: items}, err
}

func (s *pluginService) InstallPlugin(stream pb.PluginService_InstallPluginServer) error {
	var manifest *pb.PluginManifest
	var module []byte
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		manifest, module = cmp.Or(manifest, part.Manifest), append(module, part.Module...)
		if len(module) > pluginspec.MaxModuleBytes {
			return fault.Invalid("module", "must be at most %d bytes", pluginspec.MaxModuleBytes)
		}
	}
	if manifest == nil {
		return fault.Invalid("manifest", "is required")
	}
	spec, err := pluginspec.NewWASM(manifest, module)
	if err != nil {
		return err
	}
	plugin, err := s.store.Catalog.InstallPlugin(stream.Context(), spec, module)
	if err != nil {
		return err
	}
	return stream.SendAndClose(plugin)
}

func (s *pluginService) ListPlugins(ctx context.Context, _ *pb.ListPluginsRequest) (*pb.ListPluginsResponse, error) {
	items, err := s.store.Catalog.ListPlugins(ctx)
	return &pb.ListPluginsResponse{Items: items}, err
}

func (s *pluginService) GetPlugin(ctx context.Context, req *pb.GetPluginRequest) (*pb.Plugin, error) {
	return s.store.Catalog.GetPlugin(ctx, req.Name)
}

func (s *pluginService) UpdatePlugin(ctx context.Context, req *pb.UpdatePluginRequest) (*pb.Plugin, error) {
	if req.Enabled == nil {
		return nil, fault.Invalid("enabled", "is required")
	}
	return s.store.Catalog.EnablePlugin(ctx, req.Name, *req.Enabled)
}

func (s *pluginService) RemovePlugin(ctx context.Context, req *pb.RemovePluginRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Catalog.RemovePlugin(ctx, rpc.Caller(ctx), req.Name, forced(req.Force))
}

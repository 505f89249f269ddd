package api

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/patch"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

type integrationService struct {
	store *stores.Stores
	vault vault.Vault
}

func (s *integrationService) CreateIntegration(ctx context.Context, req *pb.CreateIntegrationRequest) (*pb.Integration, error) {
	who := rpc.Caller(ctx)
	teams, err := s.store.Accounts.ListTeams(ctx, who)
	if err := fault.First(err, checkIntegration(who, req.Integration), checkTeams(req.Integration.GetTeamIds(), teams)); err != nil {
		return nil, err
	}
	return s.store.Catalog.CreateIntegration(ctx, s.vault, who.TenantID, req.Integration)
}

func (s *integrationService) ListIntegrations(ctx context.Context, req *pb.ListIntegrationsRequest) (*pb.ListIntegrationsResponse, error) {
	who := rpc.Caller(ctx)
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err := fault.First(err, fault.OneOf("kind", &req.Kind, "", vocab.IntegrationApp, vocab.IntegrationMCP, vocab.IntegrationAgent)); err != nil {
		return nil, err
	}
	items, next, err := s.store.Catalog.ListIntegrations(ctx, who, req.Kind, page)
	if err == nil && !who.Admin {
		for i, whole := range items {
			items[i] = &pb.Integration{
				Id: whole.Id, Kind: whole.Kind, Name: whole.Name, Description: whole.Description, Disabled: whole.Disabled, CreatedAt: whole.CreatedAt,
			}
		}
	}
	return &pb.ListIntegrationsResponse{Items: items, NextCursor: next}, err
}

func (s *integrationService) UpdateIntegration(ctx context.Context, req *pb.UpdateIntegrationRequest) (*pb.Integration, error) {
	who, id := rpc.Caller(ctx), rpc.ID(req.Id)
	teams, err := s.store.Accounts.ListTeams(ctx, who)
	if err != nil {
		return nil, err
	}
	changes := req.Integration
	paths := patch.Paths(changes, req.UpdateMask)
	// An answer that is sent back has the secrets empty, and says that they are there.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return path == "credential" && changes.GetCredential() == "" && changes.GetHasCredential() ||
			path == "env" && len(changes.GetEnv()) == 0 && len(changes.GetEnvNames()) > 0
	})
	return s.store.Catalog.UpdateIntegration(ctx, s.vault, who.TenantID, id, func(integration *pb.Integration) error {
		before := proto.CloneOf(integration)
		if err := patch.Apply(integration, changes, paths); err != nil {
			return err
		}
		if integration.Url == catalog.ShownURL(before.Url) {
			integration.Url = before.Url
		}
		switch {
		case !strings.EqualFold(integration.Kind, before.Kind) || integration.Name != before.Name:
			return fault.Invalid("", "kind and name cannot change, because policies and grants name them")
		case integration.Url != before.Url && before.Credential != "" && !slices.Contains(paths, "credential"):
			return fault.Invalid("credential", "must be given again with a new url, which would otherwise be sent the old one")
		}
		return fault.First(checkIntegration(who, integration), checkTeams(catalog.Added(integration.TeamIds, before.TeamIds), teams))
	})
}

func (s *integrationService) DeleteIntegration(ctx context.Context, req *pb.DeleteIntegrationRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.Catalog.DeleteIntegration(ctx, rpc.Caller(ctx), rpc.ID(req.Id), forced(req.Force))
}

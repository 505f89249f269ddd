package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const maxSecretBytes = 64 << 10

type secretService struct {
	store *stores.Stores
	vault vault.Vault
}

func (s *secretService) SetSecret(ctx context.Context, req *pb.SetSecretRequest) (*pb.Secret, error) {
	if err := fault.First(taskspec.CheckSecretName("name", req.Name), fault.Required("value", req.Value, maxSecretBytes)); err != nil {
		return nil, err
	}
	if err := s.store.Ownership.GuardSecret(ctx, rpc.Caller(ctx), req.Name); err != nil {
		return nil, err
	}
	return s.store.Catalog.SetSecret(ctx, s.vault, rpc.Caller(ctx), req.Name, req.Value)
}

func (s *secretService) ListSecrets(ctx context.Context, req *pb.ListSecretsRequest) (*pb.ListSecretsResponse, error) {
	page, err := postgres.NewPageRequest(req.Limit, req.Cursor)
	if err != nil {
		return nil, err
	}
	items, next, err := s.store.Catalog.ListSecrets(ctx, rpc.Caller(ctx), page)
	return &pb.ListSecretsResponse{Items: items, NextCursor: next}, err
}

func (s *secretService) DeleteSecret(ctx context.Context, req *pb.DeleteSecretRequest) (*emptypb.Empty, error) {
	if err := s.store.Ownership.GuardSecret(ctx, rpc.Caller(ctx), req.Name); err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, s.store.Catalog.DeleteSecret(ctx, rpc.Caller(ctx), req.Name, forced(req.Force))
}

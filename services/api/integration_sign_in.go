package api

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/mcpauth"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *integrationService) signIns() mcpauth.Client {
	return mcpauth.Client{Catalog: s.store.Catalog, Vault: s.vault, PrivateHosts: s.store.Accounts.PrivateHosts}
}

func (s *integrationService) StartIntegrationSignIn(ctx context.Context, req *pb.StartIntegrationSignInRequest) (*pb.StartIntegrationSignInResponse, error) {
	if err := checkSignIn(req); err != nil {
		return nil, err
	}
	address, err := s.signIns().Start(ctx, rpc.Caller(ctx).TenantID, rpc.ID(req.Id), req)
	return &pb.StartIntegrationSignInResponse{AuthorizationUrl: address}, err
}

func checkSignIn(req *pb.StartIntegrationSignInRequest) error {
	u, err := url.Parse(req.RedirectUrl)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname())):
		return fault.Invalid("redirect_url", "must be https, or http on localhost, as OAuth requires: `belfry mcp sign-in` works without either")
	case req.ClientSecret != "" && req.ClientId == "":
		return fault.Invalid("client_id", "is required with a client's secret")
	}
	return fault.MaxBytes("redirect_url, the client and scopes together", req.RedirectUrl+req.ClientId+req.ClientSecret+strings.Join(req.Scopes, " "), maxIntegrationTextBytes)
}

func (s *integrationService) FinishIntegrationSignIn(ctx context.Context, req *pb.FinishIntegrationSignInRequest) (*pb.Integration, error) {
	if err := fault.MaxBytes("query", req.Query, maxIntegrationTextBytes); err != nil {
		return nil, err
	}
	return s.signIns().Finish(ctx, rpc.Caller(ctx).TenantID, req.Query)
}

func (s *integrationService) DeleteIntegrationSignIn(ctx context.Context, req *pb.DeleteIntegrationSignInRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.signIns().SignOut(ctx, rpc.Caller(ctx).TenantID, rpc.ID(req.Id))
}

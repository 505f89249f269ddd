package account

import (
	"context"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/api/internal/sso"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

func (s *accountService) GetIdentity(ctx context.Context, req *pb.GetIdentityRequest) (*pb.Identity, error) {
	user, err := s.linkable(ctx, req.UserId)
	if err != nil {
		return nil, err
	}
	subject, err := s.store.Subject(ctx, rpc.Caller(ctx).TenantID, user, s.sso.Issuer)
	return &pb.Identity{Issuer: s.sso.Issuer, Subject: subject}, err
}

func (s *accountService) SetIdentity(ctx context.Context, req *pb.SetIdentityRequest) (*pb.Identity, error) {
	user, err := s.linkable(ctx, req.UserId)
	if err := fault.First(err, fault.MaxBytes("subject", req.Subject, sso.MaxSubjectBytes)); err != nil {
		return nil, err
	}
	err = s.store.Link(ctx, rpc.Caller(ctx).TenantID, user, accounts.Identity{Issuer: s.sso.Issuer, Subject: req.Subject})
	return &pb.Identity{Issuer: s.sso.Issuer, Subject: req.Subject}, err
}

// linkable returns a user of the caller's tenant, if single sign-on is set up for that tenant.
// Otherwise another tenant's admin could link a person's subject to a user of their own.
func (s *accountService) linkable(ctx context.Context, id string) (uuid.UUID, error) {
	user, err := s.holder(ctx, id)
	if err != nil {
		return user, err
	}
	if s.sso == nil {
		return user, fault.Conflict("single sign-on is not set up: see --oidc-issuer")
	}
	tenant, err := s.sso.TenantID(ctx)
	if err == nil && tenant != rpc.Caller(ctx).TenantID {
		err = fault.Conflict("single sign-on is set up for another tenant")
	}
	return user, err
}

package account

import (
	"context"
	"crypto/sha256"
	"encoding/base64"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
)

type signInService struct {
	store   *accounts.Store
	options *pb.SignInOptions
}

func (s *signInService) SignIn(ctx context.Context, req *pb.SignInRequest) (*pb.SignInResponse, error) {
	if req.LinkOnly && rpc.Caller(ctx).Credential != core.ByLink {
		return nil, fault.Unauthenticated("this is not the code of a sign-in link")
	}
	token, err := s.store.SignIn(ctx, rpc.Caller(ctx), req.Verifier)
	return &pb.SignInResponse{Token: token}, err
}

func (s *signInService) SignOut(ctx context.Context, _ *pb.SignOutRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.store.SignOut(ctx, rpc.Caller(ctx))
}

func (s *signInService) GetSignInOptions(context.Context, *pb.GetSignInOptionsRequest) (*pb.SignInOptions, error) {
	return s.options, nil
}

func (s *accountService) CreateLoginCode(ctx context.Context, req *pb.CreateLoginCodeRequest) (*pb.LoginCode, error) {
	if digest, err := base64.RawURLEncoding.DecodeString(req.Challenge); err != nil || len(digest) != sha256.Size {
		return nil, fault.Invalid("challenge", "is not what `belfry login` makes: open its whole link again")
	}
	code, err := s.store.CreateLoginCode(ctx, rpc.Caller(ctx), req.Challenge)
	return &pb.LoginCode{Code: code}, err
}

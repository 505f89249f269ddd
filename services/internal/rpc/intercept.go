package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"google.golang.org/grpc"
)

func (s *Server) interceptUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (answer any, err error) {
	err = s.guard(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		if err = s.checkRequest(ctx, info.FullMethod, request); err == nil {
			answer, err = handle(ctx, request)
		}
		return err
	})
	return answer, err
}

func (s *Server) interceptStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return s.guard(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		return handle(service, checkedStream{stream, ctx, s, info})
	})
}

// guard runs a call if its caller may make it, with that caller in its context. Any failure, even a panic, becomes a status.
func (s *Server) guard(ctx context.Context, method string, call func(context.Context) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		err = toStatus(ctx, s.log, method, err)
	}()
	withCaller, err := authenticate(ctx, s.find)
	if err != nil {
		return err
	}
	if err := s.rates.admit(withCaller); err != nil {
		return err
	}
	return call(withCaller)
}

func (s *Server) checkRequest(ctx context.Context, method string, request any) error {
	if err := checkText(request); err != nil {
		return err
	}
	return s.checkSubject(ctx, method, request)
}

// A checkedStream carries its caller, and checks each request that it receives.
type checkedStream struct {
	grpc.ServerStream
	ctx    context.Context
	server *Server
	info   *grpc.StreamServerInfo
}

func (s checkedStream) Context() context.Context { return s.ctx }

func (s checkedStream) RecvMsg(request any) error {
	switch err := s.ServerStream.RecvMsg(request); {
	case err == nil:
		return s.server.checkRequest(s.ctx, s.info.FullMethod, request)
	case errors.Is(err, io.EOF) && s.info.IsClientStream:
		// Without this check, an upload that was held open could make a change long after its caller's access had ended.
		return cmp.Or(Reauthenticate(s.ctx, s.server.find), err)
	default:
		return err
	}
}

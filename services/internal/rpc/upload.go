package rpc

import (
	"errors"
	"io"

	"google.golang.org/grpc"
)

// recheckUploads authenticates a client's stream again once all of it has come.
// Otherwise a stream that was held open could make a change long after its caller's access had ended.
func recheckUploads(find Authenticator) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		if info.IsClientStream {
			stream = upload{stream, find}
		}
		return handler(server, stream)
	}
}

type upload struct {
	grpc.ServerStream
	find Authenticator
}

func (u upload) RecvMsg(message any) error {
	err := u.ServerStream.RecvMsg(message)
	if errors.Is(err, io.EOF) {
		if refusal := Reauthenticate(u.Context(), u.find); refusal != nil {
			return refusal
		}
	}
	return err
}

package rpc

import (
	"context"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// ID reads the ID of a thing. Nothing has a malformed ID, so that is read as one which will not be found.
func ID(text string) uuid.UUID {
	if id, err := uuid.Parse(text); err == nil {
		return id
	}
	return uuid.Max
}

func unaryText(ctx context.Context, req any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	if err := checkText(req); err != nil {
		return nil, err
	}
	return next(ctx, req)
}

func streamText(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	return next(server, checkedStream{stream, checkText})
}

// A checkedStream refuses each request that check does.
type checkedStream struct {
	grpc.ServerStream
	check func(req any) error
}

func (s checkedStream) RecvMsg(req any) error {
	if err := s.ServerStream.RecvMsg(req); err != nil {
		return err
	}
	return s.check(req)
}

// checkText refuses NUL anywhere in a request, because PostgreSQL can neither store nor search for it.
func checkText(req any) error {
	return protorange.Options{Stable: true}.Range(req.(proto.Message).ProtoReflect(), func(at protopath.Values) error {
		last := at.Index(-1)
		text, _ := last.Value.Interface().(string)
		if last.Step.Kind() == protopath.MapIndexStep {
			text += last.Step.MapIndex().String()
		}
		if strings.ContainsRune(text, 0) {
			return fault.Invalid(fieldPath(at.Path), "must not hold a NUL character")
		}
		return nil
	}, nil)
}

func fieldPath(path protopath.Path) string {
	var names []string
	for _, step := range path {
		if field := step.FieldDescriptor(); field != nil && field.ParentFile().Package() != "google.protobuf" {
			names = append(names, string(field.Name()))
		}
	}
	return strings.Join(names, ".")
}

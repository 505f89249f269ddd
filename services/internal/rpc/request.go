package rpc

import (
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// ID reads the ID of a thing. A malformed one becomes an ID that nothing has, so that the thing is not found.
func ID(text string) uuid.UUID {
	if id, err := uuid.Parse(text); err == nil {
		return id
	}
	return uuid.Max
}

// OptionalID is [ID] for a field that may be empty, which gives nil.
func OptionalID(text string) *uuid.UUID {
	if text == "" {
		return nil
	}
	return new(ID(text))
}

// FilterID is [OptionalID] for a field in which a malformed ID is refused.
func FilterID(field, text string) (*uuid.UUID, error) {
	if text != "" && uuid.Validate(text) != nil {
		return nil, fault.Invalid(field, "is not an ID")
	}
	return OptionalID(text), nil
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

// Package patch applies an update request's field mask.
package patch

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// Paths returns the mask's paths or, without a mask, the fields that changes sets.
func Paths(changes proto.Message, mask *fieldmaskpb.FieldMask) []string {
	paths := mask.GetPaths()
	if len(paths) == 0 {
		changes.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
			paths = append(paths, string(field.Name()))
			return true
		})
	}
	return paths
}

// Apply copies the fields at paths from changes to target, clearing those that
// changes leaves unset. Lists, maps and well-known types are replaced whole.
func Apply(target, changes proto.Message, paths []string) error {
	for _, path := range paths {
		if !apply(target.ProtoReflect(), changes.ProtoReflect(), path) {
			return fault.Invalid("update_mask", "unknown field %.80q", path)
		}
	}
	return nil
}

func apply(target, changes protoreflect.Message, path string) bool {
	name, rest, nested := strings.Cut(path, ".")
	field := target.Descriptor().Fields().ByName(protoreflect.Name(name))
	switch {
	case field == nil:
		return false
	case nested && field.Message() == nil:
		return false
	case nested && field.Cardinality() != protoreflect.Repeated && field.Message().ParentFile().Package() != "google.protobuf":
		// Clearing part of a message that is not there must not make it.
		if !target.Has(field) && !changes.Has(field) {
			target = target.New()
		}
		return apply(target.Mutable(field).Message(), changes.Get(field).Message(), rest)
	case changes.Has(field):
		target.Set(field, changes.Get(field))
	default:
		target.Clear(field)
	}
	return true
}

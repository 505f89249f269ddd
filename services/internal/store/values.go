package store

import (
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"
)

var (
	encodeJSON = protojson.MarshalOptions{UseProtoNames: true}
	// During an upgrade, a newer process may have written fields that this one does not know.
	decodeJSON = protojson.UnmarshalOptions{DiscardUnknown: true}
)

// newID returns an ID that sorts after every earlier one of this process.
func newID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func nullIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func stamp(t *time.Time) *timestamppb.Timestamp {
	if t == nil {
		return nil
	}
	return timestamppb.New(*t)
}

func idText(id *uuid.UUID) *string {
	if id == nil {
		return nil
	}
	return new(id.String())
}

func mapped[T, U any](in []T, convert func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

package postgres

import (
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// NewID returns an ID that sorts after every earlier one of this process.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// Value returns what p points to, or the zero value for NULL.
func Value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// NullIfZero has the zero value stored as NULL.
func NullIfZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// Timestamp returns a column that may be NULL as the API has it.
func Timestamp(t *time.Time) *timestamppb.Timestamp {
	if t == nil {
		return nil
	}
	return timestamppb.New(*t)
}

// IDText returns a column that may be NULL as the API has it.
func IDText(id *uuid.UUID) *string {
	if id == nil {
		return nil
	}
	return new(id.String())
}

// Map converts each element of a slice.
func Map[T, U any](in []T, convert func(T) U) []U {
	out := make([]U, len(in))
	for i, v := range in {
		out[i] = convert(v)
	}
	return out
}

// Package fault makes the errors that a caller of the API is meant to read.
// Any other error is logged, and the caller learns only that something failed.
package fault

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
)

// Error is a refusal, in words for the caller.
type Error struct {
	Code codes.Code
	// Field is the part of the request at fault, if one is.
	Field  string
	Reason string
	// Tasks are those that the refusal is about, if there are any. OtherTasks counts more, which it does not name.
	Tasks      []Task
	OtherTasks int
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Reason
	}
	return e.Field + ": " + e.Reason
}

// Is reports whether err is a refusal with the code.
func Is(err error, code codes.Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Invalid refuses a field's value.
func Invalid(field, format string, args ...any) error {
	return &Error{Code: codes.InvalidArgument, Field: field, Reason: fmt.Sprintf(format, args...)}
}

// NotFound says that a thing does not exist. It is also the answer for what is someone else's.
func NotFound(what string) error {
	return &Error{Code: codes.NotFound, Reason: "no such " + what}
}

// Conflict refuses what the present state does not allow.
func Conflict(format string, args ...any) error {
	return &Error{Code: codes.FailedPrecondition, Reason: fmt.Sprintf(format, args...)}
}

// Stale is a [Conflict] with what a field expected to find.
func Stale(field, format string, args ...any) error {
	return &Error{Code: codes.FailedPrecondition, Field: field, Reason: fmt.Sprintf(format, args...)}
}

// Forbidden refuses what the caller may not do.
func Forbidden(format string, args ...any) error {
	return &Error{Code: codes.PermissionDenied, Reason: fmt.Sprintf(format, args...)}
}

// Unauthenticated refuses a caller who is not known.
func Unauthenticated(reason string) error {
	return &Error{Code: codes.Unauthenticated, Reason: reason}
}

// TooMany refuses a caller who is past a quota or a rate.
func TooMany(format string, args ...any) error {
	return &Error{Code: codes.ResourceExhausted, Reason: fmt.Sprintf(format, args...)}
}

// Unavailable refuses what may work if it is asked again.
func Unavailable(reason string) error {
	return &Error{Code: codes.Unavailable, Reason: reason}
}

// First returns the first error that is not nil.
func First(errs ...error) error { return cmp.Or(errs...) }

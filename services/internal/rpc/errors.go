package rpc

import (
	"context"
	"errors"
	"log/slog"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
)

var errNoDatabase = status.Error(codes.Unavailable, "the database does not answer: try again shortly")

// toStatus decides what a caller learns of an error. Whatever was not written
// for the caller may quote other people's data, and goes only to the log.
func toStatus(ctx context.Context, log *slog.Logger, method string, err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal.Status().Err()
	}
	if _, ok := status.FromError(err); ok {
		return err
	}
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	log.ErrorContext(ctx, "a call failed", "method", method, "error", err)
	switch {
	case postgres.DiskFull(err):
		return status.Error(codes.Unavailable, "the database's disk is full: an operator must make room on it")
	case postgres.Outage(err):
		return errNoDatabase
	}
	return status.Error(codes.Internal, "something failed inside Belfry: the server's log has the cause")
}

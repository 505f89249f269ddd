package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// ListHandlers returns the handlers that the caller's tasks may use.
func (s *Store) ListHandlers(ctx context.Context, who core.Caller) ([]*pb.HandlerInfo, error) {
	rows, err := s.db.Queries.ListHandlers(ctx, who.Operator && !who.InTeam())
	return postgres.Map(rows, func(row dbgen.Handler) *pb.HandlerInfo {
		return &pb.HandlerInfo{Ref: row.Ref, Description: row.Description, ParamsSchema: row.ParamsSchema, OperatorsOnly: row.OperatorsOnly, Available: row.Available}
	}), err
}

// checkHandler refuses a call that the handler would not take, or that is not for the task's owner to make.
func checkHandler(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, call, before *pb.Handler) error {
	if call == nil {
		return nil
	}
	if !proto.Equal(call.Params, before.GetParams()) {
		if err := taskspec.CheckExactNumbers("handler.params", call.Params); err != nil {
			return err
		}
	}
	handler, err := q.ShareHandler(ctx, owner, call.Ref)
	switch {
	case errors.Is(err, pgx.ErrNoRows) && proto.Equal(call, before):
		return nil
	case errors.Is(err, pgx.ErrNoRows):
		return fault.Invalid("handler.ref", "no plugin has declared %s: start its executor or install it first", call.Ref)
	case err != nil:
		return err
	case !handler.Permitted:
		return fault.Forbidden("only an operator may use the handler %s, and only in a task of their own", call.Ref)
	}
	schema, err := pluginspec.NewSchema(handler.ParamsSchema)
	if err == nil {
		_, err = schema.Check(call.Params)
	}
	return err
}

// WatchHandlers marks a built-in handler as gone once no executor has had it for grace.
func (s *Store) WatchHandlers(ctx context.Context, grace time.Duration) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		if err := q.SeeHandlers(ctx); err != nil {
			return err
		}
		if err := q.MissHandlers(ctx, grace); err != nil {
			return err
		}
		return q.RefreshHandlers(ctx)
	})
}

func saveHandlers(ctx context.Context, q *dbgen.Queries, spec pluginspec.Spec) error {
	for _, handler := range spec.Handlers {
		row := dbgen.UpsertHandlerParams{Ref: spec.Ref(handler.Name), Plugin: spec.Name, Description: handler.Description, ParamsSchema: handler.ParamsSchema, OperatorsOnly: handler.OperatorsOnly}
		if err := q.UpsertHandler(ctx, row); err != nil {
			return err
		}
	}
	return refreshHandlers(ctx, q)
}

// refreshHandlers works out again which handlers are available, and tells the other services.
func refreshHandlers(ctx context.Context, q *dbgen.Queries) error {
	if err := q.RefreshHandlers(ctx); err != nil {
		return err
	}
	return postgres.Signal(ctx, q, postgres.PluginsChanged)
}

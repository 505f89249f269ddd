package scheduling

import (
	"context"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const tasksSettledAtOnce = 100

// runnable reports whether the task's handler is available, or it has none.
func (t *lockedTask) runnable(ctx context.Context) (bool, error) {
	ref, isHandler := policy.HandlerRef(t.rules.Route)
	if !isHandler {
		return true, nil
	}
	handler, err := t.q.ShareHandler(ctx, t.OwnerID, ref)
	return handler.Available, err
}

func (t *lockedTask) checkRunnable(ctx context.Context) error {
	if t.rules.Route == policy.RouteMonitor {
		return errMonitor
	}
	runnable, err := t.runnable(ctx)
	if err == nil && !runnable {
		return fault.Conflict("the task's plugin is disabled, gone or failed")
	}
	return err
}

// followPlugin pauses an active task that cannot run, and undoes that once it can. It leaves any other pause alone.
func (t *lockedTask) followPlugin(ctx context.Context) error {
	switch runnable, err := t.runnable(ctx); {
	case err != nil:
		return err
	case !runnable && t.PauseReason == nil:
		return t.pause(ctx, vocab.PausePluginUnavailable)
	case !runnable || postgres.Value(t.PauseReason) != vocab.PausePluginUnavailable:
		return nil
	}
	// Whatever keeps the task from resuming must not keep it waiting for its plugin.
	if err := t.resume(ctx); fault.Is(err, codes.FailedPrecondition) {
		return t.pause(ctx, vocab.PauseMaxExecutions)
	} else if err != nil {
		return t.pause(ctx, vocab.PauseScheduleInvalid)
	}
	return nil
}

// SettleTasks pauses or resumes some of the tasks whose handler has gone or come back, and reports whether more may be left.
func (s *Store) SettleTasks(ctx context.Context) (more bool, err error) {
	handlers, err := s.db.Queries.UnsettledHandlers(ctx)
	if err != nil {
		return false, err
	}
	for _, handler := range handlers {
		if err := s.db.Tx(ctx, func(q *dbgen.Queries) error { return s.settle(ctx, q, handler) }); err != nil {
			return false, err
		}
	}
	return len(handlers) > 0, nil
}

func (s *Store) settle(ctx context.Context, q *dbgen.Queries, handler dbgen.UnsettledHandlersRow) error {
	route := policy.HandlerRoute(handler.Ref)
	rows, err := q.TasksToSettle(ctx, route, handler.Available, tasksSettledAtOnce)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := s.settleTask(ctx, q, row, handler.Ref); err != nil {
			return err
		}
	}
	if len(rows) > 0 {
		return nil
	}
	if unchanged, err := q.SettleHandler(ctx, handler.Ref, handler.Available); err != nil || unchanged == 0 || handler.Available {
		return err
	}
	waiting, err := q.LockRoute(ctx, route)
	_, err = finishAll(ctx, s, q, cancelled("The plugin became unavailable before the run started."), waiting, err)
	return err
}

func (s *Store) settleTask(ctx context.Context, q *dbgen.Queries, row dbgen.TasksToSettleRow, ref string) error {
	task, err := s.lockState(ctx, q, []uuid.UUID{row.OwnerID}, row.ID)
	if fault.Is(err, codes.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	wasActive := task.PauseReason == nil
	if err := task.followPlugin(ctx); err != nil {
		return err
	}
	if wasActive && task.PauseReason != nil {
		detail := "Its handler, " + ref + ", is unavailable. It resumes by itself when the plugin is back."
		if err := events.Raise(ctx, q, events.Event{Type: vocab.NotifyPaused, TaskID: task.ID, Detail: detail}); err != nil {
			return err
		}
	}
	return task.save(ctx)
}

package scheduling

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

const (
	triggersPerMinute = 60
	maxWaitingRuns    = 100
)

// CreateTrigger gives one of the caller's tasks a new secret in place of any that it had, and returns it.
func (s *Store) CreateTrigger(ctx context.Context, who core.Caller, id uuid.UUID) (string, error) {
	secret, hash := accounts.NewTriggerSecret()
	return secret, s.setTrigger(ctx, who, id, hash)
}

// DeleteTrigger ends a task's trigger.
func (s *Store) DeleteTrigger(ctx context.Context, who core.Caller, id uuid.UUID) error {
	return s.setTrigger(ctx, who, id, nil)
}

func (s *Store) setTrigger(ctx context.Context, who core.Caller, id uuid.UUID, hash []byte) error {
	_, err := s.changeTask(ctx, who, id, func(task *lockedTask) error {
		if hash != nil && task.rules.Route == policy.RouteMonitor {
			return errMonitor
		}
		return task.setTrigger(ctx, hash, &who.ID)
	})
	return err
}

func (t *lockedTask) setTrigger(ctx context.Context, hash []byte, maker *uuid.UUID) error {
	verb := vocab.WasCreated
	if hash == nil {
		if t.TriggerHash == nil {
			return nil
		}
		verb, maker = vocab.WasDeleted, nil
	}
	if err := t.q.SetTrigger(ctx, hash, maker, t.ID); err != nil {
		return err
	}
	return changes.Record(ctx, t.q, changes.About(t.state(), vocab.OfTrigger, verb))
}

// checkTriggerLimits bounds what the holder of a trigger URL can queue.
func (t *lockedTask) checkTriggerLimits(ctx context.Context, loads map[string]policy.Load) error {
	full := func(load policy.Load) bool { return load.Unfinished >= t.rules.MaxInFlight+maxWaitingRuns }
	switch recent, err := t.q.CountTriggered(ctx, t.ID); {
	case err != nil:
		return err
	case t.rules.Route == policy.RouteMonitor:
		return errMonitor
	case t.PauseReason != nil:
		return fault.Conflict("the task is paused")
	case recent >= triggersPerMinute:
		return fault.TooMany("a task may be triggered %d times a minute", triggersPerMinute)
	case slices.ContainsFunc(slices.Collect(maps.Values(loads)), full):
		return fault.TooMany("%d runs of the task are already waiting", maxWaitingRuns)
	}
	return nil
}

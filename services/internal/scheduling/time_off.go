package scheduling

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// pauseUntil is a person's pause. It ends by itself unless until is zero.
func (t *lockedTask) pauseUntil(ctx context.Context, until time.Time) error {
	if !until.IsZero() && !until.After(t.now) && !until.Equal(postgres.Value(t.PausedUntil)) {
		return fault.Invalid("paused_until", "is in the past")
	}
	err := t.pauseManually(ctx)
	t.PausedUntil = postgres.NullIfZero(until)
	return err
}

// EndPauses resumes up to batch tasks whose paused_until has come, and returns their number.
func (s *Store) EndPauses(ctx context.Context, batch int32) (int, error) {
	rows, err := s.db.Queries.EndedPauses(ctx, batch)
	for _, row := range rows {
		err := s.db.Tx(ctx, func(q *dbgen.Queries) error {
			task, err := s.lockState(ctx, q, []uuid.UUID{row.OwnerID}, row.ID)
			if err != nil || task.PausedUntil == nil || task.PausedUntil.After(task.now) {
				return err
			}
			return task.endPause(ctx)
		})
		if err != nil && !fault.Is(err, codes.NotFound) {
			return 0, err
		}
	}
	return len(rows), err
}

// endPause takes the slots from paused_until on, so that one at that very moment runs, and the catch-up rules decide on any since.
func (t *lockedTask) endPause(ctx context.Context) (err error) {
	from := t.PausedUntil.Add(-time.Microsecond)
	t.PausedUntil, t.PauseReason, t.FailureStreak = nil, nil, 0
	if _, unreadable := t.rules.Timetable(t.ID); unreadable != nil {
		t.PauseReason = new(vocab.PauseScheduleInvalid)
	} else if t.rules.Exhausted(int(t.ExecutionCount)) {
		t.PauseReason = new(vocab.PauseMaxExecutions)
	}
	return postgres.InOrder(func() error { return t.start(ctx, from) }, func() error { return t.followPlugin(ctx) }, func() error { return t.save(ctx) })
}

// outsideCalendars returns the slots that are in none of the task's calendars.
func (t *lockedTask) outsideCalendars(ctx context.Context, slots []time.Time, zone *time.Location) ([]time.Time, error) {
	set, err := catalog.Calendars{}.Load(ctx, t.q, t.OwnerID, t.rules.Calendars)
	return slices.DeleteFunc(slots, func(slot time.Time) bool { return set.Containing(slot.In(zone)) != "" }), err
}

package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/calendar"
	"github.com/belfry-scheduler/belfry/services/internal/changes"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

const maxCalendars = 100

// SetCalendar checks and stores one of the caller's calendars. It holds from the next slot on, since no task that names one is written ahead.
func (s *Store) SetCalendar(ctx context.Context, who core.Caller, spec *pb.Calendar) (*pb.Calendar, error) {
	parsed, err := calendar.New(spec)
	if err != nil {
		return nil, err
	}
	return postgres.TxValue(ctx, s.db, func(q *dbgen.Queries) (*pb.Calendar, error) {
		before, err := q.GetCalendar(ctx, who.OwnerID, spec.Name)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return nil, err
		}
		row, err := q.SetCalendar(ctx, dbgen.SetCalendarParams{
			ID: postgres.NewID(), OwnerID: who.OwnerID, Name: spec.Name, Most: maxCalendars,
			Spec: &pb.Calendar{Dates: spec.Dates, Windows: spec.Windows}, Ics: spec.Ics, EventCount: int32(parsed.Events()),
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, fault.Conflict("a user may keep at most %d calendars", maxCalendars)
		} else if err != nil {
			return nil, err
		}
		return calendarMessage(row), changes.Record(ctx, q, changes.Owned(who.OwnerID, vocab.OfCalendar, row.Name, recordedCalendar(before), recordedCalendar(row)))
	})
}

// recordedCalendar returns a calendar with a digest in place of its iCalendar file, or nil for an empty row.
func recordedCalendar(row dbgen.Calendar) *pb.Calendar {
	if row.ID == uuid.Nil {
		return nil
	}
	c := calendarMessage(row)
	if c.Ics != "" {
		c.Ics = fmt.Sprintf("a file with the digest %.6x", sha256.Sum256([]byte(c.Ics)))
	}
	return c
}

// GetCalendar returns one of the caller's calendars.
func (s *Store) GetCalendar(ctx context.Context, who core.Caller, name string) (*pb.Calendar, error) {
	row, err := s.db.Queries.GetCalendar(ctx, who.OwnerID, name)
	return calendarMessage(row), postgres.Found("calendar", err)
}

// ListCalendars returns a page of the caller's calendars, without their iCalendar files.
func (s *Store) ListCalendars(ctx context.Context, who core.Caller, page postgres.PageRequest) ([]*pb.Calendar, *string, error) {
	rows, err := s.db.Queries.ListCalendars(ctx, dbgen.ListCalendarsParams{OwnerID: who.OwnerID, Before: page.At, BeforeID: page.ID, PageSize: page.Fetch()})
	rows, next := postgres.CutBySize(page, rows,
		func(r dbgen.ListCalendarsRow) (time.Time, uuid.UUID) { return r.CreatedAt, r.ID },
		func(r dbgen.ListCalendarsRow) int { return proto.Size(r.Spec) })
	return postgres.Map(rows, func(r dbgen.ListCalendarsRow) *pb.Calendar { return calendarMessage(dbgen.Calendar(r)) }), next, err
}

// DeleteCalendar removes one of the caller's calendars. One that tasks name needs force.
func (s *Store) DeleteCalendar(ctx context.Context, who core.Caller, name string, force bool) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		rows, err := q.DeleteCalendar(ctx, who.OwnerID, name)
		if err := postgres.Affected("calendar", rows, err); err != nil {
			return err
		}
		if err := (Removal{"calendar", name, force}).Check(ctx, q, who); err != nil {
			return err
		}
		return changes.Record(ctx, q, changes.Owned(who.OwnerID, vocab.OfCalendar, name, nil, nil))
	})
}

// CalendarSet returns the caller's calendars of some names, and refuses a name that none has.
func (s *Store) CalendarSet(ctx context.Context, who core.Caller, names []string) (calendar.Set, error) {
	if err := requireCalendars(ctx, s.db.Queries, who.OwnerID, names); err != nil {
		return nil, err
	}
	return Calendars{}.Load(ctx, s.db.Queries, who.OwnerID, names)
}

// Calendars remembers those that have been read, so that a batch of tasks reads each once.
type Calendars map[calendarKey]calendar.Set

type calendarKey struct {
	owner uuid.UUID
	name  string
}

// Load returns an owner's calendars of some names. One that has been deleted is left out.
func (c Calendars) Load(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, names []string) (set calendar.Set, err error) {
	for _, name := range names {
		key := calendarKey{owner, name}
		if _, read := c[key]; !read {
			found, err := readCalendar(ctx, q, key)
			if err != nil {
				return nil, err
			}
			c[key] = found
		}
		set = append(set, c[key]...)
	}
	return set, nil
}

func readCalendar(ctx context.Context, q *dbgen.Queries, key calendarKey) (calendar.Set, error) {
	row, err := q.GetCalendar(ctx, key.owner, key.name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parsed, err := calendar.New(calendarMessage(row))
	if err != nil {
		return nil, fault.Conflict("the calendar %s can no longer be read: %v", key.name, err)
	}
	return calendar.Set{parsed}, nil
}

func requireCalendars(ctx context.Context, q *dbgen.Queries, owner uuid.UUID, names []string) error {
	if len(names) == 0 {
		return nil
	}
	found, err := q.LockCalendars(ctx, owner, names)
	for _, name := range names {
		if err == nil && !slices.Contains(found, name) {
			return fault.Invalid("except_calendars", "you have no calendar named %q", name)
		}
	}
	return err
}

func calendarMessage(row dbgen.Calendar) *pb.Calendar {
	return &pb.Calendar{
		Name: row.Name, Dates: row.Spec.GetDates(), Windows: row.Spec.GetWindows(), Ics: row.Ics, EventCount: row.EventCount,
		CreatedAt: timestamppb.New(row.CreatedAt), UpdatedAt: timestamppb.New(row.UpdatedAt),
	}
}

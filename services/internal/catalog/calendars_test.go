package catalog

import (
	"context"
	"errors"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
)

// unreadable answers every query with a row that does not decode.
type unreadable struct{ dbgen.DBTX }

func (u unreadable) QueryRow(context.Context, string, ...any) pgx.Row { return u }
func (unreadable) Scan(...any) error                                  { return errors.New("not a calendar") }

func TestACalendarThatCannotBeReadIsNotTakenForADeletedOne(t *testing.T) {
	t.Parallel()
	calendars := Calendars{}
	for task := range 2 {
		if _, err := calendars.Load(t.Context(), dbgen.New(unreadable{}), uuid.Nil, []string{"holidays"}); err == nil {
			t.Errorf("task %d of the batch would run without its calendar", task)
		}
	}
}

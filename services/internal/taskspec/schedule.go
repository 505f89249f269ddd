package taskspec

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const maxJitterSeconds = day

func (s *Spec) checkSchedule() error {
	task := s.Task
	task.EditorMode = strings.ToLower(task.EditorMode)
	cron, dialect, err := Compile(task.EditorMode, task.EditorPayload)
	if err != nil {
		return err
	}
	timing := &s.Rules.Timing
	timing.Cron, timing.Timezone, timing.Dialect = cron, task.Timezone, cmp.Or(task.Dialect, string(dialect))
	table, err := timing.Timetable(uuid.Nil)
	if err != nil {
		return ScheduleFault(err)
	}
	task.Dialect, task.Timezone = string(table.Schedule.Dialect()), table.Schedule.Location().String()
	timing.Dialect, timing.Timezone, timing.Jitter = task.Dialect, task.Timezone, seconds(task.GetJitterSeconds())

	if timing.Start, err = Instant("start_at", task.StartAt); err != nil {
		return err
	}
	if timing.End, err = Instant("end_at", task.EndAt); err != nil {
		return err
	}
	if !timing.End.IsZero() && timing.End.Before(timing.Start) {
		return fault.Invalid("end_at", "is before start_at")
	}
	return fault.Between("jitter_seconds", task.GetJitterSeconds(), 0, maxJitterSeconds)
}

// Compile returns the expression that an editor's fields stand for, and its default dialect.
func Compile(mode string, payload *pb.EditorPayload) (string, schedule.Dialect, error) {
	if mode == "" || payload == nil {
		return "", "", fault.Invalid("", "a schedule needs both editor_mode and editor_payload")
	}
	editor := schedule.Editor{
		Mode: mode, Unit: payload.GetUnit(), Every: int(payload.GetEvery()),
		TimeOfDay: payload.GetTimeOfDay(), Cron: payload.GetCron(),
	}
	for _, day := range payload.Weekdays {
		editor.Weekdays = append(editor.Weekdays, int(day))
	}
	cron, dialect, err := editor.Compile()
	return cron, dialect, ScheduleFault(err)
}

// ScheduleFault turns an error of package schedule into a refusal.
func ScheduleFault(err error) error {
	if bad, ok := errors.AsType[*schedule.Error](err); ok {
		return fault.Invalid(bad.Field, "%s", bad.Reason)
	}
	return err
}

// Instant returns a request's time at the database's precision, or the zero time if it is unset.
func Instant(field string, stamp *timestamppb.Timestamp) (time.Time, error) {
	if stamp == nil {
		return time.Time{}, nil
	}
	if !stamp.IsValid() || stamp.Seconds < 0 {
		return time.Time{}, fault.Invalid(field, "must be a time from 1970 to 9999")
	}
	return stamp.AsTime().Truncate(time.Microsecond), nil
}

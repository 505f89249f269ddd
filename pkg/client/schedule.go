package client

import (
	"math"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
)

// A Schedule is a task's editor mode with its payload, which always go
// together. The server checks it when the task is saved.
type Schedule struct {
	Mode    string
	Payload *pb.EditorPayload
}

// Apply gives task this schedule, and returns task.
func (s Schedule) Apply(task *pb.Task) *pb.Task {
	task.EditorMode, task.EditorPayload = s.Mode, s.Payload
	return task
}

// Cron fires as an expression says, such as "0 9 * * MON-FRI" or "@hourly".
func Cron(expression string) Schedule {
	return Schedule{schedule.ModeAdvanced, &pb.EditorPayload{Cron: &expression}}
}

// At fires once, at the instant t, whatever the task's zone.
func At(t time.Time) Schedule {
	return Cron("@at " + t.Format(time.RFC3339))
}

// Every fires at a fixed interval. A length that is not
// whole minutes is sent as an @every expression.
func Every(d time.Duration) Schedule {
	switch {
	case d%time.Hour == 0:
		return interval(int64(d/time.Hour), schedule.UnitHours)
	case d%time.Minute == 0:
		return interval(int64(d/time.Minute), schedule.UnitMinutes)
	default:
		return Cron("@every " + d.String())
	}
}

// EveryDays fires at timeOfDay (HH:MM) every n days, counted from its first run.
func EveryDays(n int, timeOfDay string) Schedule {
	s := interval(int64(n), schedule.UnitDays)
	s.Payload.TimeOfDay = &timeOfDay
	return s
}

// EveryWeeks fires at timeOfDay (HH:MM) every n weeks, counted from its first run. That is on the weekday, if one is given.
func EveryWeeks(n int, timeOfDay string, weekday ...time.Weekday) Schedule {
	s := interval(int64(n), schedule.UnitWeeks)
	s.Payload.TimeOfDay, s.Payload.Weekdays = &timeOfDay, Daily(timeOfDay, weekday...).Payload.Weekdays
	return s
}

// Manual never fires. The task runs only when it is asked to.
func Manual() Schedule { return Schedule{Mode: schedule.ModeManual} }

// Daily fires at timeOfDay (HH:MM) on the given weekdays, or with none, on every day.
func Daily(timeOfDay string, weekdays ...time.Weekday) Schedule {
	payload := &pb.EditorPayload{TimeOfDay: &timeOfDay}
	for _, day := range weekdays {
		payload.Weekdays = append(payload.Weekdays, int32(day))
	}
	return Schedule{schedule.ModeDailyWeekly, payload}
}

func interval(n int64, unit string) Schedule {
	// Clamped, so that the server refuses a count that would otherwise wrap into a valid one.
	every := int32(min(max(n, 0), math.MaxInt32))
	return Schedule{schedule.ModeInterval, &pb.EditorPayload{Unit: &unit, Every: &every}}
}

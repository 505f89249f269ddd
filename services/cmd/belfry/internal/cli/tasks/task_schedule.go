package tasks

import (
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/shortform"
)

// ScheduleFlags say when a task runs.
type ScheduleFlags struct {
	Cron      *string         `xor:"schedule" placeholder:"EXPR" help:"A cron expression in quotes."`
	Every     *console.Length `xor:"schedule" placeholder:"LENGTH" help:"An interval, such as 15m, 6h, 3d or 2w. It counts from --start, if that is given."`
	TimeOfDay *string         `placeholder:"HH:MM" help:"With --every in days or weeks: the time to run at."`
	Daily     *string         `xor:"schedule" placeholder:"HH:MM" help:"Each day at this time."`
	Weekdays  *string         `placeholder:"DAYS" help:"With --daily: only on these days, such as mon,fri or mon-fri. With --every in weeks: its day."`
	At        *string         `xor:"schedule" placeholder:"TIME" help:"Once, at a time such as 2027-03-01T09:00."`
	Manual    bool            `xor:"schedule" help:"No schedule: only by hand or by a trigger."`
	Zone      *string         `name:"tz" aliases:"timezone" placeholder:"ZONE" help:"The IANA zone of the schedule's times. A new task takes this machine's."`
	Dialect   *string         `placeholder:"DIALECT" help:"standard or vixie: the rules for clock changes and day fields."`
	Start     *string         `placeholder:"TIME" help:"No slot before this time fires."`
	End       *string         `placeholder:"TIME" help:"No slot after this time fires."`

	ExceptCalendar []string `placeholder:"CALENDAR" help:"Skip the slots in this calendar. Repeatable; replaces the list."`
	PausedUntil    *string  `placeholder:"TIME" help:"Pause the task, and resume it at this time."`
	// untilFlag is the name of PausedUntil in a command that has its own.
	untilFlag string
}

func (f *ScheduleFlags) pausedUntilFlag() string { return cmp.Or(f.untilFlag, "--paused-until") }

func (f *ScheduleFlags) fillSchedule(task *pb.Task, m *console.Mask, saved *pb.Task) error {
	chosen, err := f.schedule()
	if err != nil {
		return err
	}
	if chosen.Mode != "" {
		chosen.Apply(task)
		*m = append(*m, "editor_mode", "editor_payload")
	}
	task.Timezone, task.Dialect = console.Take(m, "timezone", f.Zone), console.Take(m, "dialect", f.Dialect)

	zone := time.Local
	if name := cmp.Or(task.Timezone, saved.Timezone); name != "" {
		if zone, err = schedule.LoadZone(name); err != nil {
			return err
		}
	}
	task.ExceptCalendars = console.TakeList(m, "except_calendars", f.ExceptCalendar)
	takeTime := func(flag, path string, value *string) (stamp *timestamppb.Timestamp) {
		if value != nil && err == nil {
			stamp, err = console.ParseTime(flag, console.Take(m, path, value), zone)
		}
		return stamp
	}
	task.StartAt = takeTime("--start", "start_at", f.Start)
	task.PausedUntil = takeTime(f.pausedUntilFlag(), "paused_until", f.PausedUntil)
	task.EndAt = takeTime("--end", "end_at", f.End)
	return err
}

// schedule returns the zero Schedule if no flag gives one.
func (f *ScheduleFlags) schedule() (client.Schedule, error) {
	chosen, err := shortform.Schedule{
		Cron: f.Cron, Daily: f.Daily, Weekdays: f.Weekdays, Every: f.Every, TimeOfDay: f.TimeOfDay, At: f.At, Manual: f.Manual,
	}.Editor(func(key string) string { return "--" + strings.ReplaceAll(key, "_", "-") })
	if err != nil {
		return chosen, console.BadInput("%v", err)
	}
	return chosen, nil
}

package assistant

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/shortform"
)

// A when is a schedule, in the words of the command line's flags.
type when struct {
	Daily     *string `json:"daily,omitempty" jsonschema:"a time of day as HH:MM"`
	Weekdays  *string `json:"weekdays,omitempty" jsonschema:"with daily: only on these days, as in mon-fri or sat,sun"`
	Every     *string `json:"every,omitempty" jsonschema:"an interval, as in 15m, 6h, 2d or 2w"`
	TimeOfDay *string `json:"time_of_day,omitempty" jsonschema:"with every in days or weeks: a time of day as HH:MM"`
	Cron      *string `json:"cron,omitempty" jsonschema:"a cron expression of five fields"`
	At        *string `json:"at,omitempty" jsonschema:"once, at a local time such as 2027-03-01T09:00"`
	Manual    bool    `json:"manual,omitempty" jsonschema:"only when it is asked to run"`
}

func (w when) editor() (client.Schedule, error) {
	given := slices.DeleteFunc([]bool{w.Daily != nil, w.Every != nil, w.Cron != nil, w.At != nil, w.Manual}, func(is bool) bool { return !is })
	if len(given) != 1 {
		return client.Schedule{}, errors.New("a schedule needs exactly one of daily, every, cron, at and manual")
	}
	short := shortform.Schedule{Daily: w.Daily, Weekdays: w.Weekdays, TimeOfDay: w.TimeOfDay, Cron: w.Cron, At: w.At, Manual: w.Manual}
	if w.Every != nil {
		short.Every = new(shortform.Length)
		if err := short.Every.UnmarshalText([]byte(*w.Every)); err != nil {
			return client.Schedule{}, fmt.Errorf("every: %w", err)
		}
	}
	return short.Editor(func(key string) string { return key })
}

// A timing is a schedule with its zone, which the server cannot guess for someone who is elsewhere.
type timing struct {
	Schedule when   `json:"schedule" jsonschema:"exactly one of daily, every, cron, at and manual"`
	Timezone string `json:"timezone" jsonschema:"the user's IANA time zone, such as Europe/Berlin"`
}

var errNoZone = errors.New("timezone: ask the user for theirs, and give its IANA name")

func (t timing) editor() (client.Schedule, error) {
	if t.Timezone == "" {
		return client.Schedule{}, errNoZone
	}
	return t.Schedule.editor()
}

type preview struct {
	Description string   `json:"description"`
	Times       []string `json:"times"`
	Warnings    []string `json:"warnings,omitempty"`
}

func (t tools) previewSchedule(ctx context.Context, in timing) (preview, error) {
	schedule, err := in.editor()
	if err != nil {
		return preview{}, err
	}
	shown, err := t.Tasks.PreviewSchedule(ctx, &pb.PreviewScheduleRequest{EditorMode: schedule.Mode, EditorPayload: schedule.Payload, Timezone: in.Timezone})
	times := each(shown.GetTimes(), func(at *timestamppb.Timestamp) string { return instant(at, shown.Timezone) })
	return preview{shown.GetDescription(), times, shown.GetWarnings()}, err
}

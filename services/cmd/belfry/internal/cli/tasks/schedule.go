package tasks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

const maxPreviewCount = 1000

// ScheduleCommands are those of `belfry schedule`.
type ScheduleCommands struct {
	Next scheduleNext `cmd:"" help:"Show when an expression fires next."`
}

type scheduleNext struct {
	Expression string `arg:"" name:"expr" help:"A schedule in quotes, such as '0 9 * * MON-FRI' or '@every 45m'."`
	Zone       string `name:"tz" aliases:"timezone" env:"BELFRY_DEFAULT_TIMEZONE" placeholder:"ZONE" help:"An IANA zone. Default: UTC."`
	After      string `placeholder:"TIME" help:"Start after this time, read in --tz if it has no offset. Default: now."`
	Count      int    `default:"5" placeholder:"N" help:"How many times to show, 1 to 1000. Default: 5."`
	Dialect    string `placeholder:"DIALECT" help:"standard or vixie. Default: as for a new task."`
	JSON       bool   `help:"Print JSON, spelled as in the REST API."`
}

func (c *scheduleNext) Run(streams *console.IO) error {
	if c.Count < 1 || c.Count > maxPreviewCount {
		return console.BadInput("--count must be from 1 to %d, not %d", maxPreviewCount, c.Count)
	}
	dialect := cmp.Or(schedule.Dialect(c.Dialect), schedule.DefaultDialect(c.Expression))
	parsed, err := schedule.Parse(schedule.Spec{Expression: c.Expression, Timezone: c.Zone, Dialect: dialect})
	if err != nil {
		return err
	}
	zone, after := parsed.Location(), time.Now()
	if c.After != "" {
		stamp, err := console.ParseTime("--after", c.After, zone)
		if err != nil {
			return err
		}
		after = stamp.AsTime()
	}
	preview := &pb.PreviewScheduleResponse{
		Description: parsed.Description(), Warnings: parsed.Warnings(after),
		CronExpression: c.Expression, Timezone: zone.String(), Dialect: string(parsed.Dialect()),
	}
	for slot := range parsed.After(after) {
		if preview.Times = append(preview.Times, timestamppb.New(slot)); len(preview.Times) == c.Count {
			break
		}
	}
	return console.Printer{IO: streams, JSON: c.JSON}.Print(preview, func(p *console.Page) {
		renderSlots(p, preview, zone)
		renderWarnings(p, preview.Warnings)
	})
}

type taskPreview struct {
	console.TaskArg
	Count int32 `default:"10" placeholder:"N" help:"How many slots to show, 1 to 1000. Default: ${default}."`
}

func (c *taskPreview) Run(ctx context.Context, r *console.Remote, task *pb.Task) error {
	zone, err := schedule.LoadZone(task.Timezone)
	if err != nil {
		return err
	}
	preview, err := r.Tasks.PreviewSchedule(ctx, &pb.PreviewScheduleRequest{
		Cron: task.CronExpression, Timezone: task.Timezone, Dialect: task.Dialect, StartAt: task.StartAt, EndAt: task.EndAt,
		After: task.PausedUntil, ExceptCalendars: task.ExceptCalendars, Count: &c.Count,
	})
	if err != nil {
		return console.FlagNames{"count": "--count"}.Reword(err)
	}
	return r.Print(preview, func(p *console.Page) { renderSlots(p, preview, zone) })
}

func renderSlots(p *console.Page, preview *pb.PreviewScheduleResponse, zone *time.Location) {
	p.Linef("%s (%s)", preview.Description, zone)
	for _, slot := range preview.Times {
		line := slot.AsTime().In(zone).Format("Mon 2006-01-02 15:04:05 MST")
		if i := slices.IndexFunc(preview.Skipped, func(s *pb.SkippedSlot) bool { return s.Time.AsTime().Equal(slot.AsTime()) }); i >= 0 {
			line += "  skipped: " + preview.Skipped[i].Calendar
		}
		p.Linef("  %s", line)
	}
}

func renderWarnings(p *console.Page, warnings []string) {
	for _, warning := range warnings {
		p.Linef("Warning: %s", warning)
	}
}

package manage

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// CalendarCommands are those of `belfry calendar`.
type CalendarCommands struct {
	console.Connection

	Set    calendarSet    `cmd:"" help:"Store a calendar, in place of any with that name."`
	List   calendarList   `cmd:"" help:"List calendars, newest first."`
	Show   calendarShow   `cmd:"" help:"Show a calendar's dates and windows."`
	Delete calendarDelete `cmd:"" help:"Remove a calendar. The tasks that name it run in its slots again."`
}

// CalendarArg is the argument of a command about one calendar.
type CalendarArg struct {
	Name string `arg:"" help:"The calendar's name."`
}

type calendarSet struct {
	CalendarArg
	Date   []string `placeholder:"DATE" help:"A whole day, such as 2027-01-01. Repeatable."`
	Window []string `sep:"none" placeholder:"'CRON for LENGTH'" help:"A stretch that recurs, such as '0 22 * * FRI for 4h'. Repeatable."`
	ICS    string   `name:"ics" placeholder:"FILE" help:"An iCalendar file, or - for standard input."`
}

func (c *calendarSet) Run(ctx context.Context, r *console.Remote) (err error) {
	if len(c.Date)+len(c.Window) == 0 && c.ICS == "" {
		return console.BadInput("say what the calendar holds, with --date, --window or --ics")
	}
	req := &pb.SetCalendarRequest{Name: c.Name, Dates: c.Date}
	for _, window := range c.Window {
		var length console.Length
		cron, text, _ := strings.Cut(window, " for ")
		if length.UnmarshalText([]byte(strings.TrimSpace(text))) != nil {
			return console.BadInput("--window must look like '0 22 * * FRI for 4h', not %.80q", window)
		}
		req.Windows = append(req.Windows, &pb.CalendarWindow{Cron: cron, DurationSeconds: int32(length)})
	}
	if c.ICS != "" {
		if req.Ics, err = console.ReadText("--ics", c.ICS, r.In); err != nil {
			return err
		}
	}
	calendar, err := r.Calendars.SetCalendar(ctx, req)
	if err != nil {
		return console.FlagNames{"ics": "--ics"}.Reword(err)
	}
	return r.Confirm(calendar, "Stored the calendar %s: %s.", calendar.Name, calendarWords(calendar))
}

func calendarWords(c *pb.Calendar) string {
	return text.Count(len(c.Dates), "date") + ", " + text.Count(len(c.Windows), "window") + ", " + text.Count(c.EventCount, "event")
}

type calendarList struct{ console.Paging }

func (c *calendarList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Calendar]{
		Header: []string{"NAME", "HOLDS", "UPDATED"},
		Row: func(c *pb.Calendar) []string {
			return []string{c.Name, calendarWords(c), console.LocalTime(c.UpdatedAt)}
		},
		Empty: "No calendars yet. Store one with `belfry calendar set NAME --date 2027-01-01`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Calendars.ListCalendars, &pb.ListCalendarsRequest{}, (*pb.ListCalendarsResponse).GetItems)
}

type calendarShow struct{ CalendarArg }

func (c *calendarShow) Run(ctx context.Context, r *console.Remote) error {
	calendar, err := r.Calendars.GetCalendar(ctx, &pb.GetCalendarRequest{Name: c.Name})
	if err != nil {
		return err
	}
	windows := console.Lines(calendar.Windows, func(w *pb.CalendarWindow) string {
		return fmt.Sprintf("%s for %s", w.Cron, console.Length(w.DurationSeconds))
	})
	return r.Print(calendar, func(p *console.Page) {
		p.Fields(console.Field{"Name", calendar.Name}, console.Field{"Holds", calendarWords(calendar)}, console.Field{"Updated", console.LocalTime(calendar.UpdatedAt)})
		p.Block("Dates:", strings.Join(calendar.Dates, "\n"))
		p.Block("Windows:", windows)
	})
}

type calendarDelete struct {
	CalendarArg
	console.ForceFlag
}

func (c *calendarDelete) Run(ctx context.Context, r *console.Remote) error {
	return c.RemoveIfConfirmed(ctx, r, fmt.Sprintf("Deleted the calendar %s.", c.Name), func(force bool) (*emptypb.Empty, error) {
		return r.Calendars.DeleteCalendar(ctx, &pb.DeleteCalendarRequest{Name: c.Name, Force: force})
	})
}

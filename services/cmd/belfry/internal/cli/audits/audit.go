package audits

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/audit"
	"github.com/belfry-scheduler/belfry/pkg/audit/logfile"
	"github.com/belfry-scheduler/belfry/pkg/audit/render"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// Commands are those of `belfry audit`.
type Commands struct {
	Logs    auditLogs    `cmd:"" default:"withargs" help:"Audit another scheduler's log, with no server. This is the default."`
	History auditHistory `cmd:"" help:"Audit Belfry's own history."`
}

// Help adds to what --help prints.
func (Commands) Help() string {
	return "For example:\n\n  belfry audit --tasks tasks.csv --runs runs.csv.gz\n  belfry audit --tasks /etc/crontab --runs /var/log/syslog* --tz Europe/Berlin\n\n" +
		"It exits 0 if all is well, 1 if it finds something and 2 for bad input. `belfry audit logs --help` lists the flags."
}

type auditLogs struct {
	Tasks    []string `required:"" sep:"none" placeholder:"FILE" help:"CSV, JSON, JSON Lines or a crontab. May be repeated; - is standard input."`
	Runs     []string `required:"" sep:"none" placeholder:"FILE" help:"CSV, JSON, JSON Lines, a syslog or journalctl's output, plain or gzipped. May be repeated; - is standard input."`
	MoreRuns []string `arg:"" optional:"" name:"file" help:"More files of runs, as a pattern after --runs gives."`
	From     string   `placeholder:"TIME" help:"The window's start, read in --tz if it has no offset. Default: the log's."`
	To       string   `placeholder:"TIME" help:"The window's end, which is not part of it. Default: the log's."`

	Zone       string            `group:"Reading" name:"tz" aliases:"timezone" placeholder:"ZONE" help:"The IANA zone of times and schedules that have none. Default: UTC."`
	Year       int               `group:"Reading" placeholder:"YEAR" help:"The year in which a syslog starts. Default: the latest that fits."`
	DateOrder  string            `group:"Reading" placeholder:"ORDER" help:"dmy or mdy, for dates such as 01/02/2026."`
	Dialect    string            `group:"Reading" placeholder:"DIALECT" help:"standard (the default) or vixie, for tasks in a table that have none."`
	TaskColumn map[string]string `group:"Reading" mapsep:"," placeholder:"FIELD=NAME" help:"The column that holds task_id, cron, timezone or dialect."`
	RunColumn  map[string]string `group:"Reading" mapsep:"," placeholder:"FIELD=NAME" help:"The column that holds task_id, started_at, duration_seconds, finished_at or scheduled_for."`
	System     bool              `group:"Reading" help:"Crontabs have a user on each line. Default: as fits the log."`
	User       string            `group:"Reading" placeholder:"NAME" help:"Audit only this user's cron jobs."`
	Host       string            `group:"Reading" placeholder:"NAME" help:"Read only this host's lines of a syslog."`

	OnTime     *console.Length `group:"Tolerances" placeholder:"LENGTH" help:"How far from its slot a run is on time. Default: 2m."`
	MaxDrift   *console.Length `group:"Tolerances" placeholder:"LENGTH" help:"How far from its slot a run is drift, and not a ghost. Default: 1h."`
	DriftShare *float64        `group:"Tolerances" placeholder:"SHARE" help:"The same, as a share of the gap to the next slot. Default: 0.45."`
	MaxShift   *console.Length `group:"Tolerances" placeholder:"LENGTH" help:"The largest constant shift to look for. Default: 15h."`
	MaxSlots   *int64          `group:"Tolerances" placeholder:"N" help:"Refuse a window with more slots. Default: 20000000."`

	JSON bool `group:"Output" help:"Print the whole report as JSON."`
	AuditFiles
	Slots string `group:"Output" placeholder:"FILE" help:"Write every slot, with the run that it took, as CSV."`
}

func (c *auditLogs) Run(ctx context.Context, streams *console.IO) error {
	opts, err := c.options()
	if err != nil {
		return err
	}
	inputs := slices.Concat(c.Tasks, c.Runs, c.MoreRuns)
	if err := checkAuditPaths(inputs, c.JSON, c.CSV, c.HTML, c.Slots); err != nil {
		return err
	}
	progress := newAuditProgress(streams.Err)
	report, err := c.audit(ctx, streams, inputs, opts, progress)
	if progress.clear(); err != nil {
		return auditRefusal(err)
	}
	show := render.Text
	if c.JSON {
		show = render.JSON
	} else if c.Slots == console.StandardStream {
		show = nil
	}
	return c.deliver(streams, render.View{Report: report}, show)
}

func (c *auditLogs) audit(ctx context.Context, streams *console.IO, paths []string, opts audit.Options, progress *progressLine) (report *audit.Report, err error) {
	files := make([]logfile.File, len(paths))
	for i, path := range paths {
		if files[i] = (logfile.File{Name: "stdin", Reader: streams.In}); path != console.StandardStream {
			file, err := os.Open(path)
			if err != nil {
				return nil, console.BadInput("%v", err)
			}
			defer file.Close()
			files[i] = logfile.File{Name: path, Reader: file}
		}
	}
	before := opts.To
	if before.IsZero() && !opts.From.IsZero() {
		before = opts.From.AddDate(0, 6, 0)
	}
	input, err := logfile.Read(ctx, files[:len(c.Tasks)], files[len(c.Tasks):], logfile.Options{
		Timezone: c.Zone, Dialect: c.Dialect, DateOrder: c.DateOrder, TaskColumns: c.TaskColumn, RunColumns: c.RunColumn,
		Year: c.Year, Before: before, System: c.System, User: c.User, Host: c.Host,
		Progress: func(records int) { progress.showf("Reading: %d records", records) },
	})
	if err != nil {
		return nil, err
	}
	opts.Progress = func(done, total int) { progress.showf("Auditing: %d of %d tasks", done, total) }
	if c.Slots == "" {
		report, err = audit.Run(ctx, input.Tasks, input.Log, opts)
	} else {
		err = writeAuditFile(streams, c.Slots, func(w io.Writer) (err error) {
			slots := render.NewSlots(w)
			opts.Slot = slots.Write
			if report, err = audit.Run(ctx, input.Tasks, input.Log, opts); err != nil {
				return err
			}
			return slots.Flush()
		})
	}
	if err != nil {
		return nil, err
	}
	report.Assumptions = append(report.Assumptions, input.Assumptions...)
	return report, nil
}

func (c *auditLogs) options() (opts audit.Options, err error) {
	zone, err := schedule.LoadZone(c.Zone)
	if err != nil {
		return opts, console.FlagNames{"timezone": "--tz"}.Reword(err)
	}
	if opts.From, opts.To, err = auditWindow(c.From, c.To, zone); err != nil {
		return opts, err
	}
	// The audit takes zero for its default, so a flag of 0 becomes one nanosecond.
	tolerance := func(flag *console.Length) time.Duration {
		if flag == nil {
			return 0
		}
		return max(flag.Duration(), time.Nanosecond)
	}
	opts.OnTime, opts.MaxDrift, opts.MaxShift = tolerance(c.OnTime), tolerance(c.MaxDrift), tolerance(c.MaxShift)
	if c.DriftShare != nil {
		if opts.DriftShare = *c.DriftShare; !(opts.DriftShare > 0 && opts.DriftShare < 0.5) {
			return opts, console.BadInput("--drift-share must be between 0 and 0.5")
		}
	}
	if c.MaxSlots != nil {
		if opts.MaxSlots = *c.MaxSlots; opts.MaxSlots < 1 {
			return opts, console.BadInput("--max-slots must be at least 1")
		}
	}
	return opts, nil
}

// auditWindow returns the zero time for an end that is not given.
func auditWindow(fromText, toText string, zone *time.Location) (from, to time.Time, err error) {
	parse := func(flag, text string) (time.Time, error) {
		if text == "" {
			return time.Time{}, nil
		}
		stamp, err := console.ParseTime(flag, text, zone)
		if err == nil && stamp.AsTime().IsZero() {
			err = console.BadInput("%s must be after the first moment of the year 1", flag)
		}
		return stamp.AsTime(), err
	}
	if from, err = parse("--from", fromText); err == nil {
		to, err = parse("--to", toText)
	}
	return from, to, err
}

// auditRefusal reports an error as bad input if the files or the flags caused it.
func auditRefusal(err error) error {
	flags := map[string]string{
		"Dialect": "--dialect", "DateOrder": "--date-order dmy or mdy", "Year": "--year",
		"TaskColumns": "--task-column FIELD=NAME", "RunColumns": "--run-column FIELD=NAME",
	}
	if refused, ok := errors.AsType[*logfile.Error](err); ok && flags[refused.Option] != "" {
		err = fmt.Errorf("%w (see %s)", err, flags[refused.Option])
	} else if !ok && !errors.Is(err, audit.ErrRefused) {
		return err
	}
	return console.BadInput("%s", console.OneLine(err.Error()))
}

package moving

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/belfry-scheduler/belfry/pkg/crontab"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/taskfile"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const defaultGrace console.Length = 60 * 60

// examplePingURL stands for the real ones in a dry run.
const examplePingURL = "http://localhost:8080/ping/00000000-0000-0000-0000-000000000000"

// monitor makes a monitor of each job that pings nothing yet. Standard output gets only the crontab, so that it can be installed.
func (c *importCrontab) monitor(ctx context.Context, streams *console.IO, parent *ImportCommands) error {
	content, err := console.ReadInput(c.File, streams.In, crontab.MaxBytes)
	if err != nil {
		return console.BadInput("%s: %v", c.File, err)
	}
	if !utf8.Valid(content) {
		return console.BadInput("%s is not UTF-8 text, so its lines could not be printed as they are", c.File)
	}
	table, err := c.parse(bytes.NewReader(content))
	if err != nil {
		return err
	}
	out := console.Printer{IO: streams, JSON: parent.JSON}
	if len(table.Entries) == 0 {
		return c.refuse(table, newImported(table, c.machine()), out)
	}
	jobs, warnings := table.Monitors(cmp.Or(c.Grace, new(defaultGrace)).Duration())
	for _, entry := range table.Entries {
		// The server keeps no ping URL that can be read back, so a line does not lead to its monitor.
		if len(c.Notify) > 0 && entry.Pings() {
			warnings = append(warnings, crontab.Warning{Line: entry.Line, Text: "--notify does not reach the monitor that the job has: use `belfry task edit --notify`"})
		}
	}
	changes := make([]taskfile.Change, len(jobs))
	for i, job := range jobs {
		changes[i] = taskfile.Change{
			Action: taskfile.Create, Name: job.Task.Name, Place: fmt.Sprint("line ", job.Line), Request: &pb.TaskChange{Task: job.Task}, PingURL: examplePingURL,
		}
	}
	summary := "Would create %s, each with a URL of its own. Nothing was changed."
	if !c.DryRun {
		summary = "Created %s. Install this crontab, whose URLs are shown only once."
		if err := c.createMonitors(ctx, streams, parent, changes); err != nil {
			return err
		}
	}
	urls, notes := map[int]string{}, []string{}
	for i, job := range jobs {
		urls[job.Line] = changes[i].PingURL
	}
	for _, warning := range warnings {
		notes = append(notes, warning.String())
		out.Notef("Warning: %s.", warning)
	}
	out.Notef(summary, text.Count(len(jobs), "monitor"))
	pinging := table.WithPings(string(content), urls)
	if out.JSON {
		return console.WritePlainJSON(out.Out, map[string]any{"crontab": pinging, "monitors": changes, "warnings": notes})
	}
	_, err = io.WriteString(out.Out, pinging)
	return err
}

func (c *importCrontab) createMonitors(ctx context.Context, streams *console.IO, parent *ImportCommands, changes []taskfile.Change) error {
	r, err := parent.ProvideRemote(ctx, streams)
	if err != nil {
		return err
	}
	channels, err := console.IDs(ctx, c.Notify, r.ChannelID)
	if err != nil {
		return err
	}
	if len(channels) > 0 {
		for _, change := range changes {
			change.Request.Task.Notify = &pb.Notify{ChannelIds: channels}
		}
	}
	return applyChanges(ctx, r, changes, false)
}

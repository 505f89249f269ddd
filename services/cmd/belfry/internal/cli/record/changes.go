// Package record has the commands that read the record of who changed what.
package record

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// Commands are those of `belfry change`.
type Commands struct {
	console.Connection

	List changeList `cmd:"" help:"List changes, newest first."`
}

type changeList struct {
	Task    *string       `placeholder:"TASK" help:"Only of this task, which may be deleted."`
	Action  string        `placeholder:"ACTION" help:"Only of a kind, such as secret, or with an action, such as task.deleted."`
	Actor   string        `placeholder:"USER" help:"Only those that this user made, or Belfry."`
	Subject string        `placeholder:"NAME" help:"Only of the thing with this name or ID."`
	Since   console.Since `placeholder:"WHEN" help:"Only from this time on, such as 2027-03-01T09:00; or for this long back, such as 24h or 7d."`
	Full    bool          `help:"Show each field's old and new value in full."`
	console.Paging
}

func (c *changeList) Run(ctx context.Context, r *console.Remote) (err error) {
	req := &pb.ListChangesRequest{Action: c.Action, Actor: c.Actor, Subject: c.Subject, Since: c.Since.Time}
	if c.Task != nil {
		if req.TaskId, err = anyTaskID(ctx, r, *c.Task); err != nil {
			return err
		}
	}
	t := console.Table[*pb.Change]{
		Header: []string{"WHEN", "WHO", "ACTION", "OF", "WHAT CHANGED"},
		Row: func(change *pb.Change) []string {
			return []string{
				console.LocalTime(change.At), console.Clip(actor(change), console.NameWidth), change.Action,
				console.Clip(cmp.Or(change.SubjectName, change.SubjectId), console.NameWidth), console.Clip(outline(change.Fields), console.SentenceWidth),
			}
		},
		Empty: "No change matches.",
	}
	if c.Full {
		t.Entry = func(p *console.Page, change *pb.Change) {
			title := fmt.Sprintf("%s  %s  %s  %s", console.LocalTime(change.At), actor(change), change.Action, change.SubjectName)
			addEntry(p, title, change.Fields, change.MoreFields)
		}
	}
	err = console.PrintList(ctx, r, c.Paging, t, r.Changes.ListChanges, req, (*pb.ListChangesResponse).GetItems)
	return console.FlagNames{"action": "--action", "actor": "--actor", "subject": "--subject"}.Reword(err)
}

func actor(change *pb.Change) string {
	if change.Automatic {
		return change.ActorName + " (automatic)"
	}
	return change.ActorName
}

// outline puts the fields on one line.
func outline(fields []*pb.FieldChange) string {
	var parts []string
	for _, field := range fields {
		parts = append(parts, field.Field+": "+values(field))
	}
	return strings.Join(parts, "; ")
}

func values(field *pb.FieldChange) string {
	switch {
	case field.Hidden:
		return "changed, not shown"
	case field.Diff != nil:
		return "lines changed"
	case field.Before == nil:
		return field.GetAfter()
	case field.After == nil:
		return field.GetBefore() + " → unset"
	}
	return field.GetBefore() + " → " + field.GetAfter()
}

// addEntry adds a title, and under it each field in full.
func addEntry(p *console.Page, title string, fields []*pb.FieldChange, more int32) {
	var body strings.Builder
	for _, field := range fields {
		fmt.Fprintf(&body, "%s: %s\n", console.OneLine(field.Field), console.OneLine(values(field)))
		for line := range strings.Lines(field.GetDiff()) {
			body.WriteString("  " + line)
		}
	}
	if more > 0 {
		fmt.Fprintf(&body, "and %s\n", text.Count(more, "more field"))
	}
	p.Block(title, cmp.Or(body.String(), "-"))
}

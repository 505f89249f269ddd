package runs

import (
	"cmp"
	"context"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// GrantCommands are those of `belfry grant`.
type GrantCommands struct {
	console.Connection

	List   grantList   `cmd:"" help:"List what was approved with --always, newest first."`
	Revoke grantRevoke `cmd:"" help:"End a grant, so that its calls are asked for again."`
}

type grantList struct {
	Task *string `placeholder:"TASK" help:"Only of this task."`
	console.Paging
}

func (c *grantList) Run(ctx context.Context, r *console.Remote) error {
	taskID, err := console.OptionalID(ctx, c.Task, r.TaskID)
	if err != nil {
		return err
	}
	t := console.Table[*pb.Grant]{
		Header: []string{"ID", "TASK", "TARGET", "COVERS", "USES", "LAST USED"},
		Row: func(g *pb.Grant) []string {
			task := console.Clip(g.TaskName, console.NameWidth)
			if g.TaskId == nil {
				task = "Session: " + task
			}
			return []string{g.Id, task, g.Target, console.Clip(cmp.Or(g.Pattern, g.Subject, "any input"), console.SentenceWidth), fmt.Sprint(g.UseCount), console.LocalTime(g.LastUsedAt)}
		},
		Empty: "No grants. `belfry approval approve --always` makes one.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Approvals.ListGrants, &pb.ListGrantsRequest{TaskId: taskID}, (*pb.ListGrantsResponse).GetItems)
}

type grantRevoke struct {
	ID string `arg:"" name:"grant" help:"The grant's ID."`
}

func (c *grantRevoke) Run(ctx context.Context, r *console.Remote) error {
	answer, err := r.Approvals.RevokeGrant(ctx, &pb.RevokeGrantRequest{Id: c.ID})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Revoked the grant.")
}

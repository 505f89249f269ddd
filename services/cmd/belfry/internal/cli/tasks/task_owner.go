package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

type taskTransfer struct {
	console.TaskArg
	ToTeam    *string `xor:"owner" required:"" placeholder:"TEAM" help:"A team in which you are an editor."`
	ToUser    *string `xor:"owner" required:"" placeholder:"USER" help:"A user. Unless that is you, or you are an admin, the task arrives paused."`
	WithChain bool    `help:"Also transfer the other tasks of its chain."`
	Force     bool    `help:"Transfer it even if the new owner lacks something that it needs. It then arrives paused."`
	DryRun    bool    `help:"Show what would happen, and change nothing."`
}

func (c *taskTransfer) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	team, teamErr := console.OptionalID(ctx, c.ToTeam, r.TeamID)
	user, userErr := console.OptionalID(ctx, c.ToUser, r.ColleagueID)
	if err := cmp.Or(teamErr, userErr); err != nil {
		return err
	}
	transfer, err := r.Ownership.TransferTask(ctx, &pb.TransferTaskRequest{Id: id, TeamId: team, UserId: user, WithChain: c.WithChain, Force: c.Force, DryRun: c.DryRun})
	if err != nil {
		return console.FlagNames{"with_chain": "--with-chain"}.Reword(err)
	}
	done, paused := "Transferred", "It is now paused."
	if c.DryRun {
		done, paused = "Would transfer", "It would be paused."
	}
	return r.Print(transfer, func(p *console.Page) {
		for _, task := range transfer.Tasks {
			p.Linef("%s %s to %s.", done, task.Name, transfer.Owner.Name)
			for _, need := range task.Missing {
				p.Linef("  %s lacks %s.", transfer.Owner.Name, console.NeedWords(need))
			}
			if task.TriggerEnded {
				p.Linef("  It loses its trigger or ping URL, whose maker may not edit the new owner's tasks.")
			}
			if task.Paused {
				p.Linef("  %s", paused)
			}
		}
	})
}

type taskListAll struct{ console.Paging }

func (c *taskListAll) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.TenantTask]{
		Header: []string{"NAME", "OWNER", "KIND", "STATUS", "NEXT RUN", "UNFINISHED", "ID"},
		Row: func(t *pb.TenantTask) []string {
			return []string{
				console.Clip(t.Name, console.NameWidth), console.Clip(t.Owner.Kind+" "+t.Owner.Name, console.NameWidth), t.Kind,
				strings.ToLower(t.Status), console.LocalTime(t.NextRunAt), fmt.Sprint(t.UnfinishedRuns), t.Id,
			}
		},
		Empty: "Nobody in the tenant has a task.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Ownership.ListTenantTasks, &pb.ListTenantTasksRequest{}, (*pb.ListTenantTasksResponse).GetItems)
}

type taskStop struct{ console.TaskArg }

func (c *taskStop) Run(ctx context.Context, r *console.Remote) error {
	id, err := console.IDOf("task", c.Task, r.AllTenantTasks(ctx, nil))
	if _, unknown := errors.AsType[console.UnknownNameError](err); unknown {
		return console.BadInput("no task is named %q: see `belfry task list-all`", c.Task)
	} else if err != nil {
		return err
	}
	task, err := r.Ownership.StopTask(ctx, &pb.StopTaskRequest{Id: id})
	if err != nil {
		return err
	}
	return r.Confirm(task, "Paused %s, which %s owns, and cancelled its unfinished runs.", task.Name, task.Owner.Name)
}

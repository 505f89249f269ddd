package runs

import (
	"cmp"
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// ApprovalCommands are those of `belfry approval`.
type ApprovalCommands struct {
	console.Connection

	List    approvalList    `cmd:"" help:"List the calls that wait for your decision, newest first."`
	Show    approvalShow    `cmd:"" help:"Show the exact call."`
	Approve approvalApprove `cmd:"" help:"Let the call be made, and resume its run."`
	Reject  approvalReject  `cmd:"" help:"Refuse the call, and resume its run."`
}

// ApprovalArg is the argument of a command about one approval.
type ApprovalArg struct {
	ID string `arg:"" name:"approval" help:"The approval's ID."`
}

type approvalList struct {
	Status  string `placeholder:"STATUS" help:"pending (the default), or all for those that are over too."`
	Session string `placeholder:"ID" help:"Only in this session."`
	Grant   string `placeholder:"ID" help:"Only the calls that this grant allowed."`
	console.Paging
}

func (c *approvalList) Run(ctx context.Context, r *console.Remote) error {
	if c.Grant != "" {
		c.Status = cmp.Or(c.Status, "all")
	}
	t := console.Table[*pb.Approval]{
		Header: []string{"ID", "TASK", "ASKED", "STATUS", "CALL"},
		Row: func(a *pb.Approval) []string {
			return []string{a.Id, console.Clip(a.TaskName, console.NameWidth), console.LocalTime(a.CreatedAt), a.Status, console.Clip(a.Tool+" "+a.InputJson, console.SentenceWidth)}
		},
		Empty: "Nothing waits for approval.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Approvals.ListApprovals, &pb.ListApprovalsRequest{Status: c.Status, SessionId: c.Session, GrantId: c.Grant}, (*pb.ListApprovalsResponse).GetItems)
}

type approvalShow struct{ ApprovalArg }

func (c *approvalShow) Run(ctx context.Context, r *console.Remote) error {
	approval, err := r.Approvals.GetApproval(ctx, &pb.GetApprovalRequest{Id: c.ID})
	return printApproval(r, approval, err)
}

type approvalApprove struct {
	ApprovalArg
	Always  bool   `help:"Also allow later calls of the same command, to the same path, or of the same MCP tool."`
	Pattern string `placeholder:"PATHS" help:"With --always: the paths to allow, such as '/notes/*'."`
}

func (c *approvalApprove) Run(ctx context.Context, r *console.Remote) error {
	approval, err := r.Approvals.DecideApproval(ctx, &pb.DecideApprovalRequest{Id: c.ID, Decision: vocab.Approved, Always: c.Always, Pattern: c.Pattern})
	return printApproval(r, approval, console.FlagNames{"pattern": "--pattern"}.Reword(err))
}

type approvalReject struct {
	ApprovalArg
	Reason string `placeholder:"TEXT" help:"What to tell the agent."`
}

func (c *approvalReject) Run(ctx context.Context, r *console.Remote) error {
	approval, err := r.Approvals.DecideApproval(ctx, &pb.DecideApprovalRequest{Id: c.ID, Decision: vocab.Rejected, Reason: c.Reason})
	return printApproval(r, approval, console.FlagNames{"reason": "--reason"}.Reword(err))
}

func printApproval(r *console.Remote, a *pb.Approval, err error) error {
	if err != nil {
		return err
	}
	expires := console.If(a.Status == vocab.Pending, console.LocalTime(a.ExpiresAt))
	err = r.Print(a, func(p *console.Page) {
		p.Fields(
			console.Field{"Approval", a.Id}, console.Field{"Status", a.Status}, console.Field{"Task", a.TaskName}, console.Field{"Run", a.RunId},
			console.Field{"Asked", console.LocalTime(a.CreatedAt)}, console.Field{"Expires", expires}, console.Field{"Decided", console.LocalTime(a.DecidedAt)},
			console.Field{"Decided by", cmp.Or(a.GetDecidedByName(), a.GetDecidedBy())}, console.Field{"Reason", a.GetReason()}, console.Field{"Grant", a.GetGrantId()},
			console.Field{"Tool", a.Tool}, console.Field{"Target", a.Target}, console.Field{"Subject", console.Clip(a.Subject, console.SentenceWidth)},
		)
		if push := a.Input.GetFields(); a.Tool == "git_push" && push["diff"] != nil {
			p.Block("Commits, up to "+push["commit"].GetStringValue()+":", push["diff"].GetStringValue())
		} else {
			p.Block("Input:", a.InputJson)
		}
	})
	if err == nil && a.Status == vocab.Pending {
		sayHowToDecide(r.Printer, a)
	}
	return err
}

func sayHowToDecide(p console.Printer, a *pb.Approval) {
	p.Notef("")
	p.Notef("The call of %s waits for your decision until %s:", a.Tool, console.LocalTime(a.ExpiresAt))
	p.Notef("  belfry approval approve %s%s", a.Id, console.If(a.CanAlways, " [--always]"))
	p.Notef("  belfry approval reject %s [--reason TEXT]", a.Id)
}

package manage

import (
	"context"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

type userDeactivate struct {
	UserArg
	TransferTo       *string `placeholder:"TEAM" help:"Give the user's tasks to this team. Without one, they are paused."`
	KeepIssuedTokens bool    `help:"Spare the tokens that the user, as an admin, made for others."`
	DryRun           bool    `help:"Only say what would happen."`
}

func (c *userDeactivate) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	team, err := console.OptionalID(ctx, c.TransferTo, r.TeamID)
	if err != nil {
		return err
	}
	done, err := r.Admin.DeactivateUser(ctx, &pb.DeactivateUserRequest{Id: id, TransferToTeamId: team, KeepIssuedTokens: c.KeepIssuedTokens, DryRun: c.DryRun})
	if err != nil {
		return err
	}
	return r.Print(done, func(p *console.Page) {
		if c.DryRun {
			p.Linef("Nothing was changed. Without --dry-run, this would be the result.")
		}
		renderDeactivation(p, done)
	})
}

func renderDeactivation(p *console.Page, done *pb.Deactivation) {
	p.Linef("Deactivated %s. Tokens, sign-ins and links ended: %d.", done.User.Name, done.RevokedTokens)
	p.Block("Moved to "+done.Team.GetName()+":", console.Lines(done.TransferredTasks, movedLine))
	if done.Team == nil {
		p.Block("Paused:", console.Lines(done.PausedTasks, (*pb.NamedTask).GetName))
	}
	p.Block("Trigger URLs ended:", console.Lines(done.EndedTriggers, (*pb.NamedTask).GetName))
	tokens := map[bool]string{}
	for _, token := range done.IssuedTokens {
		tokens[token.Revoked] += console.OneLine(token.UserName+": "+token.Name) + "\n"
	}
	p.Block("Tokens that they made for others, now revoked (make new ones with `belfry token create --user`):", tokens[true])
	p.Block("Tokens that they made for others, which still work (replace them):", tokens[false])
	p.Block("No longer a member of:", console.Lines(done.LeftTeams, (*pb.Owner).GetName))
}

func movedLine(task *pb.TransferredTask) string {
	var needs []string
	for _, need := range task.Missing {
		needs = append(needs, console.NeedWords(need))
	}
	return task.Name + console.If(len(needs) > 0, " (paused, because the team lacks "+strings.Join(needs, ", ")+")")
}

type userReactivate struct{ UserArg }

func (*userReactivate) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	user, err := r.Admin.ReactivateUser(ctx, &pb.ReactivateUserRequest{Id: id})
	if err != nil {
		return err
	}
	return r.Confirm(user, "%s is active, and can sign in or be given a token with `belfry token create`. Paused tasks stay paused.", user.Name)
}

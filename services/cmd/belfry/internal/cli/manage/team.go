package manage

import (
	"cmp"
	"context"
	"fmt"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// TeamCommands are those of `belfry team`.
type TeamCommands struct {
	console.Connection

	Create teamCreate `cmd:"" help:"Make a team, with yourself as its first editor (admins)."`
	List   teamList   `cmd:"" help:"List your teams. An admin sees all of the tenant's."`
	Show   teamShow   `cmd:"" help:"Show a team's members."`
	Edit   teamEdit   `cmd:"" help:"Rename a team, or switch its tasks on or off (admins)."`
	Delete teamDelete `cmd:"" help:"Delete a team that has no tasks, with its secrets, channels, skills and calendars (admins)."`
	Add    teamAdd    `cmd:"" help:"Add a user to a team, or change their role (admins)."`
	Remove teamRemove `cmd:"" help:"Take a user out of a team (admins)."`
}

// TeamArg is the argument of a command about one team.
type TeamArg struct {
	Ref string `arg:"" name:"team-name" help:"The team's name or ID."`
}

// ProvideID looks up the team.
func (a TeamArg) ProvideID(ctx context.Context, r *console.Remote) (console.ID, error) {
	return r.TeamID(ctx, a.Ref)
}

type teamCreate struct {
	Name string `arg:"" help:"The team's name."`
}

func (c *teamCreate) Run(ctx context.Context, r *console.Remote) error {
	team, err := r.Teams.CreateTeam(ctx, &pb.CreateTeamRequest{Name: c.Name})
	if err != nil {
		return err
	}
	return printTeam(r, team)
}

type teamList struct{}

func (*teamList) Run(ctx context.Context, r *console.Remote) error {
	teams, err := r.Teams.ListTeams(ctx, &pb.ListTeamsRequest{})
	if err != nil {
		return err
	}
	t := console.Table[*pb.Team]{
		Header: []string{"NAME", "YOUR ROLE", "MEMBERS", "TASKS", "ID"},
		Row: func(t *pb.Team) []string {
			return []string{console.Clip(t.Name, console.NameWidth), cmp.Or(t.Role, "none"), fmt.Sprint(t.MemberCount), console.OnOff(t.EffectivelyEnabled), t.Id}
		},
		Empty: "No teams. An admin makes one with `belfry team create NAME`.",
	}
	return r.Print(teams, func(p *console.Page) { t.Render(p, teams.Items) })
}

type teamShow struct{ TeamArg }

func (*teamShow) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	team, err := r.Teams.GetTeam(ctx, &pb.GetTeamRequest{Id: id})
	if err != nil {
		return err
	}
	return printTeam(r, team)
}

type teamEdit struct {
	TeamArg
	Name    *string `placeholder:"NAME" help:"A new name."`
	Enabled *string `enum:"on,off,default" placeholder:"on|off|default" help:"Whether the team's tasks run. default follows the tenant."`
}

func (c *teamEdit) Run(ctx context.Context, r *console.Remote) error {
	var m console.Mask
	changes := &pb.Team{Name: console.Take(&m, "name", c.Name)}
	if console.Take(&m, "enabled", c.Enabled) != "default" {
		changes.Enabled = console.IsOn(c.Enabled)
	}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	id, err := r.TeamID(ctx, c.Ref)
	if err != nil {
		return err
	}
	team, err := r.Teams.UpdateTeam(ctx, &pb.UpdateTeamRequest{Id: id, Team: changes, UpdateMask: paths})
	if err != nil {
		return err
	}
	return printTeam(r, team)
}

type teamDelete struct{ TeamArg }

func (c *teamDelete) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	answer, err := r.Teams.DeleteTeam(ctx, &pb.DeleteTeamRequest{Id: id})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Deleted %s.", c.Ref)
}

// MemberArgs are the arguments of a command about one member.
type MemberArgs struct {
	TeamArg
	User string `arg:"" help:"The user's name or ID."`
}

type teamAdd struct {
	MemberArgs
	Role string `required:"" enum:"viewer,responder,editor" placeholder:"ROLE" help:"A viewer reads. A responder also runs, pauses, cancels and decides approvals. An editor also changes things."`
}

func (c *teamAdd) Run(ctx context.Context, r *console.Remote, team console.ID) error {
	user, err := r.UserID(ctx, c.User)
	if err != nil {
		return err
	}
	member, err := r.Teams.SetMember(ctx, &pb.SetMemberRequest{TeamId: team, UserId: user, Role: c.Role})
	if err != nil {
		return err
	}
	return r.Confirm(member, "%s has the role %s in %s.", member.Name, member.Role, c.Ref)
}

type teamRemove struct{ MemberArgs }

func (c *teamRemove) Run(ctx context.Context, r *console.Remote, team console.ID) error {
	user, err := r.UserID(ctx, c.User)
	if err != nil {
		return err
	}
	answer, err := r.Teams.RemoveMember(ctx, &pb.RemoveMemberRequest{TeamId: team, UserId: user})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "%s is no longer in %s.", c.User, c.Ref)
}

func printTeam(r *console.Remote, team *pb.Team) error {
	members := console.Table[*pb.Member]{
		Header: []string{"MEMBER", "ROLE", "ID"},
		Row: func(m *pb.Member) []string {
			return []string{console.Clip(m.Name, console.NameWidth), m.Role, m.UserId}
		},
		Empty: "It has no members.",
	}
	return r.Print(team, func(p *console.Page) {
		p.Fields(console.Field{"Name", team.Name}, console.Field{"ID", team.Id}, console.Field{"Tasks", console.OnOff(team.EffectivelyEnabled)})
		p.Linef("")
		members.Render(p, team.Members)
	})
}

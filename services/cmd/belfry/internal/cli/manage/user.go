package manage

import (
	"cmp"
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// WhoamiCommand is `belfry whoami`.
type WhoamiCommand struct{ console.Connection }

// Run carries out the command.
func (*WhoamiCommand) Run(ctx context.Context, r *console.Remote) error {
	me, err := r.Account.GetMe(ctx, &pb.GetMeRequest{})
	if err != nil {
		return err
	}
	return printUser(r, me)
}

// UserCommands are those of `belfry user`.
type UserCommands struct {
	console.Connection

	Create     userCreate     `cmd:"" help:"Add a user, with a first API token."`
	List       userList       `cmd:"" help:"List users, newest first."`
	Link       userLink       `cmd:"" help:"Let someone sign in as a user through single sign-on."`
	Edit       userEdit       `cmd:"" help:"Change a user's name or role, or switch their tasks on or off."`
	Deactivate userDeactivate `cmd:"" help:"End all of a user's access, and move their tasks to a team or pause them."`
	Reactivate userReactivate `cmd:"" help:"Let a deactivated user back in."`
}

// UserArg is the argument of a command about one user.
type UserArg struct {
	User string `arg:"" help:"The user's name or ID."`
}

// ProvideID looks up the user.
func (a UserArg) ProvideID(ctx context.Context, r *console.Remote) (console.ID, error) {
	return r.UserID(ctx, a.User)
}

type userCreate struct {
	Name string `arg:"" help:"The user's name."`
	Role string `placeholder:"ROLE" help:"user (the default) or admin."`
}

func (c *userCreate) Run(ctx context.Context, r *console.Remote) error {
	user, err := r.Admin.CreateUser(ctx, &pb.CreateUserRequest{Name: c.Name, Role: c.Role})
	if err != nil {
		return err
	}
	if err := printUser(r, user); err != nil {
		return err
	}
	r.Notef(shownOnce)
	return nil
}

type userList struct{ console.Paging }

func (c *userList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.User]{
		Header: []string{"NAME", "ROLE", "TASKS", "CREATED", "ID"},
		Row: func(u *pb.User) []string {
			return []string{console.Clip(u.Name, console.NameWidth), roleWords(u), switchWords(u), console.LocalTime(u.CreatedAt), u.Id}
		},
		Empty: "No users. Add one with `belfry user create NAME`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Admin.ListUsers, &pb.ListUsersRequest{}, (*pb.ListUsersResponse).GetItems)
}

type userEdit struct {
	UserArg
	Name    *string `placeholder:"NAME" help:"A new name."`
	Role    *string `placeholder:"ROLE" help:"user or admin."`
	Enabled *string `enum:"on,off,default" placeholder:"on|off|default" help:"Whether the user's tasks run. default follows the tenant."`
}

func (c *userEdit) Run(ctx context.Context, r *console.Remote) error {
	var m console.Mask
	changes := &pb.User{Name: console.Take(&m, "name", c.Name), Role: console.Take(&m, "role", c.Role)}
	if console.Take(&m, "enabled", c.Enabled) != "default" {
		changes.Enabled = console.IsOn(c.Enabled)
	}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	id, err := r.UserID(ctx, c.User)
	if err != nil {
		return err
	}
	user, err := r.Admin.UpdateUser(ctx, &pb.UpdateUserRequest{Id: id, User: changes, UpdateMask: paths})
	if err != nil {
		return err
	}
	return printUser(r, user)
}

func printUser(r *console.Remote, user *pb.User) error {
	return r.Print(user, func(p *console.Page) {
		p.Fields(
			console.Field{"Name", user.Name}, console.Field{"ID", user.Id}, console.Field{"Role", roleWords(user)},
			console.Field{"Tenant", user.TenantId}, console.Field{"Tasks", switchWords(user)}, console.Field{"Token", user.GetToken()},
		)
	})
}

func roleWords(user *pb.User) string {
	if user.Operator {
		return user.Role + ", operator"
	}
	return user.Role
}

func switchWords(user *pb.User) string {
	switch {
	case user.DeactivatedAt != nil:
		return "off, deactivated"
	case user.EffectivelyEnabled || user.Enabled != nil && !user.GetEnabled():
		return console.OnOff(user.EffectivelyEnabled)
	case user.Enabled == nil:
		return "off, by the tenant or the deployment"
	default:
		return "off, by the deployment"
	}
}

type userLink struct {
	UserArg
	Subject *string `arg:"" optional:"" help:"Their subject at the provider, or '' to end the link. Without it, the link is shown."`
}

func (c *userLink) Run(ctx context.Context, r *console.Remote, id console.ID) (err error) {
	var identity *pb.Identity
	if c.Subject == nil {
		identity, err = r.Account.GetIdentity(ctx, &pb.GetIdentityRequest{UserId: id})
	} else {
		identity, err = r.Account.SetIdentity(ctx, &pb.SetIdentityRequest{UserId: id, Subject: *c.Subject})
	}
	if err != nil {
		return err
	}
	return r.Print(identity, func(p *console.Page) {
		p.Fields(console.Field{"Issuer", identity.Issuer}, console.Field{"Subject", cmp.Or(identity.Subject, "none")})
	})
}

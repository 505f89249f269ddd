package cli

import (
	"context"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type whoamiCommand struct{ Connection }

func (*whoamiCommand) Run(ctx context.Context, r *remote) error {
	me, err := r.Account.GetMe(ctx, &pb.GetMeRequest{})
	if err != nil {
		return err
	}
	return r.printUser(me)
}

type userCommands struct {
	Connection

	Create userCreate `cmd:"" help:"Add a user, with a first API token."`
	List   userList   `cmd:"" help:"List users, newest first."`
	Edit   userEdit   `cmd:"" help:"Change a user's name or role, or switch their tasks on or off."`
}

type userCreate struct {
	Name string `arg:"" help:"The user's name."`
	Role string `placeholder:"ROLE" help:"user (the default) or admin."`
}

func (c *userCreate) Run(ctx context.Context, r *remote) error {
	user, err := r.Admin.CreateUser(ctx, &pb.CreateUserRequest{Name: c.Name, Role: c.Role})
	if err != nil {
		return err
	}
	if err := r.printUser(user); err != nil {
		return err
	}
	r.notef(shownOnce)
	return nil
}

type userList struct{ Paging }

func (c *userList) Run(ctx context.Context, r *remote) error {
	t := table[*pb.User]{
		header: []string{"NAME", "ROLE", "TASKS", "CREATED", "ID"},
		row: func(u *pb.User) []string {
			return []string{clip(u.Name, nameWidth), roleWords(u), switchWords(u), localTime(u.CreatedAt), u.Id}
		},
		empty: "No users. Add one with `belfry user create NAME`.",
	}
	return printList(r, c.Paging, t, (*pb.ListUsersResponse).GetItems, func(limit *int32, cursor string) (*pb.ListUsersResponse, error) {
		return r.Admin.ListUsers(ctx, &pb.ListUsersRequest{Limit: limit, Cursor: cursor})
	})
}

type userEdit struct {
	User    string  `arg:"" help:"The user's name or ID."`
	Name    *string `placeholder:"NAME" help:"A new name."`
	Role    *string `placeholder:"ROLE" help:"user or admin."`
	Enabled *string `enum:"on,off,default" placeholder:"on|off|default" help:"Whether the user's tasks run. default follows the tenant."`
}

func (c *userEdit) Run(ctx context.Context, r *remote) error {
	var m mask
	changes := &pb.User{Name: take(&m, "name", c.Name), Role: take(&m, "role", c.Role)}
	if take(&m, "enabled", c.Enabled) != "default" {
		changes.Enabled = isOn(c.Enabled)
	}
	paths, err := m.build()
	if err != nil {
		return err
	}
	id, err := r.userID(ctx, c.User)
	if err != nil {
		return err
	}
	user, err := r.Admin.UpdateUser(ctx, &pb.UpdateUserRequest{Id: id, User: changes, UpdateMask: paths})
	if err != nil {
		return err
	}
	return r.printUser(user)
}

func (r *remote) printUser(user *pb.User) error {
	return r.print(user, func(p *page) {
		p.fields(
			field{"Name", user.Name}, field{"ID", user.Id}, field{"Role", roleWords(user)},
			field{"Tenant", user.TenantId}, field{"Tasks", switchWords(user)}, field{"Token", user.GetToken()},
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
	case user.EffectivelyEnabled || user.Enabled != nil && !user.GetEnabled():
		return onOff(user.EffectivelyEnabled)
	case user.Enabled == nil:
		return "off, by the tenant or the deployment"
	default:
		return "off, by the deployment"
	}
}

package manage

import (
	"context"
	"fmt"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// TenantCommands are those of `belfry tenant`.
type TenantCommands struct {
	console.Connection

	Create tenantCreate `cmd:"" help:"Add a tenant, with its first admin (operators)."`
	List   tenantList   `cmd:"" help:"List tenants."`
	Edit   tenantEdit   `cmd:"" help:"Change a tenant's name, its users' default switch, its tool policy or its quotas."`
}

type tenantCreate struct {
	Name string `arg:"" help:"The tenant's name."`
}

func (c *tenantCreate) Run(ctx context.Context, r *console.Remote) error {
	tenant, err := r.Admin.CreateTenant(ctx, &pb.CreateTenantRequest{Name: c.Name})
	if err != nil {
		return err
	}
	if err := printTenant(r, tenant); err != nil {
		return err
	}
	r.Notef(shownOnce)
	return nil
}

type tenantList struct{ console.Paging }

func (c *tenantList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Tenant]{
		Header: []string{"NAME", "TASKS BY DEFAULT", "CREATED", "ID", "TOOL POLICY"},
		Row: func(t *pb.Tenant) []string {
			return []string{console.Clip(t.Name, console.NameWidth), console.OnOff(t.EnabledByDefault), console.LocalTime(t.CreatedAt), t.Id, console.PolicyWords(t.ToolPolicy)}
		},
		Empty: "No tenants. Add one with `belfry tenant create NAME`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Admin.ListTenants, &pb.ListTenantsRequest{}, (*pb.ListTenantsResponse).GetItems)
}

type tenantEdit struct {
	Tenant           string  `arg:"" help:"The tenant's name or ID."`
	Name             *string `placeholder:"NAME" help:"A new name."`
	EnabledByDefault *string `enum:"on,off" placeholder:"on|off" help:"Whether tasks run for users with no switch of their own."`
	MaxTasks         *int32  `placeholder:"N" help:"The most tasks that it may have; 0 is no limit (operators)."`
	MaxRunning       *int32  `placeholder:"N" help:"The most runs that it may have under way; 0 is no limit (operators)."`
	console.ToolPolicyFlag
}

func (c *tenantEdit) Run(ctx context.Context, r *console.Remote) error {
	id, err := console.IDOf("tenant", c.Tenant, r.AllTenants(ctx, nil))
	if err != nil {
		return err
	}
	var saved map[string]string
	for tenant, err := range r.AllTenants(ctx, nil) {
		if err != nil {
			return err
		}
		if strings.EqualFold(tenant.Id, id) {
			saved = tenant.ToolPolicy
		}
	}
	var m console.Mask
	changes := &pb.Tenant{
		Name:             console.Take(&m, "name", c.Name),
		EnabledByDefault: console.Take(&m, "enabled_by_default", console.IsOn(c.EnabledByDefault)),
		MaxTasks:         console.Take(&m, "max_tasks", c.MaxTasks),
		MaxRunning:       console.Take(&m, "max_running", c.MaxRunning),
		ToolPolicy:       c.FillToolPolicy(&m, saved),
	}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	tenant, err := r.Admin.UpdateTenant(ctx, &pb.UpdateTenantRequest{Id: id, Tenant: changes, UpdateMask: paths})
	if err != nil {
		return console.FlagNames{"name": "--name", "tool_policy": "--tool-policy"}.Reword(err)
	}
	return printTenant(r, tenant)
}

func printTenant(r *console.Remote, tenant *pb.Tenant) error {
	return r.Print(tenant, func(p *console.Page) {
		p.Fields(
			console.Field{"Name", tenant.Name}, console.Field{"ID", tenant.Id}, console.Field{"Tasks by default", console.OnOff(tenant.EnabledByDefault)},
			console.Field{"Tool policy", console.PolicyWords(tenant.ToolPolicy)},
			console.Field{"Most tasks", quotaWords(tenant.MaxTasks)}, console.Field{"Most runs at once", quotaWords(tenant.MaxRunning)},
			console.Field{"Admin", tenant.GetAdmin().GetName()}, console.Field{"Token", tenant.GetAdmin().GetToken()},
		)
	})
}

func quotaWords(quota int32) string { return console.If(quota != 0, fmt.Sprint(quota)) }

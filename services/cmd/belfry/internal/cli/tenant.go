package cli

import (
	"context"
	"fmt"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type tenantCommands struct {
	Connection

	Create tenantCreate `cmd:"" help:"Add a tenant, with its first admin (operators)."`
	List   tenantList   `cmd:"" help:"List tenants."`
	Edit   tenantEdit   `cmd:"" help:"Change a tenant's name, its users' default switch, its tool policy or its quotas."`
}

type tenantCreate struct {
	Name string `arg:"" help:"The tenant's name."`
}

func (c *tenantCreate) Run(ctx context.Context, r *remote) error {
	tenant, err := r.Admin.CreateTenant(ctx, &pb.CreateTenantRequest{Name: c.Name})
	if err != nil {
		return err
	}
	if err := r.printTenant(tenant); err != nil {
		return err
	}
	r.notef(shownOnce)
	return nil
}

type tenantList struct{ Paging }

func (c *tenantList) Run(ctx context.Context, r *remote) error {
	t := table[*pb.Tenant]{
		header: []string{"NAME", "TASKS BY DEFAULT", "CREATED", "ID", "TOOL POLICY"},
		row: func(t *pb.Tenant) []string {
			return []string{clip(t.Name, nameWidth), onOff(t.EnabledByDefault), localTime(t.CreatedAt), t.Id, policyWords(t.ToolPolicy)}
		},
		empty: "No tenants. Add one with `belfry tenant create NAME`.",
	}
	return printList(r, c.Paging, t, (*pb.ListTenantsResponse).GetItems, func(limit *int32, cursor string) (*pb.ListTenantsResponse, error) {
		return r.Admin.ListTenants(ctx, &pb.ListTenantsRequest{Limit: limit, Cursor: cursor})
	})
}

type tenantEdit struct {
	Tenant           string  `arg:"" help:"The tenant's name or ID."`
	Name             *string `placeholder:"NAME" help:"A new name."`
	EnabledByDefault *string `enum:"on,off" placeholder:"on|off" help:"Whether tasks run for users with no switch of their own."`
	MaxTasks         *int32  `placeholder:"N" help:"The most tasks that it may have; 0 is no limit (operators)."`
	MaxRunning       *int32  `placeholder:"N" help:"The most runs that it may have under way; 0 is no limit (operators)."`
	ToolPolicyFlag
}

func (c *tenantEdit) Run(ctx context.Context, r *remote) error {
	id, err := idOf("tenant", c.Tenant, r.AllTenants(ctx, nil))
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
	var m mask
	changes := &pb.Tenant{
		Name:             take(&m, "name", c.Name),
		EnabledByDefault: take(&m, "enabled_by_default", isOn(c.EnabledByDefault)),
		MaxTasks:         take(&m, "max_tasks", c.MaxTasks),
		MaxRunning:       take(&m, "max_running", c.MaxRunning),
		ToolPolicy:       c.toolPolicy(&m, saved),
	}
	paths, err := m.build()
	if err != nil {
		return err
	}
	tenant, err := r.Admin.UpdateTenant(ctx, &pb.UpdateTenantRequest{Id: id, Tenant: changes, UpdateMask: paths})
	if err != nil {
		return flagNames{"name": "--name", "tool_policy": "--tool-policy"}.reword(err)
	}
	return r.printTenant(tenant)
}

func (r *remote) printTenant(tenant *pb.Tenant) error {
	return r.print(tenant, func(p *page) {
		p.fields(
			field{"Name", tenant.Name}, field{"ID", tenant.Id}, field{"Tasks by default", onOff(tenant.EnabledByDefault)},
			field{"Tool policy", policyWords(tenant.ToolPolicy)},
			field{"Most tasks", quotaWords(tenant.MaxTasks)}, field{"Most runs at once", quotaWords(tenant.MaxRunning)},
			field{"Admin", tenant.GetAdmin().GetName()}, field{"Token", tenant.GetAdmin().GetToken()},
		)
	})
}

func quotaWords(quota int32) string {
	if quota == 0 {
		return ""
	}
	return fmt.Sprint(quota)
}

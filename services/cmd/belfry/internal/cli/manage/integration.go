package manage

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// AppCommands are those of `belfry app`.
type AppCommands struct {
	console.Connection
	IntegrationVerbs[appFlags]
}

// MCPCommands are those of `belfry mcp`.
type MCPCommands struct {
	console.Connection
	IntegrationVerbs[mcpFlags]
	SignIn  mcpSignIn  `cmd:"" help:"Sign in to a hosted server with OAuth, in a browser (admins)."`
	SignOut mcpSignOut `cmd:"" help:"Forget a server's sign-in."`
	Serve   mcpServe   `cmd:"" help:"Be an MCP server on standard input and output, so that your own assistant can manage your tasks."`
}

// AgentCommands are those of `belfry agent`.
type AgentCommands struct {
	console.Connection
	IntegrationVerbs[agentFlags]
}

// kindFlags say how one kind of integration is reached.
type kindFlags interface {
	kind() string
	fill(ctx context.Context, streams *console.IO, i *pb.Integration, m *console.Mask) error
}

// IntegrationVerbs are the same for apps, MCP servers and outside agents.
type IntegrationVerbs[F kindFlags] struct {
	Add    integrationAdd[F]    `cmd:"" help:"Register one (admins; with a command, operators)."`
	List   integrationList[F]   `cmd:"" help:"List them, newest first."`
	Edit   integrationEdit[F]   `cmd:"" help:"Change what the flags name, and nothing else."`
	Remove integrationRemove[F] `cmd:"" help:"Remove one, and the grants for it."`
}

// IntegrationFlags is what add and edit share.
type IntegrationFlags[F kindFlags] struct {
	Name        string   `arg:"" help:"Its name: up to 32 of a-z, 0-9, _ and -."`
	Description *string  `placeholder:"TEXT" help:"What it is for. An app's is also what the model is told."`
	Enabled     *string  `enum:"on,off" placeholder:"on|off" help:"Whether tasks can use it."`
	OnlyTeam    []string `sep:"none" placeholder:"TEAM" help:"Let only this team use it. Repeatable; replaces the list."`
	Own         F        `embed:""`
}

func (f *IntegrationFlags[F]) changes(ctx context.Context, r *console.Remote) (*pb.Integration, console.Mask, error) {
	var m console.Mask
	i := &pb.Integration{Description: console.Take(&m, "description", f.Description), Disabled: console.Take(&m, "disabled", f.Enabled) == "off"}
	var err error
	if i.TeamIds, err = console.IDs(ctx, console.TakeList(&m, "team_ids", f.OnlyTeam), r.TeamID); err != nil {
		return nil, m, err
	}
	err = f.Own.fill(ctx, r.IO, i, &m)
	return i, m, err
}

var integrationFlagNames = console.FlagNames{
	"description": "--description", "url": "--url", "header": "--header", "credential": "--read-credential",
	"read_paths": "--read-path", "allowed_hosts": "--allowed-host", "connect_ports": "--connect-port",
	"auth_method": "--auth-method", "client_id": "--client-id", "team_ids": "--only-team",
}

type integrationAdd[F kindFlags] struct{ IntegrationFlags[F] }

func (c *integrationAdd[F]) Run(ctx context.Context, r *console.Remote) error {
	i, _, err := c.changes(ctx, r)
	if err != nil {
		return err
	}
	i.Kind, i.Name = c.Own.kind(), c.Name
	if i, err = r.Integrations.CreateIntegration(ctx, &pb.CreateIntegrationRequest{Integration: i}); err != nil {
		return integrationFlagNames.Reword(err)
	}
	return printIntegration(r, "Added", i)
}

type integrationEdit[F kindFlags] struct {
	IntegrationFlags[F]
	Clear []string `enum:"url,header,credential,command,env,read-paths,allowed-hosts,connect-ports,auth-method,team-ids" placeholder:"WHAT" help:"Empty these: ${enum}."`
}

func (c *integrationEdit[F]) Run(ctx context.Context, r *console.Remote) error {
	id, err := r.IntegrationID(ctx, c.Own.kind(), c.Name)
	if err != nil {
		return err
	}
	i, m, err := c.changes(ctx, r)
	if err != nil {
		return err
	}
	for _, what := range c.Clear {
		m = append(m, strings.ReplaceAll(what, "-", "_"))
	}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	if i, err = r.Integrations.UpdateIntegration(ctx, &pb.UpdateIntegrationRequest{Id: id, Integration: i, UpdateMask: paths}); err != nil {
		return integrationFlagNames.Reword(err)
	}
	return printIntegration(r, "Updated", i)
}

type integrationList[F kindFlags] struct{ console.Paging }

func (c *integrationList[F]) Run(ctx context.Context, r *console.Remote) error {
	var of F
	t := console.Table[*pb.Integration]{
		Header: []string{"NAME", "ENABLED", "REACHED BY", "DESCRIPTION", "ID"},
		Row: func(i *pb.Integration) []string {
			return []string{i.Name, console.OnOff(!i.Disabled), console.Clip(signInStates[i.SignIn]+i.Url+strings.Join(i.Command, " "), console.SentenceWidth), console.Clip(i.Description, console.NameWidth), i.Id}
		},
		Empty: fmt.Sprintf("None yet. An admin registers one with `belfry %s add`.", of.kind()),
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Integrations.ListIntegrations, &pb.ListIntegrationsRequest{Kind: of.kind()}, (*pb.ListIntegrationsResponse).GetItems)
}

type integrationRemove[F kindFlags] struct {
	Name string `arg:"" help:"Its name or ID."`
	console.ForceFlag
}

func (c *integrationRemove[F]) Run(ctx context.Context, r *console.Remote) error {
	var of F
	id, err := r.IntegrationID(ctx, of.kind(), c.Name)
	if err != nil {
		return err
	}
	return c.Remove(ctx, r, fmt.Sprintf("Removed %s.", c.Name), func(force bool) (*emptypb.Empty, error) {
		return r.Integrations.DeleteIntegration(ctx, &pb.DeleteIntegrationRequest{Id: id, Force: &force})
	})
}

func printIntegration(r *console.Remote, done string, i *pb.Integration) error {
	credential, listens := console.If(i.HasCredential, "stored, and sent as "+i.Header), console.If(i.Listen, "yes")
	command := strings.Trim(fmt.Sprintf("%q", i.Command), "[]")
	return r.Print(i, func(p *console.Page) {
		p.Linef("%s %s:%s.", done, i.Kind, i.Name)
		p.Fields(
			console.Field{"ID", i.Id}, console.Field{"Enabled", console.OnOff(!i.Disabled)}, console.Field{"URL", i.Url}, console.Field{"Credential", credential}, console.Field{"Sign-in", strings.ReplaceAll(i.SignIn, "_", " ")},
			console.Field{"Command", command}, console.Field{"Variables", strings.Join(i.EnvNames, ", ")}, console.Field{"May read", strings.Join(i.ReadPaths, ", ")},
			console.Field{"Only for the teams", strings.Join(i.TeamIds, ", ")}, console.Field{"May reach", strings.Join(i.AllowedHosts, ", ")},
			console.Field{"May connect to", strings.Trim(fmt.Sprint(i.ConnectPorts), "[]")}, console.Field{"May listen", listens}, console.Field{"Authenticates by", i.AuthMethod},
		)
	})
}

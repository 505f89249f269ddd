// Package cli gathers the commands of the belfry binary that are not servers.
package cli

import (
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/audits"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/manage"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/moving"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/record"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/runs"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/talk"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/tasks"
)

// Commands is a kong grammar, for embedding in the binary's own. Running one
// needs a context.Context and a *console.IO to be bound.
type Commands struct {
	Overview     runs.OverviewCommand      `cmd:"" help:"See what needs you, the latest results and the spend."`
	Task         tasks.Commands            `cmd:"" help:"Create, change and run tasks."`
	Runs         runs.Commands             `cmd:"" name:"run" help:"See what became of each slot."`
	Session      talk.Commands             `cmd:"" help:"Talk with agents, and read what they said and made."`
	Approval     runs.ApprovalCommands     `cmd:"" help:"Decide on the calls that agents ask to make."`
	Grant        runs.GrantCommands        `cmd:"" help:"See and revoke standing approvals."`
	Skill        manage.SkillCommands      `cmd:"" help:"Keep documents for your agents to read."`
	App          manage.AppCommands        `cmd:"" help:"Register HTTP APIs for agents to call."`
	MCP          manage.MCPCommands        `cmd:"" help:"Register MCP servers."`
	Agent        manage.AgentCommands      `cmd:"" help:"Register outside agents."`
	Model        manage.ModelCommands      `cmd:"" help:"See the models, and set their prices."`
	Group        tasks.GroupCommands       `cmd:"" help:"Sort tasks into groups."`
	Secrets      manage.SecretCommands     `cmd:"" name:"secret" help:"Store values that tasks use and nobody reads back."`
	Calendar     manage.CalendarCommands   `cmd:"" help:"Keep the dates and windows in which tasks do not run."`
	Notification runs.NotificationCommands `cmd:"" help:"Read and dismiss the bell's entries."`
	Import       moving.ImportCommands     `cmd:"" help:"Bring in another scheduler's jobs."`
	Export       moving.ExportCommand      `cmd:"" help:"Print your tasks as YAML."`
	Apply        moving.ApplyCommand       `cmd:"" help:"Make your tasks agree with task files."`
	Channel      manage.ChannelCommands    `cmd:"" help:"Have tasks report by webhook, Slack or e-mail."`
	Change       record.Commands           `cmd:"" help:"See who changed what, and when."`
	Audit        audits.Commands           `cmd:"" help:"Check that everything that should have run, ran."`
	Schedule     tasks.ScheduleCommands    `cmd:"" help:"Try out a schedule, with no server."`
	Login        manage.LoginCommand       `cmd:"" help:"Sign in through your browser, and stay signed in."`
	Logout       manage.LogoutCommand      `cmd:"" help:"End that sign-in."`
	Whoami       manage.WhoamiCommand      `cmd:"" help:"Show who the token belongs to."`
	Tokens       manage.TokenCommands      `cmd:"" name:"token" help:"Manage API tokens."`
	User         manage.UserCommands       `cmd:"" help:"Manage the tenant's users (admins)."`
	Team         manage.TeamCommands       `cmd:"" help:"Share tasks in teams, and manage their members."`
	Tenant       manage.TenantCommands     `cmd:"" help:"Manage tenants (admins)."`
	Settings     manage.SettingsCommands   `cmd:"" help:"See and change the deployment's settings (operators)."`
	Handler      manage.HandlerCommands    `cmd:"" help:"See the handlers that tasks can use."`
	Plugin       manage.PluginCommands     `cmd:"" help:"Install, disable and remove plugins (operators)."`
	Node         manage.NodeCommands       `cmd:"" help:"See the live executors (operators)."`
}

package manage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// SettingsCommands are those of `belfry settings`.
type SettingsCommands struct {
	console.Connection

	Show settingsShow `cmd:"" default:"1" help:"Show the settings."`
	Edit settingsEdit `cmd:"" help:"Change what the flags name, and nothing else."`
}

type settingsShow struct{}

func (*settingsShow) Run(ctx context.Context, r *console.Remote) error {
	settings, err := r.Admin.GetSettings(ctx, &pb.GetSettingsRequest{})
	if err != nil {
		return err
	}
	return printSettings(r, settings)
}

type settingsEdit struct {
	Enabled              *string  `enum:"on,off" placeholder:"on|off" help:"off skips every user's slots."`
	ShellEnabled         *string  `enum:"on,off" placeholder:"on|off" help:"off refuses to save or run shell tasks."`
	AllowPrivateWebhooks *string  `enum:"on,off" placeholder:"on|off" help:"on lets channels post to private addresses."`
	PrivateHost          []string `placeholder:"HOST:PORT" help:"A private address that tasks may reach. Repeatable; replaces the list, and none empties it."`
	console.RetentionFlags
	ExecutorLogLevel        *string `placeholder:"LEVEL" help:"debug, info, warn or error. Empty leaves each executor on its own flag."`
	WorkspaceRetentionHours *int32  `placeholder:"N" help:"How long an executor keeps a finished run's workspace."`
}

func (c *settingsEdit) Run(ctx context.Context, r *console.Remote) error {
	var m console.Mask
	changes := &pb.Settings{
		Enabled:                 console.Take(&m, "enabled", console.IsOn(c.Enabled)),
		ShellEnabled:            console.Take(&m, "shell_enabled", console.IsOn(c.ShellEnabled)),
		AllowPrivateWebhooks:    console.Take(&m, "allow_private_webhooks", console.IsOn(c.AllowPrivateWebhooks)),
		PrivateHosts:            slices.DeleteFunc(console.TakeList(&m, "private_hosts", c.PrivateHost), func(host string) bool { return host == "none" }),
		Retention:               c.FillRetention(&m),
		ExecutorLogLevel:        console.Take(&m, "executor_log_level", c.ExecutorLogLevel),
		WorkspaceRetentionHours: console.Take(&m, "workspace_retention_hours", c.WorkspaceRetentionHours),
	}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	settings, err := r.Admin.UpdateSettings(ctx, &pb.UpdateSettingsRequest{Settings: changes, UpdateMask: paths})
	if err != nil {
		return err
	}
	return printSettings(r, settings)
}

func printSettings(r *console.Remote, settings *pb.Settings) error {
	return r.Print(settings, func(p *console.Page) {
		p.Fields(
			console.Field{"Tasks", console.OnOff(settings.Enabled)},
			console.Field{"Shell tasks", console.OnOff(settings.ShellEnabled)},
			console.Field{"Private webhooks", console.OnOff(settings.AllowPrivateWebhooks)},
			console.Field{"Private hosts", cmp.Or(strings.Join(settings.PrivateHosts, ", "), "none")},
			console.Field{"Runs kept", console.RetentionWords(settings.Retention)},
			console.Field{"Workspaces kept", "for " + text.Count(settings.WorkspaceRetentionHours, "hour")},
			console.Field{"Executor log level", cmp.Or(settings.ExecutorLogLevel, "each executor's own")},
		)
	})
}

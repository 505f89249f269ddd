package manage

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/rpc"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// PluginCommands are those of `belfry plugin`.
type PluginCommands struct {
	console.Connection

	Install pluginInstall `cmd:"" aliases:"upgrade" help:"Install a WASM plugin, or upgrade the one of its name."`
	List    pluginList    `cmd:"" help:"List plugins."`
	Show    pluginShow    `cmd:"" help:"Show a plugin, with its handlers and what it may use."`
	Disable pluginDisable `cmd:"" help:"Disable a plugin, and pause its tasks."`
	Enable  pluginEnable  `cmd:"" help:"Enable a plugin, and resume the tasks that it had paused."`
	Remove  pluginRemove  `cmd:"" help:"Remove a plugin and what it stored. Its tasks stay, paused."`
}

// PluginArg is the argument of a command about one plugin.
type PluginArg struct {
	Name string `arg:"" name:"plugin" help:"The plugin's name."`
}

type pluginInstall struct {
	Manifest string `arg:"" help:"The manifest, in JSON."`
	Module   string `arg:"" help:"The module, built for wasip1."`
	NoWait   bool   `help:"Do not wait for an executor to load it."`
}

func (c *pluginInstall) Run(ctx context.Context, r *console.Remote) error {
	source, err := console.ReadInput(c.Manifest, r.In, rpc.MaxRequestBytes)
	if err != nil {
		return err
	}
	manifest := &pb.PluginManifest{}
	if err := protojson.Unmarshal(text.Decode(source), manifest); err != nil {
		return console.BadInput("%s is not a manifest: %v", c.Manifest, err)
	}
	module, err := console.ReadInput(c.Module, r.In, pluginspec.MaxModuleBytes)
	if err != nil {
		return err
	}
	plugin, err := r.InstallPlugin(ctx, manifest, module)
	if err == nil && !c.NoWait {
		r.Notef("Waiting for an executor to load it.")
		plugin, err = r.WaitForPlugin(ctx, plugin.Name)
	}
	if err != nil {
		return err
	}
	if err := printPlugin(r, plugin); err != nil || plugin.Status != vocab.PluginFailed {
		return err
	}
	return fmt.Errorf("%s failed to load, and its tasks are paused until a version that loads is installed", plugin.Name)
}

type pluginList struct{}

func (*pluginList) Run(ctx context.Context, r *console.Remote) error {
	plugins, err := r.Plugins.ListPlugins(ctx, &pb.ListPluginsRequest{})
	if err != nil {
		return err
	}
	t := console.Table[*pb.Plugin]{
		Header: []string{"NAME", "VERSION", "KIND", "STATUS", "HANDLERS"},
		Row: func(p *pb.Plugin) []string {
			return []string{p.Name, console.Clip(p.Manifest.Version, console.NameWidth), p.Kind, p.Status, fmt.Sprint(len(p.Manifest.Handlers))}
		},
		Empty: "No plugins yet: no executor has started.",
	}
	return r.Print(plugins, func(p *console.Page) { t.Render(p, plugins.Items) })
}

type pluginShow struct{ PluginArg }

func (c *pluginShow) Run(ctx context.Context, r *console.Remote) error {
	plugin, err := r.Plugins.GetPlugin(ctx, &pb.GetPluginRequest{Name: c.Name})
	if err != nil {
		return err
	}
	return printPlugin(r, plugin)
}

func printPlugin(r *console.Remote, plugin *pb.Plugin) error {
	manifest := plugin.Manifest
	var handlers, tasks []string
	for _, handler := range manifest.Handlers {
		handlers = append(handlers, plugin.Name+":"+handler.Name)
	}
	for _, task := range manifest.Tasks {
		tasks = append(tasks, task.Name)
	}
	return r.Print(plugin, func(p *console.Page) {
		p.Fields(
			console.Field{"Plugin", plugin.Name}, console.Field{"Version", manifest.Version}, console.Field{"Kind", plugin.Kind},
			console.Field{"Status", console.WithReason(plugin.Status, plugin.GetError())},
			console.Field{"Handlers", strings.Join(handlers, ", ")}, console.Field{"Tasks", strings.Join(tasks, ", ")},
			console.Field{"May use", strings.Join(manifest.Services, ", ")}, console.Field{"May reach", strings.Join(manifest.HttpOrigins, ", ")},
		)
	})
}

type pluginDisable struct{ PluginArg }

func (c *pluginDisable) Run(ctx context.Context, r *console.Remote) error {
	return enablePlugin(ctx, r, c.Name, false)
}

type pluginEnable struct{ PluginArg }

func (c *pluginEnable) Run(ctx context.Context, r *console.Remote) error {
	return enablePlugin(ctx, r, c.Name, true)
}

func enablePlugin(ctx context.Context, r *console.Remote, name string, enabled bool) error {
	plugin, err := r.Plugins.UpdatePlugin(ctx, &pb.UpdatePluginRequest{Name: name, Enabled: &enabled})
	if err != nil {
		return err
	}
	return r.Confirm(plugin, "Plugin %s is %s.", plugin.Name, plugin.Status)
}

type pluginRemove struct {
	PluginArg
	console.ForceFlag
}

func (c *pluginRemove) Run(ctx context.Context, r *console.Remote) error {
	return c.Remove(ctx, r, fmt.Sprintf("Removed plugin %s. Its tasks stay, paused.", c.Name), func(force bool) (*emptypb.Empty, error) {
		return r.Plugins.RemovePlugin(ctx, &pb.RemovePluginRequest{Name: c.Name, Force: &force})
	})
}

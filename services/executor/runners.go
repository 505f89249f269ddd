package executor

import (
	"context"
	"os"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/agent"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/shell"
	"github.com/belfry-scheduler/belfry/services/executor/internal/upkeep"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// addRunners registers each kind of work, and returns what frees their resources.
func (e *executor) addRunners(ctx context.Context, cfg Config, level *upkeep.Level) (closeAll func(), err error) {
	dir, err := cfg.workspaceDir()
	if err != nil {
		return nil, err
	}
	getenv := cfg.Getenv
	if getenv == nil {
		getenv = os.Getenv
	}

	// An executor with no model still takes prompts, so that their owners hear at once what to set.
	prompts := agent.Runner{Store: e.store, Workspaces: workspace.Dir(dir), Log: e.log}
	prompts.Model, prompts.NoModel = model.New(cfg.Model, model.ConfigFromEnv(getenv))
	if cfg.Model != "" && prompts.NoModel != nil {
		return nil, fault.Invalid("--model", "%v", prompts.NoModel)
	}
	if cfg.serves(vocab.KindPrompt) {
		e.runners.Set(policy.RoutePrompt, prompts)
	}
	if cfg.serves(vocab.KindShell) {
		e.runners.Set(policy.RouteShell, shell.Runner{Store: e.store, Vault: e.vault, Logs: e.runLogs, Workspaces: workspace.Dir(dir), Grace: cfg.KillGrace})
	}

	chores := upkeep.Chores{Store: e.store, Workspaces: workspace.Dir(dir), Log: level}
	if _, err := chores.RefreshSettings(ctx); err != nil {
		return nil, err
	}
	if err := e.addPlugin(ctx, vocab.PluginHost, chores.Plugin()); err != nil {
		return nil, err
	}
	for _, p := range cfg.Plugins {
		if err := e.addPlugin(ctx, vocab.PluginGo, p); err != nil {
			return nil, err
		}
	}

	return func() {
		if prompts.Model != nil {
			prompts.Model.CloseIdleConnections()
		}
	}, nil
}

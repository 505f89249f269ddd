package executor

import (
	"context"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/input"
	"github.com/belfry-scheduler/belfry/services/executor/internal/maintenance"
	"github.com/belfry-scheduler/belfry/services/executor/internal/shell"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// addRunners registers each kind of work, and returns what frees their resources.
func (e *executor) addRunners(ctx context.Context, cfg Config, level *maintenance.Level) (closeAll func(), err error) {
	dir, err := cfg.workspaceDir()
	if err != nil {
		return nil, err
	}
	guard := netguard.Guard{PrivateHosts: e.runStore.Accounts.PrivateHosts}
	e.inputs = &input.Gatherer{Store: e.runStore, Vault: e.vault, Workspaces: workspace.Dir(dir), Guard: guard, Client: input.NewClient(guard.Transport()), Log: e.log}
	closeAgents := func() {}
	if cfg.serves(vocab.KindPrompt) {
		if closeAgents, err = e.addAgents(ctx, cfg, workspace.Dir(dir)); err != nil {
			return nil, err
		}
	}
	if cfg.serves(vocab.KindShell) {
		e.inputs.Commands = &shell.Runner{Store: e.runStore, Vault: e.vault, Logs: e.runLogs, Workspaces: workspace.Dir(dir)}
		e.runners.Set(policy.RouteShell, e.inputs.Commands)
	}

	// The start waits for a database that is away. Later, a chore fails and is run again.
	if _, err := (maintenance.Chores{Store: e.runStore, Log: level}).RefreshSettings(ctx); err != nil {
		return nil, err
	}
	chores := maintenance.Chores{Store: e.store, Workspaces: workspace.Dir(dir), Log: level}
	if err := e.addPlugin(ctx, vocab.PluginHost, chores.Plugin()); err != nil {
		return nil, err
	}
	for _, p := range cfg.Plugins {
		if err := e.addPlugin(ctx, vocab.PluginGo, p); err != nil {
			return nil, err
		}
	}

	return func() { closeAgents(); e.inputs.Client.CloseIdleConnections() }, nil
}

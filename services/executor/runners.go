package executor

import (
	"os"

	"github.com/belfry-scheduler/belfry/services/executor/internal/agent"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// addRunners registers each kind of work, and returns what frees their resources.
func (e *executor) addRunners(cfg Config) (closeAll func(), err error) {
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
	e.runners.Set(policy.RoutePrompt, prompts)

	return func() {
		if prompts.Model != nil {
			prompts.Model.CloseIdleConnections()
		}
	}, nil
}

package executor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/executor/internal/agent"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/outside"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

const defaultWorkspaceMiB = 2048

const noModel runner.Refusal = "No executor has a model. Set BELFRY_MODEL to anthropic/NAME, with ANTHROPIC_API_KEY, " +
	"or to openai/NAME, with OPENAI_API_KEY or, for a server such as Ollama, OPENAI_BASE_URL."

// CheckModels names what is missing for the models that the options ask for. A nil getenv is os.Getenv.
func (o Options) CheckModels(getenv func(string) string) error {
	_, err := o.engines(getenv)
	return err
}

// engines returns the built-in agent on each model, the default one first.
func (o Options) engines(getenv func(string) string) (engines []agent.Engine, err error) {
	if getenv == nil {
		getenv = os.Getenv
	}
	if o.Model == "" {
		if len(o.OtherModels) > 0 {
			return nil, fault.Invalid("--other-models", "needs --model, the default one")
		}
		return nil, nil
	}
	clients := map[string]*model.Client{}
	for _, name := range append([]string{o.Model}, o.OtherModels...) {
		client, err := model.New(name, getenv)
		if err != nil {
			return nil, fault.Invalid("--model", "%v", err)
		}
		if clients[name] == nil {
			clients[name] = client
			engines = append(engines, agent.Engine{Name: name, Models: clients, Search: o.search()})
		}
	}
	return engines, nil
}

// addAgents serves prompts, and returns what closes the models' connections.
func (e *executor) addAgents(ctx context.Context, cfg Config, dir workspace.Dir) (closeAll func(), err error) {
	engines, err := cfg.engines(cfg.Getenv)
	if err != nil {
		return nil, err
	}
	turns := turn.Runner{
		Store: e.runStore, Vault: e.vault, Sandbox: e.newSandbox(cfg, dir), Log: e.log,
		Workspaces: dir, WorkspaceBytes: int64(cmp.Or(cfg.WorkspaceMiB, defaultWorkspaceMiB)) << 20,
	}
	serve := func(route string, engine turn.Engine) {
		turns.Engine = engine
		e.runners.Set(route, turns)
	}
	serve(policy.RouteAgent, outside.Engine{})
	if len(engines) == 0 {
		e.log.Warn("no model is set, so prompts fail unless another executor has one: see BELFRY_MODEL")
		e.runners.Set(policy.RoutePrompt, noModel)
		return func() {}, nil
	}

	serve(policy.RoutePrompt, engines[0])
	var names []string
	for _, engine := range engines {
		serve(policy.ModelRoute(engine.Name), engine)
		names = append(names, engine.Name)
	}
	if err := e.runStore.Catalog.DeclareModels(ctx, names); err != nil {
		return nil, fmt.Errorf("declaring the models: %w", err)
	}
	return func() {
		for _, client := range engines[0].Models {
			client.CloseIdleConnections()
		}
	}, nil
}

// newSandbox returns nil, and says what that means, where there is none to be had.
func (e *executor) newSandbox(cfg Config, dir workspace.Dir) *sandbox.Sandbox {
	var why any = "--no-sandbox is set"
	if !cfg.NoSandbox {
		// The sandbox checks that commands can reach the folder, so it has to be there.
		if err := dir.Prepare(); err != nil {
			e.log.Warn("the folder for workspaces cannot be made", "error", err)
		}
		private := slices.Concat(cfg.PrivatePaths, []string{string(dir), client.DefaultDataDir(), cfg.SecretKeyFile})
		box, err := sandbox.New(sandbox.Options{Private: private, MemoryBytes: e.cgroup.PerProcess()})
		if why = err; err == nil {
			return box
		}
	}
	e.log.Warn("there is no sandbox: only operators' agents get a shell, each command needs approval, and outside agents cannot run", "because", why)
	return nil
}

// servedRoutes returns the routes that this node tells others of. One with no model
// takes prompts only to say so, and stops for good once it has seen a node that has one.
func (e *executor) servedRoutes(ctx context.Context) ([]string, error) {
	routes := e.runners.Routes()
	if _, refusing := e.runners.Get(policy.RoutePrompt).(runner.Refusal); !refusing {
		return routes, nil
	}
	models, err := e.store.Catalog.Models(ctx)
	if slices.ContainsFunc(models, (*pb.Model).GetAvailable) {
		e.runners.Set(policy.RoutePrompt, nil)
	}
	return slices.DeleteFunc(routes, func(route string) bool { return route == policy.RoutePrompt }), err
}

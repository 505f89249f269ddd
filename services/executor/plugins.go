package executor

import (
	"context"
	"fmt"

	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/executor/internal/handler"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

type handlerFunc = func(context.Context, *plugin.Job) (any, error)

// addPlugin declares a plugin that is built into this executor, and serves its handlers.
func (e *executor) addPlugin(ctx context.Context, kind string, p plugin.Plugin) error {
	spec, err := pluginspec.NewGo(p)
	if err == nil {
		err = e.runStore.Scheduling.DeclarePlugin(ctx, kind, spec)
	}
	if err != nil {
		return fmt.Errorf("plugin %s: %w", p.Name, err)
	}
	funcs := map[string]handlerFunc{}
	for _, h := range p.Handlers {
		funcs[h.Name] = h.Run
	}
	e.addHandlers(spec, func(name string) handlerFunc { return funcs[name] })
	return nil
}

func (e *executor) addHandlers(spec pluginspec.Spec, find func(name string) handlerFunc) {
	for _, h := range spec.Handlers {
		e.runners.Set(policy.HandlerRoute(spec.Ref(h.Name)), handler.Runner{
			Func: find(h.Name), Schema: spec.Schemas[h.Name], OperatorsOnly: h.OperatorsOnly, Store: e.runStore, Vault: e.vault, Logs: e.runLogs,
		})
	}
}

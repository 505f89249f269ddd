package runner

import (
	"maps"
	"slices"
	"sync"
)

// A Registry holds an executor's runners by route. It may change while the executor runs.
type Registry struct {
	mu      sync.RWMutex
	runners map[string]Runner
	changed func()
}

// NewRegistry returns an empty registry, which calls changed after each change.
func NewRegistry(changed func()) *Registry {
	return &Registry{runners: map[string]Runner{}, changed: changed}
}

// Set gives a route to a runner, or takes it away if runner is nil. Runs under way keep the runner that they have.
func (r *Registry) Set(route string, runner Runner) {
	defer r.changed()
	r.mu.Lock()
	defer r.mu.Unlock()
	if runner == nil {
		delete(r.runners, route)
	} else {
		r.runners[route] = runner
	}
}

// Get returns a route's runner, or nil.
func (r *Registry) Get(route string) Runner {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.runners[route]
}

// Routes returns the routes that have a runner, in order.
func (r *Registry) Routes() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Sorted(maps.Keys(r.runners))
}

// Package policy decides what becomes of slots and failures. Nothing here does
// I/O or reads a clock: the feature packages call it inside their transactions.
package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

// Rules are the parts of a task that decide when and where it runs. Each revision stores them
// as JSON, so that dispatching never reads its spec: do not rename a field without a migration.
type Rules struct {
	Timing
	Route string
	Scope string
	// Parallel tells which reason a slot is skipped with when MaxInFlight is reached.
	Parallel      bool
	MaxInFlight   int
	MaxExecutions int
	CatchUp       string
	CatchUpWindow time.Duration
	// Defaults are the params of a run that is given none.
	Defaults core.Params `json:",omitempty"`
	// Calendars are the names of those in which slots are skipped.
	Calendars []string `json:",omitempty"`
	// Grace is how long a monitor's job has to report.
	Grace time.Duration `json:",omitempty"`
}

// Exhausted reports whether a task that has fired so many slots may fire no more.
func (r Rules) Exhausted(executions int) bool {
	return r.MaxExecutions > 0 && executions >= r.MaxExecutions
}

// A route names what an executor must have in order to take a run.
const (
	RoutePrompt = vocab.KindPrompt
	RouteShell  = vocab.KindShell

	// RouteAgent is for outside agents, which need no model of the executor's.
	RouteAgent = vocab.IntegrationAgent

	handlerPrefix = "handler/"
)

// ModelRoute returns the route of prompts that name their model.
func ModelRoute(model string) string { return RoutePrompt + "/" + model }

// HandlerRoute returns the route of a handler.
func HandlerRoute(ref string) string { return handlerPrefix + ref }

// HandlerRef returns the handler that a route names, if it names one.
func HandlerRef(route string) (string, bool) { return strings.CutPrefix(route, handlerPrefix) }

// A Node is a live executor.
type Node struct {
	ID     string
	Routes []string
}

// An Entry is a row of run history that is yet to be written.
type Entry struct {
	// Slot is zero for a manual run.
	Slot time.Time
	// Slots is how many slots the row stands for.
	Slots int
	Place
	// SkipReason is empty for a run.
	SkipReason string
	// Held runs wait until their lane has room.
	Held bool
	// PingBy is set for a monitor's run, which waits for a ping and not for an executor.
	PingBy time.Time
}

// A Place is where a run happens.
type Place struct {
	// Lane is what concurrency is counted by: the node for all_node, else empty.
	Lane string
	// Node is empty where any node will do.
	Node string
}

// Places returns where a slot runs, and the nodes that stand by. Nodes come in
// order of seniority. With none alive, the run goes to the first that appears.
func (r Rules) Places(nodes []Node) (places []Place, standby []string) {
	if r.Scope != vocab.ScopeAny {
		for _, node := range nodes {
			switch {
			case !slices.Contains(node.Routes, r.Route):
			case r.Scope == vocab.ScopeAllNode:
				places = append(places, Place{Lane: node.ID, Node: node.ID})
			case places == nil:
				places = []Place{{Node: node.ID}}
			default:
				standby = append(standby, node.ID)
			}
		}
	}
	if places == nil {
		places = []Place{{}}
	}
	return places, standby
}

package agent

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/belfry-scheduler/belfry/services/executor/internal/integration"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/executor/internal/web"
)

// maxTools is the most that OpenAI takes in one request.
const maxTools = 128

// A toolbox is the tools of one turn, with the connections behind them.
type toolbox struct {
	*turn.Turn
	search      web.Search
	root        *os.Root
	shell       sandbox.Shell
	builtIn     []tool.Tool
	connections integration.Set
	// tools are those that the model is offered.
	tools []tool.Tool
	// resultBytes is how much of one result the model is shown.
	resultBytes int
}

func (b *toolbox) close() {
	b.shell.Close()
	b.connections.Close()
	if b.root != nil {
		b.root.Close()
	}
}

// open leaves a box that must be closed even after an error.
func (b *toolbox) open(ctx context.Context) error {
	rules, err := b.Rules(ctx)
	if err != nil {
		return err
	}
	if b.root, err = os.OpenRoot(b.Work); err != nil {
		return fmt.Errorf("%w: %w", tool.ErrSandbox, err)
	}
	b.builtIn = b.builtInTools(rules)
	if err := b.connections.Open(ctx, b.Turn, rules); err != nil {
		return err
	}
	var trouble []string
	if all := b.offer(rules); all > maxTools {
		trouble = append(trouble, fmt.Sprintf("Only the first %d of %d tools are offered. Name the apps and servers that the task needs in its integrations.", maxTools, all))
	}
	return b.connections.Explain(trouble...)
}

// offer chooses the tools, leaving out those whose every call would be denied. It returns how many there would be without a limit.
func (b *toolbox) offer(rules turn.Rules) int {
	candidates := slices.Concat(b.builtIn, b.connections.Tools())
	b.tools = []tool.Tool{tool.FinishWith(b.Task.OutputSchema)}
	for _, candidate := range candidates {
		if !rules.Closed(candidate.Target) && !slices.ContainsFunc(b.tools, func(other tool.Tool) bool { return other.Name == candidate.Name }) {
			b.tools = append(b.tools, candidate)
		}
	}
	all := len(b.tools)
	b.tools = b.tools[:min(all, maxTools)]
	return all
}

// refresh returns the rules for the next call, once every connection is to what its app or server is now.
func (b *toolbox) refresh(ctx context.Context) (turn.Rules, error) {
	rules, changed, err := b.connections.Refresh(ctx)
	if changed && err == nil {
		b.offer(rules)
	}
	return rules, err
}

package agent

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/apptool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/mcptool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

// maxTools is the most that OpenAI takes in one request.
const maxTools = 128

// A toolbox is the tools of one turn, with the connections behind them.
type toolbox struct {
	tools   []tool.Tool
	closers []func()
	// down holds why an app or server could not be reached, by its target.
	down map[string]error
}

func (b *toolbox) close() {
	var closing sync.WaitGroup
	for _, closer := range b.closers {
		closing.Go(closer)
	}
	closing.Wait()
}

// openToolbox returns a box that must be closed even with an error. A tool whose every call would be denied is left out.
func openToolbox(ctx context.Context, t *turn.Turn) (*toolbox, error) {
	box := &toolbox{tools: []tool.Tool{tool.Finish}, down: map[string]error{}}
	rules, err := t.Rules(ctx)
	if err != nil {
		return box, err
	}
	root, err := os.OpenRoot(t.Work)
	if err != nil {
		return box, fmt.Errorf("%w: %w", tool.ErrSandbox, err)
	}
	box.closers = append(box.closers, func() { root.Close() })
	offered := fileTools(root)
	if t.Sandbox != nil || t.Privileged {
		offered = append(offered, sandbox.ShellTool(t.Sandbox, sandbox.Policy{Work: t.Work, Home: t.Home}, t.Env()))
	}

	wanted := slices.DeleteFunc(slices.Clone(t.Integrations), func(i store.Integration) bool {
		return i.Kind == vocab.IntegrationAgent || rules.Closed(i.Kind+":"+i.Name)
	})
	// If there are too many tools, those that the task counts on are the ones to keep.
	slices.SortStableFunc(wanted, func(a, b store.Integration) int {
		return slices.Index(rules.PreApproved, b.Kind+":"+b.Name) - slices.Index(rules.PreApproved, a.Kind+":"+a.Name)
	})
	var trouble []string
	for i, c := range connectAll(ctx, t, wanted) {
		if c.err != nil {
			box.down[wanted[i].Kind+":"+wanted[i].Name] = c.err
			trouble = append(trouble, fmt.Sprintf("%s:%s is unavailable: %v", wanted[i].Kind, wanted[i].Name, c.err))
			continue
		}
		offered, box.closers = append(offered, c.tools...), append(box.closers, c.close)
	}
	for _, candidate := range offered {
		if !rules.Closed(candidate.Target) && !slices.ContainsFunc(box.tools, func(other tool.Tool) bool { return other.Name == candidate.Name }) {
			box.tools = append(box.tools, candidate)
		}
	}
	if len(box.tools) > maxTools {
		trouble = append(trouble, fmt.Sprintf("Only the first %d of %d tools are offered. Set those that the task does not need to DENY.", maxTools, len(box.tools)))
		box.tools = box.tools[:maxTools]
	}
	if trouble == nil {
		return box, nil
	}
	t.Guide += "\n## Missing tools\n\n" + strings.Join(trouble, "\n") + "\n"
	return box, t.Note("%s", strings.Join(trouble, "\n"))
}

type connection struct {
	tools []tool.Tool
	close func()
	err   error
}

func connectAll(ctx context.Context, t *turn.Turn, integrations []store.Integration) []connection {
	connections := make([]connection, len(integrations))
	var connecting sync.WaitGroup
	for i, integration := range integrations {
		connecting.Go(func() { connections[i] = connect(ctx, t, integration) })
	}
	connecting.Wait()
	return connections
}

func connect(ctx context.Context, t *turn.Turn, integration store.Integration) connection {
	i, err := integration.Open(t.Vault)
	if err != nil {
		return connection{err: err}
	}
	if i.Kind == vocab.IntegrationApp {
		app, closeApp, err := apptool.New(apptool.App{
			Name: i.Name, Description: i.Description, BaseURL: i.Url, Header: i.Header, Credential: i.Credential, AllowPrivate: integration.Trusted,
		})
		return connection{[]tool.Tool{app}, closeApp, err}
	}
	session, err := mcptool.Connect(ctx, mcptool.Server{
		Name: i.Name, Command: i.Command, Env: i.Env, URL: i.Url, Header: i.Header, Credential: i.Credential, AllowPrivate: integration.Trusted,
	})
	if err != nil {
		return connection{err: err}
	}
	return connection{tools: session.Tools(), close: session.Close}
}

// Package maintenance is the host plugin: Belfry's own chores, as tasks that leave runs like any other.
package maintenance

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/pluginspec"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
)

const (
	keepDays       = 7
	timeoutSeconds = 30 * 60
)

// Chores is what the maintenance works on.
type Chores struct {
	Store      *stores.Stores
	Workspaces workspace.Dir
	Log        *Level
}

// Plugin returns the host plugin. Each task is named after its handler.
func (c Chores) Plugin() plugin.Plugin {
	host := plugin.Plugin{Name: pluginspec.Host}
	for _, chore := range []struct {
		name, cron, scope, description string
		do                             func(context.Context) (string, error)
	}{
		{"cleanup-job-logs", "7 * * * *", vocab.ScopeMasterOnly, "Deletes runs that are past their retention, with their logs and sessions.", c.pruneRuns},
		{"session-cleanup", "17 * * * *", vocab.ScopeMasterOnly, "Deletes expired sign-ins and tokens.", c.pruneTokens},
		{"expire-records", "27 * * * *", vocab.ScopeMasterOnly, "Deletes old idempotency keys, notifications, changes and dead nodes.", c.pruneRecords},
		{"audit", "47 3 * * *", vocab.ScopeMasterOnly, "Audits the past day, and tells owners of anything unexplained.", c.audit},
		{"cleanup-workspaces", "37 * * * *", vocab.ScopeAllNode, "Deletes a node's old workspace folders.", c.pruneWorkspaces},
		{"refresh-settings", "*/5 * * * *", vocab.ScopeAllNode, "Gives a node the deployment's settings.", c.RefreshSettings},
	} {
		host.Handlers = append(host.Handlers, plugin.Handler{
			Name: chore.name, Description: chore.description, OperatorsOnly: true,
			Run: func(ctx context.Context, _ *plugin.Job) (any, error) { return chore.do(ctx) },
		})
		host.Tasks = append(host.Tasks, plugin.Task{
			Name: pluginspec.Host + ":" + chore.name, Cron: chore.cron, Handler: chore.name,
			Options: &pb.Task{Description: &chore.description, Scope: chore.scope, TimeoutSeconds: timeoutSeconds, Retention: &pb.Retention{Days: keepDays}},
		})
	}
	// A notifier that has a heartbeat URL schedules this one.
	host.Handlers = append(host.Handlers, plugin.Handler{
		Name: strings.TrimPrefix(core.HeartbeatHandler, pluginspec.Host+":"), Description: "Does nothing, to show that runs start and finish.", OperatorsOnly: true,
		Run: func(context.Context, *plugin.Job) (any, error) { return "Runs start and finish.", nil },
	})
	return host
}

func (c Chores) pruneRuns(ctx context.Context) (string, error) {
	runs, err := c.Store.Retention.PruneRuns(ctx)
	return fmt.Sprintf("Runs deleted: %d.", runs), err
}

func (c Chores) pruneTokens(ctx context.Context) (string, error) {
	tokens, err := c.Store.Accounts.PruneTokens(ctx)
	return fmt.Sprintf("Sign-ins and tokens deleted: %d.", tokens), err
}

func (c Chores) pruneRecords(ctx context.Context) (string, error) {
	keys, keysErr := c.Store.Idempotency.PruneKeys(ctx)
	notifications, notificationsErr := c.Store.Notify.PruneNotifications(ctx)
	nodes, nodesErr := c.Store.Retention.PruneNodes(ctx)
	deliveries, deliveriesErr := c.Store.Notify.PruneDeliveries(ctx)
	changes, changesErr := c.Store.Changes.Prune(ctx)
	return fmt.Sprintf("Idempotency keys deleted: %d. Notifications and deliveries: %d. Dead nodes: %d. Changes: %d.", keys, notifications+deliveries, nodes, changes),
		errors.Join(changesErr, keysErr, notificationsErr, nodesErr, deliveriesErr)
}

func (c Chores) pruneWorkspaces(ctx context.Context) (string, error) {
	settings, err := c.Store.Accounts.Settings(ctx)
	if err != nil {
		return "", err
	}
	keep := time.Duration(settings.WorkspaceRetentionHours) * time.Hour
	untouched, err := c.Workspaces.Untouched(time.Now().Add(-keep))
	if err != nil {
		return "", err
	}
	// A long run may not have touched its folder, and another executor may share the directory.
	old, err := c.Store.Retention.LongOver(ctx, untouched, keep)
	failures := []error{err, c.Workspaces.PruneServerHomes()}
	for _, run := range old {
		failures = append(failures, c.Workspaces.Remove(run))
	}
	return fmt.Sprintf("Workspaces deleted: %d.", len(old)), errors.Join(failures...)
}

// RefreshSettings applies those of the deployment's settings that a node keeps in memory.
func (c Chores) RefreshSettings(ctx context.Context) (string, error) {
	settings, err := c.Store.Accounts.Settings(ctx)
	if err != nil {
		return "", err
	}
	if settings.ExecutorLogLevel == "" {
		return "The log level is the node's own.", c.Log.set("")
	}
	return "The log level is " + settings.ExecutorLogLevel + ".", c.Log.set(settings.ExecutorLogLevel)
}

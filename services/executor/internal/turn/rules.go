package turn

import (
	"context"
	"maps"
	"slices"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// Rules returns the policies for the next call: the admins' as they are now, and
// the task's as the run was queued with it, less what the task denies by now.
func (t *Turn) Rules(ctx context.Context) (rules policy.ToolRules, err error) {
	rules = t.rulesOf(t.Task)
	if rules.Admin, err = t.Store.AdminToolPolicy(ctx, t.Session); err != nil || t.Session.Interactive {
		return rules, err
	}
	current, err := t.Store.CurrentTask(ctx, t.Session)
	if err != nil {
		return rules, err
	}
	return tighten(rules, t.rulesOf(current)), nil
}

func (t *Turn) rulesOf(task *pb.Task) policy.ToolRules {
	rules := policy.ToolRules{Task: task.ToolPolicy}
	for _, integration := range t.Integrations {
		if slices.Contains(task.PreApprovedAppIds, integration.Id) || slices.Contains(task.PreApprovedMcpServerIds, integration.Id) {
			rules.PreApproved = append(rules.PreApproved, integration.Kind+":"+integration.Name)
		}
	}
	return rules
}

// tighten returns rules that deny what now denies, and otherwise decide as queued does.
func tighten(queued, now policy.ToolRules) policy.ToolRules {
	rules := queued
	rules.Task = map[string]string{}
	maps.Copy(rules.Task, queued.Task)
	targets := slices.Concat(slices.Collect(maps.Keys(queued.Task)), slices.Collect(maps.Keys(now.Task)), queued.PreApproved, now.PreApproved)
	// A whole sorts before its parts, which may be exceptions to it.
	slices.Sort(targets)
	for _, target := range targets {
		if rule, _ := now.Decide(target); rule == vocab.Deny {
			rules.Task[target] = vocab.Deny
		} else if rule, _ := rules.Decide(target); rule == vocab.Deny {
			rules.Task[target], _ = queued.Decide(target)
		}
	}
	return rules
}

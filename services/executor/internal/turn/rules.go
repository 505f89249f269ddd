package turn

import (
	"context"
	"maps"
	"slices"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

// Rules hold for one call. An edit of the task can tighten them for a run under way, and cannot loosen them.
type Rules struct {
	*sessions.Authority
	queued, now policy.ToolRules
}

// Rules reads what is true now, as an engine must before each call to a tool or a model.
// It returns a StopError if the turn may not go on at all.
func (t *Turn) Rules(ctx context.Context) (Rules, error) {
	authority, err := t.Store.Sessions.Authority(ctx, t.Session)
	r := Rules{Authority: authority}
	switch {
	case err != nil:
		return r, err
	case !r.OwnerEnabled:
		return r, Stop(vocab.ClassBlocked, "Belfry was switched off for the owner during the run. The work may be partly done.")
	case r.TaskDeleted && t.Scheduled():
		return r, Stop(vocab.ClassTaskMissing, "The task was deleted during the run. The work may be partly done.")
	}
	r.queued = r.of(t.Task)
	if r.now = r.queued; r.Task != nil {
		r.now = r.of(r.Task)
	}
	if r.TaskDeleted {
		// A person may still talk about a deleted task's run, but the task no longer approves anything.
		r.now.PreApproved, r.now.AllowedHosts = nil, nil
		maps.DeleteFunc(r.now.Task, func(_, rule string) bool { return rule == vocab.Always })
	}
	return r, nil
}

func (r Rules) of(task *pb.Task) policy.ToolRules {
	rules := policy.ToolRules{Admin: r.TenantPolicy, Task: task.ToolPolicy, SavedByAdmin: r.SavedByAdmin}
	rules.AllowedHosts, rules.PrivateHosts, rules.Offered = task.AllowedHosts, r.PrivateHosts, task.Integrations
	for _, integration := range r.Integrations {
		if slices.Contains(task.PreApprovedAppIds, integration.Id) || slices.Contains(task.PreApprovedMcpServerIds, integration.Id) {
			rules.PreApproved = append(rules.PreApproved, integration.Target())
		}
	}
	return rules
}

// Decide returns a call's policy, and whether it comes of a pre-approval.
func (r Rules) Decide(target, subject string) (rule string, preApproved bool) {
	rule, preApproved = r.queued.Decide(target, subject)
	if now, _ := r.now.Decide(target, subject); policy.Stricter(now, rule) {
		return now, false
	}
	return rule, preApproved
}

// Closed reports whether every call to the target is denied.
func (r Rules) Closed(target string) bool { return r.queued.Closed(target) || r.now.Closed(target) }

// Offers reports whether the task has chosen an app or server, and some call to it is not denied.
func (r Rules) Offers(target string) bool { return r.queued.Offers(target) && r.now.Offers(target) }

// CountsOn reports whether the task allows calls to an app or server beforehand, and so needs it to be there.
func (r Rules) CountsOn(target string) bool {
	return r.queued.CountsOn(target) && r.now.CountsOn(target)
}

// Integration returns an app, server or agent as it is now, unless it has been deleted or disabled.
func (r Rules) Integration(id string) (catalog.Integration, bool) {
	if i := slices.IndexFunc(r.Integrations, func(i catalog.Integration) bool { return i.Id == id }); i >= 0 {
		return r.Integrations[i], true
	}
	return catalog.Integration{}, false
}

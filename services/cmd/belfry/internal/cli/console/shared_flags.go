package console

import (
	"maps"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// ToolPolicyFlag is for a task, a session or a tenant.
type ToolPolicyFlag struct {
	ToolPolicy map[string]string `mapsep:"none" placeholder:"TARGET=RULE" help:"ALWAYS, ASK or DENY for a target, such as shell or app:NAME:POST. Repeatable; no rule removes the entry."`
}

// FillToolPolicy returns the saved policy with the flag's changes.
func (f ToolPolicyFlag) FillToolPolicy(m *Mask, saved map[string]string) map[string]string {
	// The API respells a method or a kind, so the saved entry may differ in letter case from the one that replaces it.
	kept := maps.Clone(saved)
	for target := range f.ToolPolicy {
		if respelt, err := taskspec.CheckTarget(target); err == nil {
			delete(kept, respelt)
		}
	}
	rules := AddVariables(m, "tool_policy", kept, f.ToolPolicy)
	maps.DeleteFunc(rules, func(_, rule string) bool { return rule == "" })
	return rules
}

// PolicyWords puts a tool policy on one line.
func PolicyWords(rules map[string]string) string {
	return strings.ReplaceAll(VariableLines(rules), "\n", ", ")
}

// RetentionFlags say how long finished runs are kept, for a task or for the deployment.
type RetentionFlags struct {
	KeepDays *int32 `placeholder:"N" help:"Delete runs after this many days. 0 is no bound."`
	KeepRuns *int32 `placeholder:"N" help:"Keep only this many runs of a task. 0 is no bound."`
}

// FillRetention returns nil unless a flag is given.
func (f *RetentionFlags) FillRetention(m *Mask) *pb.Retention {
	if f.KeepDays == nil && f.KeepRuns == nil {
		return nil
	}
	return &pb.Retention{Days: Take(m, "retention.days", f.KeepDays), Count: Take(m, "retention.count", f.KeepRuns)}
}

// TaskFilter is the flags that narrow a list by the task's traits.
type TaskFilter struct {
	Group *string `placeholder:"GROUP" help:"Only in this group."`
	Kind  string  `placeholder:"KIND" help:"Only prompt, shell, handler or monitor tasks."`
}

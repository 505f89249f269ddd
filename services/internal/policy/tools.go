package policy

import (
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// ToolRules say what an agent may do with each target.
type ToolRules struct {
	Admin, Task map[string]string
	// PreApproved holds targets such as app:github.
	PreApproved []string
}

// Decide returns a target's policy, and whether it comes of a pre-approval. An
// admin's DENY of the target, or of what it is part of, always wins. Otherwise
// the task's most specific entry does, and then the admin's.
func (r ToolRules) Decide(target string) (rule string, preApproved bool) {
	scopes := scopes(target)
	if slices.ContainsFunc(scopes, func(scope string) bool { return r.Admin[scope] == vocab.Deny }) {
		return vocab.Deny, false
	}
	for _, scope := range scopes {
		if rule, set := r.Task[scope]; set {
			return rule, false
		}
		if slices.Contains(r.PreApproved, scope) {
			return vocab.Always, true
		}
	}
	for _, scope := range scopes {
		if rule, set := r.Admin[scope]; set {
			return rule, false
		}
	}
	// What stays inside the sandbox needs nobody's leave.
	if len(scopes) == 1 {
		return vocab.Always, false
	}
	return vocab.Ask, false
}

// Closed reports whether every call to the target, and to each part of it, is denied.
func (r ToolRules) Closed(target string) bool {
	if rule, _ := r.Decide(target); rule != vocab.Deny {
		return false
	}
	for part := range r.Task {
		if rule, _ := r.Decide(part); strings.HasPrefix(part, target+":") && rule != vocab.Deny {
			return false
		}
	}
	return true
}

// scopes returns a target and all that it is part of, the most specific first. A third part may hold colons.
func scopes(target string) []string {
	parts := strings.SplitN(target, ":", 3)
	var scopes []string
	for n := len(parts); n > 0; n-- {
		scopes = append(scopes, strings.Join(parts[:n], ":"))
	}
	return scopes
}

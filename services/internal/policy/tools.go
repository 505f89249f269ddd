package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/core"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

// ToolRules say what an agent may do with each target.
type ToolRules struct {
	Admin, Task map[string]string
	// PreApproved holds targets such as app:github.
	PreApproved []string
	// Offered holds the apps and servers that the task has chosen. Empty is all of them.
	Offered []string
	// SavedByAdmin lets the task loosen an ASK of Admin's.
	SavedByAdmin bool
	// AllowedHosts are the task's, and PrivateHosts the deployment's.
	AllowedHosts, PrivateHosts netguard.Hosts
}

// Decide returns a call's policy, and whether it comes of a pre-approval. Path is that of a call to an app, or the host:port of a fetch.
//
// An admin's DENY of the call, or of what it is part of, always wins. Otherwise the task's most specific
// entry does, and then the admin's. But only a task that an admin saved can turn the admin's ASK into ALWAYS.
func (r ToolRules) Decide(target, path string) (rule string, preApproved bool) {
	admin := applying(r.Admin, nil, target, path)
	if slices.ContainsFunc(admin, func(e toolEntry) bool { return e.rule == vocab.Deny }) {
		return vocab.Deny, false
	}
	task := applying(r.Task, r.PreApproved, target, path)
	binding := len(admin) > 0 && admin[0].rule == vocab.Ask && !r.SavedByAdmin
	switch {
	case len(task) > 0 && (!binding || task[0].rule != vocab.Always):
		return task[0].rule, task[0].preApproved
	case len(admin) > 0:
		return admin[0].rule, false
	}
	if to, err := netguard.ParseEndpoint(path); err == nil && target == WebTarget(to) && r.AllowedHosts.Allows(to, r.PrivateHosts) {
		return vocab.Always, false
	}
	kind, _ := core.Tool(target)
	return kind.Default, false
}

// WebTarget returns the target of a request to an endpoint.
func WebTarget(to netguard.Endpoint) string { return vocab.TargetWeb + ":" + to.String() }

// Closed reports whether every call to the target, and to each part of it, is denied.
func (r ToolRules) Closed(target string) bool {
	if rule, _ := r.Decide(target, ""); rule != vocab.Deny {
		return false
	}
	for key := range r.Task {
		if rule, _ := r.Decide(splitEntry(key)); strings.HasPrefix(key, target+":") && rule != vocab.Deny {
			return false
		}
	}
	return true
}

// Offers reports whether the task has chosen an app or server, or counts on it, and some call to it is not denied.
func (r ToolRules) Offers(target string) bool {
	return (len(r.Offered) == 0 || slices.Contains(r.Offered, target) || r.CountsOn(target)) && !r.Closed(target)
}

// CountsOn reports whether the task itself allows some call to an app or server beforehand.
func (r ToolRules) CountsOn(target string) bool {
	for key, rule := range r.Task {
		if rule == vocab.Always && strings.HasPrefix(key+":", target+":") {
			return true
		}
	}
	return slices.Contains(r.PreApproved, target)
}

// Stricter reports whether one rule allows less than another.
func Stricter(rule, than string) bool { return strictness(rule) > strictness(than) }

func strictness(rule string) int {
	return slices.Index([]string{vocab.Always, vocab.Ask, vocab.Deny}, rule)
}

type toolEntry struct {
	rule        string
	preApproved bool
	// specificity counts the parts of a target, and then the fixed characters of a path pattern.
	specificity int
}

// applying returns the entries that apply to a call, the most specific first, and of equals the strictest.
func applying(rules map[string]string, preApproved []string, target, path string) (entries []toolEntry) {
	// A third part may hold colons.
	parts := strings.SplitN(target, ":", 3)
	for n := 1; n <= len(parts); n++ {
		scope := strings.Join(parts[:n], ":")
		if rule, set := rules[scope]; set {
			entries = append(entries, toolEntry{rule, false, n})
		} else if slices.Contains(preApproved, scope) {
			entries = append(entries, toolEntry{vocab.Always, true, n})
		}
	}
	anyMethod := target[:strings.LastIndexByte(target, ':')+1] + "*"
	for key, rule := range rules {
		scope, pattern := splitEntry(key)
		if path == "" || pattern == "" || scope != target && scope != anyMethod {
			continue
		}
		if Match(pattern, path) || rule != vocab.Always && matchLoosely(pattern, path) {
			specificity := len(parts) + 2*len(strings.ReplaceAll(pattern, "*", ""))
			if scope != anyMethod {
				specificity++
			}
			entries = append(entries, toolEntry{rule, false, specificity})
		}
	}
	slices.SortFunc(entries, func(a, b toolEntry) int {
		return cmp.Or(b.specificity-a.specificity, strictness(b.rule)-strictness(a.rule))
	})
	return entries
}

// splitEntry splits an entry such as app:crm:POST:/notes/* into its target and its path pattern, if it has one.
func splitEntry(key string) (target, pattern string) {
	if parts := strings.SplitN(key, ":", 4); len(parts) == 4 && parts[0] == vocab.IntegrationApp {
		return strings.Join(parts[:3], ":"), parts[3]
	}
	return key, ""
}

package taskspec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

func TestEveryEntryOfAToolPolicyCanApply(t *testing.T) {
	t.Parallel()
	for want, rules := range map[string]map[string]string{
		"map[agent:a:fetch:ASK app:a:POST:DENY mcp:a:Tool:x:ALWAYS]": {"app:a:post": "deny", "agent:a:Fetch": "ask", "mcp:a:Tool:x": "always"},

		"map[app:a:PUT:DENY]":      {"app:a:PUT": "DENY", "app:a:put": "deny"},
		"is given twice":           {"app:a:POST": "DENY", "app:a:post": "ALWAYS"},
		"must be one of GET, HEAD": {"app:a:DELTE": "DENY"},
		"must be one of fetch":     {"agent:a:execute": "DENY"},
		"is not a target":          {"Shell": "DENY"},
	} {
		got := taskspec.CheckToolPolicy(rules)
		if got == nil && fmt.Sprint(rules) != want || got != nil && !strings.Contains(got.Error(), want) {
			t.Errorf("got %v, %v; want %s", rules, got, want)
		}
	}
}

func FuzzCheckTarget(f *testing.F) {
	for _, target := range []string{"shell", "git:repo", "app:a:post:/notes/*", "mcp:a:Tool:x", "web:Bücher.example.:8443", "web:[::1]"} {
		f.Add(target)
	}
	f.Fuzz(func(t *testing.T, given string) {
		target, err := taskspec.CheckTarget(given)
		if err != nil {
			return
		}
		// Each edit of a task checks its saved policy again.
		if again, err := taskspec.CheckTarget(target); again != target {
			t.Errorf("%q became %q, and then %q, %v", given, target, again, err)
		}
	})
}

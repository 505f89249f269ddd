package turn

import (
	"testing"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

func TestAnEditOnlyTightensARunsRules(t *testing.T) {
	t.Parallel()
	rules := tighten(
		policy.ToolRules{Task: map[string]string{"shell": vocab.Ask, "read_file": vocab.Deny, "app:a:GET": vocab.Always}, PreApproved: []string{"app:b"}},
		policy.ToolRules{Task: map[string]string{"shell": vocab.Always, "app": vocab.Deny, "app:c": vocab.Always}},
	)
	for target, want := range map[string]string{
		"shell": vocab.Ask, "read_file": vocab.Deny, "app:a:GET": vocab.Deny, "app:b:GET": vocab.Deny, "app:c:GET": vocab.Ask, "app:d:GET": vocab.Deny,
	} {
		if got, _ := rules.Decide(target); got != want {
			t.Errorf("%s is %s, want %s", target, got, want)
		}
	}
}

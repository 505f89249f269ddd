package policy

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

func TestOnlyAnOrdinaryTaskIsWrittenAhead(t *testing.T) {
	t.Parallel()
	slot := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	table, err := Timing{Cron: "@daily", Timezone: "UTC"}.Timetable(uuid.Nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, rules := range map[string]Rules{"ordinary": {}, "with a calendar": {Calendars: []string{"holidays"}}, "monitor": {Route: RouteMonitor}} {
		rules.Scope, rules.CatchUp, rules.MaxInFlight = vocab.ScopeAny, vocab.CatchUpOnce, 1
		task := Due{Rules: rules, Timetable: table, NextRunAt: slot, OwnerEnabled: true}
		if plain := Fire(task, nil, slot).Plain(task); plain != (name == "ordinary") {
			t.Errorf("%s: Plain is %t", name, plain)
		}
	}
}

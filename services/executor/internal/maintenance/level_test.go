package maintenance

import (
	"log/slog"
	"strings"
	"testing"
)

func TestALevelOverridesTheLogsOwnUntilCleared(t *testing.T) {
	var out strings.Builder
	var level Level
	log := level.Wrap(slog.New(slog.NewTextHandler(&out, nil))).With("a", 1)
	for _, step := range []struct {
		name  string
		lines int
	}{{"debug", 2}, {"error", 0}, {"", 1}} {
		out.Reset()
		if err := level.set(step.name); err != nil {
			t.Fatal(err)
		}
		log.Debug("one")
		log.Info("two")
		if got := strings.Count(out.String(), "\n"); got != step.lines {
			t.Errorf("level %q: %d lines", step.name, got)
		}
	}
}

package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatNeverEndsIsRefused(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	manifest := filepath.Join(t.TempDir(), "manifest.json")
	if err := os.WriteFile(manifest, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"plugin", "install", "/dev/zero", manifest},
		{"plugin", "install", manifest, "/dev/zero"},
		{"apply", "-f", "/dev/zero"},
		{"skill", "set", "style", "/dev/zero"},
	} {
		term.fails(2, "/dev/zero is larger than", args...)
	}
}

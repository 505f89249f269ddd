//go:build operations

package unit

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOperationsSystemdAcceptsBothUnits(t *testing.T) {
	t.Parallel()
	for scope, manager := range map[string]systemd{"--system": {dir: t.TempDir()}, "--user": {dir: t.TempDir(), user: true}} {
		// It only warns of much that is wrong, so any output is a complaint.
		verify := func(text string) string {
			if err := write(manager.File(), text); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command("systemd-analyze", scope, "--man=no", "--recursive-errors=no", "verify", manager.File())
			cmd.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}
			output, err := cmd.CombinedOutput()
			if err != nil {
				return err.Error() + ": " + string(output)
			}
			return string(output)
		}
		if complaint := verify(manager.text(awkward)); complaint != "" {
			t.Errorf("%s: %s", scope, complaint)
		}
		if verify(strings.Replace(manager.text(awkward), "KillMode", "KillMood", 1)) == "" {
			t.Errorf("%s: the check lets a misspelt option through", scope)
		}
	}
}

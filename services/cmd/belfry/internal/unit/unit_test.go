package unit

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// launchctl refuses what the real one does: to load a job twice, and to print or unload one that is not loaded.
const launchctl = `#!/bin/sh
loaded=${0%/*}/loaded
case "$1 $2" in
"bootstrap gui/"*) [ -f "$3" ] && [ ! -s "$loaded" ] && echo yes >"$loaded" ;;
"bootout gui/"*/belfry) [ -s "$loaded" ] && : >"$loaded" && echo "Boot-out failed: 36: Operation now in progress"; exit 36 ;;
"print gui/"*/belfry) [ -s "$loaded" ] && printf 'belfry = {\n\tstate = running\n\tpid = 42\n}\n' ;;
*) exit 64 ;;
esac
`

var awkward = Unit{Command: []string{"/bin/sh", "--data-dir", `/a b/"c" <&> 100%h $HOME\n`}, StopTimeout: 7 * time.Minute}

func TestLaunchdLoadsReloadsAndRemovesTheJob(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	if err := os.WriteFile(filepath.Join(home, "launchctl"), []byte(launchctl), 0o700); err != nil {
		t.Fatal(err)
	}
	manager, _ := For("darwin", false)
	for range 2 {
		if _, err := manager.Install(t.Context(), awkward); err != nil || !manager.Running(t.Context()) {
			t.Fatalf("the job does not run: %v", err)
		}
	}
	var job struct {
		Arguments []string `xml:"dict>array>string"`
		Timeout   int      `xml:"dict>integer"`
	}
	text, _ := os.ReadFile(filepath.Join(home, "Library/LaunchAgents/belfry.plist"))
	if err := xml.Unmarshal(text, &job); err != nil || !slices.Equal(job.Arguments, awkward.Command) || job.Timeout != 420 {
		t.Errorf("got %+v, %v", job, err)
	}
	if err := manager.Uninstall(t.Context()); err != nil || manager.Running(t.Context()) || Installed(manager) {
		t.Errorf("the job is still there: %v", err)
	}
}

func TestSystemdIsGivenWordsAsTheyAre(t *testing.T) {
	t.Parallel()
	if got, want := (systemd{}).text(awkward), `ExecStart="/bin/sh" "--data-dir" "/a b/\"c\" <&> 100%%h $$HOME\\n"`+"\n"; !strings.Contains(got, want) {
		t.Error(got)
	}
}

package cli

import (
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestOverviewRevisionsAndRemovals(t *testing.T) {
	t.Parallel()
	term, sys := start(t, nil)
	contains(t, term.ok("overview"), "Nothing needs you.")
	term.with("hunter2").ok("secret", "set", "db")
	systest.RunOnce(t, sys.Admin, &pb.Task{Name: "Greeting", Shell: &pb.Shell{Command: "echo hello"}})
	systest.RunOnce(t, sys.Admin, &pb.Task{Name: "Backup", Shell: &pb.Shell{Command: "exit 3", Secrets: map[string]string{"PASSWORD": "db"}}})
	contains(t, term.ok("overview"), "Backup failed: The command exited", "Greeting", "hello")
	term.fails(1, "", words("task run Backup --wait")...)
	contains(t, term.ok("overview"), "Backup has failed 2 times in a row")

	term.ok(words("task edit Backup --shell true --expected-revision 1")...)
	term.fails(1, "revision 2", words("task edit Backup --shell false --expected-revision 1")...)
	contains(t, term.ok("run", "show", "Backup"), "Command:", "exit 3")

	if _, stderr, code := term.run("secret", "delete", "db"); code == 0 {
		contains(t, stderr, "is used by “Backup”")
	} else {
		t.Errorf("a script could not delete the secret: %s", stderr)
	}
}

func TestATaskThatItsFailuresPausedNeedsYouUntilItIsResumed(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok(words("task create Backup --cron @yearly --shell false --pause-after-failures 1")...)
	term.fails(1, "FAILED", "task", "run", "Backup", "--wait")
	contains(t, term.ok("overview"), "Backup failed and is paused")
	term.ok("task", "edit", "Backup", "--shell", "true")
	term.ok("task", "run", "Backup", "--wait")
	contains(t, term.ok("overview"), "Backup is paused")
	term.ok("task", "resume", "Backup")
	contains(t, term.ok("overview"), "Nothing needs you")
}

package cli

import (
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestHistoryRollbackAndRestore(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok("task", "create", "backup", "--cron", "0 9 29 2 *", "--shell", "echo one\necho two")
	term.ok("task", "edit", "backup", "--shell", "echo one\necho \x1b[2J", "--timeout", "15m")
	contains(t, term.ok("task", "history", "backup"), "Revision 2", "by admin", "-echo two", `+echo \x1b[2J`, "timeout_seconds: 300 → 900")
	term.fails(1, "revision", "task", "rollback", "backup", "7")
	if task := answer(term, &pb.Task{}, "task", "rollback", "backup", "1"); task.Revision != 3 || task.TimeoutSeconds != 300 {
		t.Errorf("got %v", task)
	}
	term.ok("task", "run", "backup", "--wait")
	contains(t, term.ok("run", "show", "backup"), "Started by:", "admin")

	term.fails(1, "no deleted task is named", "task", "restore", "backup")
	term.ok("task", "delete", "backup")
	contains(t, term.ok("change", "list", "--task", "backup"), "task.deleted", "task.rolled_back", "900 → 300")
	contains(t, term.ok("task", "restore", "backup"), "Restored backup")
	contains(t, term.ok(words("change list --action task.updated --actor admin --full")...), "-echo two")
	contains(t, term.ok(words("change list --actor belfry")...), "Belfry (automatic)")
	contains(t, term.ok(words("change list --since 2099-01-01")...), "No change matches")
	term.fails(2, "--action", "change", "list", "--action", "tusk")
}

func TestDeactivatingAUser(t *testing.T) {
	t.Parallel()
	admin, sys := start(t, nil)
	ana := terminal{t: t, flags: []string{"--server", sys.GRPC, "--token", answer(admin, &pb.User{}, "user", "create", "ana").GetToken()}}
	ana.ok("task", "create", "digest", "--cron", "0 9 29 2 *", "--prompt", "Sum up.")
	admin.ok("team", "create", "ops")
	contains(t, admin.ok(words("user deactivate ana --dry-run")...), "Nothing was changed", "Paused:", "digest")
	ana.ok("whoami")
	contains(t, admin.ok(words("user deactivate ana --transfer-to ops")...), "Moved to ops:", "digest")
	ana.fails(1, "token", "whoami")
	contains(t, admin.ok("user", "list"), "deactivated")
	contains(t, admin.ok("user", "reactivate", "ana"), "ana is active")
}

package cli

import (
	"net"
	"strings"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestUsersAndTokens(t *testing.T) {
	t.Parallel()
	admin, sys := start(t, nil)
	contains(t, admin.ok("whoami"), "admin, operator")
	admin.ok("user", "create", "robot")
	secret := strings.TrimSpace(admin.ok(words("token create ci --user robot --expires-in 30d")...))
	robot := terminal{t: t, flags: []string{"--server", sys.GRPC, "--token", secret}}
	contains(t, robot.ok("whoami"), "robot")
	robot.fails(1, "admin", "user", "list")

	if user := answer(admin, &pb.User{}, words("user edit robot --enabled off")...); user.Enabled == nil || user.EffectivelyEnabled {
		t.Errorf("switched off: %v", user)
	}
	if user := answer(admin, &pb.User{}, words("user edit robot --enabled default --role admin")...); user.Enabled != nil || user.Role != "admin" {
		t.Errorf("back to the default: %v", user)
	}
	contains(t, robot.ok("user", "list"), "robot")

	if _, stderr, code := robot.run("token", "revoke", secret); code != 1 || strings.Contains(stderr, secret) {
		t.Errorf("revoking by the secret exited %d with %q", code, stderr)
	}
	admin.ok(words("token revoke ci --user robot")...)
	contains(t, admin.ok(words("token list --user robot")...), "revoked", "valid")
	robot.fails(1, "BELFRY_TOKEN", "whoami")
}

func TestDeployment(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	contains(t, term.ok("tenant", "create", "acme"), "Token:")
	if tenant := answer(term, &pb.Tenant{}, words("tenant edit acme --enabled-by-default off")...); tenant.EnabledByDefault || tenant.Name != "acme" {
		t.Errorf("got %v", tenant)
	}
	contains(t, term.ok("tenant", "list"), "acme", "off")

	term.ok(words("settings edit --shell-enabled off --keep-days 12")...)
	if settings := answer(term, &pb.Settings{}, "settings"); !settings.Enabled || settings.ShellEnabled || settings.Retention.Days != 12 {
		t.Errorf("got %v", settings)
	}
	term.fails(2, "on", words("settings edit --enabled maybe")...)
	systest.Await(t, "an executor", func() bool { return strings.Contains(term.ok("node", "list"), "primary") })
}

func TestGroups(t *testing.T) {
	t.Parallel()
	term, _ := start(t, nil)
	term.ok("group", "create", "ops")
	term.ok(words("task create inside --prompt p --daily 9:00 --paused --group ops")...)
	term.ok(words("task create outside --prompt p --daily 9:00 --paused")...)
	term.ok("group", "rename", "ops", "infra")
	if tasks := answer(term, &pb.ListTasksResponse{}, "task", "list", "--group", "infra").Items; len(tasks) != 1 || tasks[0].Name != "inside" {
		t.Errorf("got %v", tasks)
	}
	term.ok("group", "delete", "infra")
	contains(t, term.ok("group", "list"), "belfry group create")
}

func TestConnectionErrors(t *testing.T) {
	t.Parallel()
	local, sys := start(t, nil)
	// This would succeed if the local admin's token went to a named server.
	local.fails(2, "--token", "whoami", "--server", sys.GRPC)
	local.fails(2, "HOST:PORT", "whoami", "--server", sys.HTTP, "--token", "t")
	local.fails(2, "--token", "whoami", "--token", "two words")
	local.fails(1, "cannot reach", "whoami", "--server", sys.GRPC, "--token", sys.AdminToken, "--tls")
	// Half of a pair must not leave the token in plaintext.
	for _, flag := range []string{"--client-cert", "--client-key"} {
		local.fails(2, "--client-cert and --client-key", "whoami", "--server", sys.GRPC, "--token", sys.AdminToken, flag, "absent.pem")
	}

	term := terminal{t: t}
	term.fails(1, "belfry up", "whoami", "--data-dir", t.TempDir())
	hangsUp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer hangsUp.Close()
	go func() {
		for conn, err := hangsUp.Accept(); err == nil; conn, err = hangsUp.Accept() {
			conn.Close()
		}
	}()
	term.fails(1, "cannot reach Belfry at "+hangsUp.Addr().String(), "whoami", "--server", hangsUp.Addr().String(), "--token", "t")
}

func TestLimitedTokens(t *testing.T) {
	t.Parallel()
	admin, _ := start(t, nil)
	admin.ok("task", "create", "--name", "deploy", "--shell", "echo deployed", "--cron", systest.Distant)
	admin.ok("task", "create", "--name", "backup", "--shell", "true", "--cron", systest.Distant)
	limited := func(args ...string) terminal {
		token := strings.TrimSpace(admin.ok(append([]string{"token", "create"}, args...)...))
		return terminal{t: t, flags: append([]string{"--token", token}, admin.flags...)}
	}
	reader, runner := limited("dashboard", "--read-only"), limited("ci", "--run", "deploy")
	contains(t, admin.ok("token", "list"), "run deploy", "read", "do anything")
	contains(t, reader.ok("task", "list"), "backup")
	reader.fails(1, "may only read", "task", "run", "deploy")
	contains(t, runner.ok("task", "run", "deploy", "--wait"), "deployed")
	runner.fails(1, "no task is named", "task", "run", "backup")
	runner.fails(1, "the tasks that it names", "token", "create", "wider")
}

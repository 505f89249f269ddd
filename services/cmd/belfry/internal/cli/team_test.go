package cli

import (
	"slices"
	"sync"
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func TestTeamsShareOneSetOfTasks(t *testing.T) {
	t.Parallel()
	admin, sys := start(t, nil)
	contains(t, admin.ok("team", "create", "Ops"), "admin", "editor")
	member := func(name, role string) (alone, inTeam terminal) {
		_, user := sys.User(t, name)
		admin.ok("team", "add", "Ops", name, "--role", role)
		alone = terminal{t: t, flags: append(slices.Clip(admin.flags), "--token", user.GetToken())}
		return alone, terminal{t: t, flags: append(slices.Clip(alone.flags), "--team", "Ops")}
	}
	personAlone, person := member("person", "editor")
	_, ci := member("ci", "editor")
	readerAlone, reader := member("reader", "viewer")

	// One of two applies at the same moment may be refused, but there is one task afterwards.
	const file = "tasks:\n  - {name: Digest, prompt: Sum up., manual: true}\n"
	var both sync.WaitGroup
	for _, who := range []terminal{person, ci} {
		both.Go(func() { who.with(file).run("apply", "-f", "-") })
	}
	both.Wait()
	contains(t, ci.with(file).ok("apply", "-f", "-"), "1 unchanged")
	if tasks := answer(reader, &pb.ListTasksResponse{}, "task", "list").Items; len(tasks) != 1 {
		t.Errorf("the team has %v", tasks)
	}
	contains(t, reader.ok("export"), "Digest")
	reader.fails(1, "needs the role responder", "task", "pause", "Digest")
	readerAlone.fails(1, "no team is named", "task", "list", "--team", "Nobody")
	contains(t, readerAlone.ok("team", "list"), "Ops", "viewer")

	contains(t, admin.ok("app", "add", "payroll", "--url", "https://payroll.example", "--only-team", "Ops"), "Only for the teams")
	person.ok("task", "edit", "Digest", "--tool-policy", "app:payroll=ASK")
	contains(t, person.ok("task", "transfer", "Digest", "--to-user", "ci", "--dry-run"), "ci lacks the app payroll", "would be paused")
	admin.ok("app", "edit", "payroll", "--clear", "team-ids")
	contains(t, person.ok("task", "transfer", "Digest", "--to-user", "person"), "Transferred Digest to person")
	contains(t, admin.ok("task", "list-all"), "user person")
	contains(t, admin.ok("task", "stop", "Digest"), "Paused Digest")
	personAlone.ok("task", "transfer", "Digest", "--to-team", "Ops")
	admin.ok("team", "remove", "Ops", "reader")
	reader.fails(1, "no team is named", "task", "list")
}

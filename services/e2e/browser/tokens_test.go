package browser_test

import (
	"testing"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/systest"
)

func TestATokenIsLimitedToChosenTasks(t *testing.T) {
	t.Parallel()
	p := signedIn(t, nil)
	for _, name := range []string{"Deploy", "Backup"} {
		systest.Create(t, p.Admin, systest.Distant, &pb.Task{Name: name, Shell: &pb.Shell{Command: "true"}})
	}
	p.visit("/settings/tokens")
	p.click(id("add"), "")
	p.choose(field("scope"), "run")
	p.click("dialog label", "Deploy")
	p.inspect("token-scope")
	p.click("dialog button", "Create")
	p.sees("dialog", "bfy_")
	p.visit("/settings/tokens")
	p.sees("tbody", "Run Deploy")
	p.inspect("token-scopes")
}

package api

import (
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// authorizeNewWork guards creating a task and starting runs by hand.
func authorizeNewWork(who core.Caller) error {
	if !who.Enabled && who.InTeam() {
		return fault.Forbidden("Belfry is switched off for you or for the team: ask an admin to switch it on")
	} else if !who.Enabled {
		return fault.Forbidden("Belfry is switched off for you: ask an admin to switch it on")
	}
	return nil
}

// authorizeStart guards running and resuming a task. A team's members may start the commands that an operator gave the team.
func authorizeStart(who core.Caller, settings *pb.Settings, task *pb.Task) error {
	if who.InTeam() && settings.ShellEnabled {
		return nil
	}
	return authorizeShell(who, settings, task)
}

// authorizeShell guards creating and changing a shell task. A command runs on a machine that all tenants share, so being
// one tenant's admin is not enough. Package ownership guards what else reaches a command.
func authorizeShell(who core.Caller, settings *pb.Settings, task *pb.Task) error {
	switch {
	case !taskspec.RunsCommands(task):
		return nil
	case !settings.ShellEnabled:
		return fault.Forbidden("shell tasks are switched off: see the setting shell_enabled")
	case !who.Operator && who.InTeam():
		return fault.Forbidden("only an operator (an admin of the first tenant) may create or change a shell task, or a task with a command as an input")
	case !who.Operator:
		return fault.Forbidden("only an operator (an admin of the first tenant) may create, change or start a shell task, or a task with a command as an input")
	}
	return nil
}

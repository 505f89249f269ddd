package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

var errNoCommands = errors.New("this server may not write commands, or change what one is given: " +
	"that needs `belfry mcp serve --allow-commands`, or --mcp-allow-commands on the api")

func onlyTheUser(because string) error {
	return fmt.Errorf("only the user can make this change, in Belfry's web app or command line, because %s", because)
}

func preApproves(task *pb.Task) bool {
	return slices.Contains(slices.Collect(maps.Values(task.ToolPolicy)), vocab.Always) || len(task.PreApprovedAppIds)+len(task.PreApprovedMcpServerIds) > 0
}

// checkEdit refuses an edit that would put a task's permissions to a use that no person has chosen.
func (t tools) checkEdit(ctx context.Context, task *pb.Task, in edit) error {
	// Any save with an admin's token lets a task's ALWAYS override the tenant's ASK, whoever wrote it.
	if preApproves(task) {
		return onlyTheUser("saving the task confirms that it may make calls without asking")
	}
	// An agent reads its task's name in its instructions.
	renamesPrompt := in.Name != nil && task.Prompt != nil
	if renamesPrompt || in.Prompt != nil || in.Command != nil || len(in.Inputs)+len(in.RemoveInputs) > 0 {
		return t.checkRedirect(ctx, task)
	}
	return nil
}

// checkRedirect refuses to change the work of a task that a person has trusted with more than a new task gets.
// New orders under old permissions would loosen a policy as surely as an edit of the policy.
func (t tools) checkRedirect(ctx context.Context, task *pb.Task) error {
	if taskspec.RunsCommands(task) && !t.AllowCommands {
		return errNoCommands
	}
	switch {
	case preApproves(task) || len(task.AllowedHosts) > 0:
		return onlyTheUser("the task may make calls without asking")
	case task.AgentId != nil || task.Handler != nil:
		return onlyTheUser("an outside agent or a handler runs the task, with access of its own")
	case len(task.Shell.GetSecrets())+len(task.Shell.GetEnv()) > 0 || slices.ContainsFunc(task.Inputs, func(in *pb.Input) bool { return in.Url == nil && in.Feed == nil }):
		return onlyTheUser("the task uses secrets, variables, an app or a repository")
	}
	grants, err := t.Approvals.ListGrants(ctx, &pb.ListGrantsRequest{TaskId: task.Id})
	if err != nil || len(grants.Items) > 0 {
		return cmp.Or(err, onlyTheUser("the task has standing approvals"))
	}
	for other, err := range t.AllTasks(ctx, &pb.ListTasksRequest{Limit: new(int32(100))}) {
		if err != nil || slices.ContainsFunc(other.After, func(a *pb.After) bool { return a.TaskId == task.Id }) {
			return cmp.Or(err, onlyTheUser("other tasks act on its result"))
		}
	}
	return nil
}

// checkParams treats a param's value as a change of the task's work, unless it is the default or one of the choices.
func (t tools) checkParams(ctx context.Context, task *pb.Task, given map[string]string) error {
	for _, param := range task.Params {
		if value, has := given[param.Name]; has && value != param.GetDefault() && !slices.Contains(param.Choices, value) {
			return t.checkRedirect(ctx, task)
		}
	}
	return nil
}

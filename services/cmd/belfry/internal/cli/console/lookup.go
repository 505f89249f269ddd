package console

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

// An ID is that of the thing which a command's argument names. Kong gets it from the argument's ProvideID
// method, for a Run method that takes one after its *Remote.
type ID = string

type named interface {
	GetId() string
	GetName() string
}

// An UnknownNameError says that nothing of a kind has a name.
type UnknownNameError struct{ kind, name string }

func (e UnknownNameError) Error() string {
	return fmt.Sprintf("no %s is named %q: see `belfry %[1]s list`", e.kind, e.name)
}

// IsID reports whether ref is an ID, and so no name.
func IsID(ref string) bool {
	const canonicalLength = 36
	return len(ref) == canonicalLength && uuid.Validate(ref) == nil
}

// IDOf returns ref if it is an ID, and else the ID of the one candidate with
// that name. The candidates are read only for a name. kind is the command
// group that lists them.
func IDOf[T named](kind, ref string, candidates iter.Seq2[T, error]) (string, error) {
	if IsID(ref) {
		return ref, nil
	}
	if strings.TrimSpace(ref) == "" {
		return "", BadInput("give the %s's name or ID", kind)
	}
	var ids []string
	for candidate, err := range candidates {
		if err != nil {
			return "", err
		}
		if candidate.GetName() == ref {
			ids = append(ids, candidate.GetId())
		}
	}
	switch len(ids) {
	case 0:
		return "", UnknownNameError{kind, ref}
	case 1:
		return ids[0], nil
	default:
		return "", BadInput("%d %ss are named %q; give one of their IDs:\n  %s", len(ids), kind, ref, strings.Join(ids, "\n  "))
	}
}

// TaskID returns the ID of the task that has a name or an ID.
func (r *Remote) TaskID(ctx context.Context, ref string) (string, error) {
	return IDOf("task", ref, r.AllTasks(ctx, &pb.ListTasksRequest{Q: ref}))
}

// GroupID is TaskID for a group.
func (r *Remote) GroupID(ctx context.Context, ref string) (string, error) {
	return IDOf("group", ref, r.AllGroups(ctx, nil))
}

// UserID is TaskID for a user.
func (r *Remote) UserID(ctx context.Context, ref string) (string, error) {
	return IDOf("user", ref, r.AllUsers(ctx, nil))
}

// ChannelID is TaskID for a channel.
func (r *Remote) ChannelID(ctx context.Context, ref string) (string, error) {
	return IDOf("channel", ref, r.AllChannels(ctx, nil))
}

// IntegrationID is TaskID for an app, an MCP server or an outside agent.
func (r *Remote) IntegrationID(ctx context.Context, kind, ref string) (string, error) {
	return IDOf(kind, ref, r.AllIntegrations(ctx, &pb.ListIntegrationsRequest{Kind: kind}))
}

// IDs looks up each value of a repeatable flag.
func IDs(ctx context.Context, refs []string, lookUp func(context.Context, string) (string, error)) (ids []string, err error) {
	for _, ref := range refs {
		id, err := lookUp(ctx, ref)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// OptionalID looks up a flag's value, if the flag was given.
func OptionalID(ctx context.Context, ref *string, lookUp func(context.Context, string) (string, error)) (string, error) {
	if ref == nil {
		return "", nil
	}
	return lookUp(ctx, *ref)
}

// TaskArg is the argument of a command about one task.
type TaskArg struct {
	Task string `arg:"" help:"The task's name or ID."`
}

// ProvideID looks up the task.
func (a TaskArg) ProvideID(ctx context.Context, r *Remote) (ID, error) { return r.TaskID(ctx, a.Task) }

// ProvideTask reads the task, for a Run method that takes a *pb.Task.
func (a TaskArg) ProvideTask(ctx context.Context, r *Remote) (*pb.Task, error) {
	id, err := r.TaskID(ctx, a.Task)
	if err != nil {
		return nil, err
	}
	return r.Tasks.GetTask(ctx, &pb.GetTaskRequest{Id: id})
}

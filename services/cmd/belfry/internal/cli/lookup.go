package cli

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/google/uuid"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type named interface {
	GetId() string
	GetName() string
}

type unknownNameError struct{ kind, name string }

func (e unknownNameError) Error() string {
	return fmt.Sprintf("no %s is named %q: see `belfry %[1]s list`", e.kind, e.name)
}

func isID(ref string) bool {
	const canonicalLength = 36
	return len(ref) == canonicalLength && uuid.Validate(ref) == nil
}

// idOf returns ref if it is an ID, and else the ID of the one candidate with
// that name. The candidates are read only for a name. kind is the command
// group that lists them.
func idOf[T named](kind, ref string, candidates iter.Seq2[T, error]) (string, error) {
	if isID(ref) {
		return ref, nil
	}
	if strings.TrimSpace(ref) == "" {
		return "", badInput("give the %s's name or ID", kind)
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
		return "", unknownNameError{kind, ref}
	case 1:
		return ids[0], nil
	default:
		return "", badInput("%d %ss are named %q; give one of their IDs:\n  %s", len(ids), kind, ref, strings.Join(ids, "\n  "))
	}
}

func (r *remote) taskID(ctx context.Context, ref string) (string, error) {
	return idOf("task", ref, r.AllTasks(ctx, &pb.ListTasksRequest{Q: ref}))
}

func (r *remote) groupID(ctx context.Context, ref string) (string, error) {
	return idOf("group", ref, r.AllGroups(ctx, nil))
}

func (r *remote) userID(ctx context.Context, ref string) (string, error) {
	return idOf("user", ref, r.AllUsers(ctx, nil))
}

// optionalID looks up a flag's value, if the flag was given.
func optionalID(ctx context.Context, ref *string, lookUp func(context.Context, string) (string, error)) (string, error) {
	if ref == nil {
		return "", nil
	}
	return lookUp(ctx, *ref)
}

func (r *remote) task(ctx context.Context, ref string) (*pb.Task, error) {
	id, err := r.taskID(ctx, ref)
	if err != nil {
		return nil, err
	}
	return r.Tasks.GetTask(ctx, &pb.GetTaskRequest{Id: id})
}

package tasks

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// ChainFlags say which tasks a task follows, and which values its runs take.
type ChainFlags struct {
	After        []string `sep:"none" placeholder:"[FOLDER=]TASK" help:"Run when this task has succeeded, with its result and outputs in inputs/FOLDER. Repeatable: it waits for all."`
	AfterFailure []string `sep:"none" placeholder:"[FOLDER=]TASK" help:"The same, when it has failed."`
	AfterEnd     []string `sep:"none" placeholder:"[FOLDER=]TASK" help:"The same, when it has succeeded or failed."`

	Param            []string          `sep:"none" placeholder:"NAME[=DEFAULT]" help:"Declare a value that a run can be given. Repeatable."`
	ParamRequired    []string          `placeholder:"NAME" help:"Declare one that a run must be given."`
	ParamChoices     map[string]string `mapsep:"none" placeholder:"NAME=A,B" help:"Limit one to these values."`
	ParamDescription map[string]string `mapsep:"none" placeholder:"NAME=TEXT" help:"Say what one is for."`
}

// fillAfter replaces the task's whole list.
func (f *ChainFlags) fillAfter(ctx context.Context, r *console.Remote, task *pb.Task, m *console.Mask) error {
	conditions := []string{vocab.OnSuccess, vocab.OnFailure, vocab.OnAlways}
	for i, refs := range [][]string{f.After, f.AfterFailure, f.AfterEnd} {
		for _, ref := range refs {
			// A task's own name may hold an equals sign.
			id, err := r.TaskID(ctx, ref)
			folder, rest, named := strings.Cut(ref, "=")
			if err != nil && named {
				id, err = r.TaskID(ctx, rest)
			} else {
				folder = ""
			}
			if err != nil {
				return err
			}
			task.After = append(task.After, &pb.After{TaskId: id, Name: folder, On: conditions[i]})
		}
	}
	if len(task.After) > 0 {
		*m = append(*m, "after")
	}
	return nil
}

// fillParams adds to the params that the task has, or changes them.
func (f *ChainFlags) fillParams(task *pb.Task, m *console.Mask, saved *pb.Task) {
	named := func(name string) *pb.Param {
		if task.Params == nil {
			task.Params, *m = proto.CloneOf(saved).Params, append(*m, "params")
		}
		if i := slices.IndexFunc(task.Params, func(p *pb.Param) bool { return p.Name == name }); i >= 0 {
			return task.Params[i]
		}
		task.Params = append(task.Params, &pb.Param{Name: name})
		return task.Params[len(task.Params)-1]
	}
	for _, flag := range f.Param {
		name, value, hasDefault := strings.Cut(flag, "=")
		if param := named(name); hasDefault {
			param.Default = &value
		}
	}
	for _, name := range f.ParamRequired {
		named(name).Required = true
	}
	for name, choices := range f.ParamChoices {
		named(name).Choices = strings.FieldsFunc(choices, func(r rune) bool { return r == ',' })
	}
	for name, description := range f.ParamDescription {
		named(name).Description = description
	}
}

// ParamValuesFlag is for a command that starts runs.
type ParamValuesFlag struct {
	Param map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"A value for one of the task's params. Repeatable."`
}

// afterField names the tasks that a task follows.
func afterField(ctx context.Context, r *console.Remote, task *pb.Task) console.Field {
	var entries []string
	for _, after := range task.After {
		name := "a deleted task"
		if earlier, err := r.Tasks.GetTask(ctx, &pb.GetTaskRequest{Id: after.TaskId}); err == nil {
			name = earlier.Name
		}
		entries = append(entries, name+" ("+after.On+")")
	}
	return console.Field{"After", strings.Join(entries, ", ")}
}

func paramLine(param *pb.Param) string {
	parts := []string{param.Name}
	if param.Default != nil {
		parts[0] += "=" + param.GetDefault()
	}
	if param.Required {
		parts = append(parts, "required")
	}
	if len(param.Choices) > 0 {
		parts = append(parts, "one of "+strings.Join(param.Choices, ", "))
	}
	if param.Description != "" {
		parts = append(parts, param.Description)
	}
	return strings.Join(parts, "; ")
}

package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/taskfile"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const maxTaskFileBytes = 32 << 20

// server reads what a file of tasks is held against.
func (r *remote) server(ctx context.Context) (taskfile.Server, error) {
	server := taskfile.Server{Groups: map[string]string{}}
	for task, err := range r.AllTasks(ctx, nil) {
		if err != nil {
			return server, err
		} else if task.DeclaredBy == nil {
			server.Tasks = append(server.Tasks, task)
		}
	}
	for group, err := range r.AllGroups(ctx, nil) {
		if err != nil {
			return server, err
		}
		server.Groups[group.Id] = group.Name
	}
	preview, err := r.Tasks.PreviewSchedule(ctx, &pb.PreviewScheduleRequest{Cron: "@daily"})
	server.DefaultZone = preview.GetTimezone()
	return server, err
}

type applyCommand struct {
	Connection
	File   string `short:"f" required:"" placeholder:"FILE" help:"Tasks in YAML or JSON, as belfry export writes them; - for standard input."`
	DryRun bool   `help:"Show what would change, and change nothing."`
	Prune  bool   `help:"Also delete your tasks that the file does not list."`
}

func (c *applyCommand) read(stdin io.Reader) ([]taskfile.Entry, error) {
	source, err := readInput(c.File, stdin, maxTaskFileBytes)
	if err != nil {
		return nil, err
	}
	entries, err := taskfile.Read(source)
	if err != nil {
		return nil, badInput("%s: %v", c.File, err)
	}
	return entries, nil
}

func (c *applyCommand) Run(ctx context.Context, r *remote) error {
	entries, err := c.read(r.In)
	if err != nil {
		return err
	}
	server, err := r.server(ctx)
	if err != nil {
		return err
	}
	changes, err := server.Plan(entries, c.Prune)
	if err != nil {
		return badInput("%s: %v", c.File, err)
	}
	if err := c.checkSecrets(ctx, r, changes); err != nil {
		return err
	}
	// Deletions come last in a plan, so a refusal never leaves a task gone and its successor missing.
	for i := 0; i < len(changes) && !c.DryRun; i++ {
		if err := r.apply(ctx, &changes[i], server.Groups); err != nil {
			_ = c.print(r, changes[:i]) // The refusal is what matters.
			return fmt.Errorf("%s: stopped at %q: %w", c.File, changes[i].Name, err)
		}
	}
	return c.print(r, changes)
}

func (c *applyCommand) checkSecrets(ctx context.Context, r *remote, changes []taskfile.Change) error {
	have := map[string]bool{}
	for secret, err := range r.AllSecrets(ctx, &pb.ListSecretsRequest{}) {
		if err != nil {
			return err
		}
		have[secret.Name] = true
	}
	for _, change := range changes {
		if change.Action != taskfile.Create && change.Action != taskfile.Update {
			continue
		}
		task := change.Entry.Task
		for _, name := range append(slices.Sorted(maps.Values(task.Shell.GetSecrets())), task.Handler.GetSecrets()...) {
			if !have[name] {
				return badInput("%s: line %d: you have no secret named %q: store it with `belfry secret set`", c.File, change.Entry.Line, name)
			}
		}
	}
	return nil
}

func (r *remote) apply(ctx context.Context, change *taskfile.Change, groups map[string]string) (err error) {
	task := change.Entry.Task
	if change.Action == taskfile.Create || change.Action == taskfile.Update {
		if task.GroupId, err = r.ensureGroup(ctx, change.Entry.Group, groups); err != nil {
			return err
		}
	}
	switch change.Action {
	case taskfile.Create:
		task, err = r.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task})
		change.ID = task.GetId()
	case taskfile.Update:
		_, err = r.Tasks.UpdateTask(ctx, &pb.UpdateTaskRequest{Id: change.ID, Task: task, UpdateMask: wholeTask(slices.Contains(change.Fields, "status"))})
	case taskfile.Delete:
		_, err = r.Tasks.DeleteTask(ctx, &pb.DeleteTaskRequest{Id: change.ID})
	}
	return err
}

// wholeTask names every saved field, so that the task becomes the file's and nothing is implied.
func wholeTask(withStatus bool) *fieldmaskpb.FieldMask {
	mask, fields := &fieldmaskpb.FieldMask{}, (&pb.Task{}).ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); taskspec.Saved(field) && (withStatus || field.Name() != "status") {
			mask.Paths = append(mask.Paths, field.TextName())
		}
	}
	return mask
}

func (r *remote) ensureGroup(ctx context.Context, name string, groups map[string]string) (*string, error) {
	if name == "" {
		return nil, nil
	}
	for id, existing := range groups {
		if strings.EqualFold(existing, name) {
			return &id, nil
		}
	}
	group, err := r.Groups.CreateGroup(ctx, &pb.CreateGroupRequest{Name: name})
	if err != nil {
		return nil, err
	}
	groups[group.Id] = group.Name
	return &group.Id, nil
}

func (c *applyCommand) print(r *remote, changes []taskfile.Change) error {
	if r.json {
		return writePlainJSON(r.Out, map[string]any{"dry_run": c.DryRun, "changes": append([]taskfile.Change{}, changes...)})
	}
	counts := map[string]int{}
	return r.print(nil, func(p *page) {
		for _, change := range changes {
			switch counts[change.Action]++; change.Action {
			case taskfile.Create, taskfile.Delete:
				p.linef("%s %s", change.Action, change.Name)
			case taskfile.Update:
				p.block("update "+change.Name, change.Diff)
			}
		}
		format := "Created %d, updated %d and deleted %d; %d unchanged."
		if c.DryRun {
			format = "Would create %d, update %d and delete %d; %d unchanged. Nothing was changed."
		}
		p.linef(format, counts[taskfile.Create], counts[taskfile.Update], counts[taskfile.Delete], counts[taskfile.Unchanged])
		if n := counts[taskfile.Unlisted]; n > 0 {
			p.linef("Not in the file: %s. --prune deletes those.", count(int32(n), "task"))
		}
	})
}

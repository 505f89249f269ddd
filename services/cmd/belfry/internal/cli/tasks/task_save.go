package tasks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// TaskFlags is what create and edit share. A flag that was not given is nil.
type TaskFlags struct {
	Name        *string `placeholder:"NAME" help:"The task's name."`
	Description *string `placeholder:"TEXT" help:"A note for people."`
	Key         *string `placeholder:"KEY" help:"What a task file knows the task by, whatever its name."`
	Group       *string `placeholder:"GROUP" help:"A group's name or ID."`

	WorkFlags       `group:"Work"`
	InputFlags      `group:"Inputs and outputs"`
	ScheduleFlags   `group:"Schedule"`
	ChainFlags      `group:"Chains and params"`
	TriggerFlags    `group:"Trigger URL"`
	PolicyFlags     `group:"Policies"`
	NotifyFlags     `group:"Policies"`
	AgentFlags      `group:"Agent"`
	UnattendedFlags `group:"Agent"`
}

// changes returns the fields that the flags give, and their paths. saved is the task so far.
func (f *TaskFlags) changes(ctx context.Context, r *console.Remote, saved *pb.Task) (*pb.Task, console.Mask, error) {
	var m console.Mask
	task := &pb.Task{Name: console.Take(&m, "name", f.Name), Description: console.TakeOptional(&m, "description", f.Description), Key: console.TakeOptional(&m, "key", f.Key)}
	f.fillPolicies(task, &m)
	f.fillTrigger(task, &m)
	f.fillParams(task, &m, saved)
	if err := f.fillAfter(ctx, r, task, &m); err != nil {
		return nil, nil, err
	}
	if err := f.fillSchedule(task, &m, saved); err != nil {
		return nil, nil, f.flagNames().Reword(err)
	}
	if err := f.fillWork(task, &m, saved, r.In); err != nil {
		return nil, nil, err
	}
	if err := f.fillInputs(task, &m, saved, r.In); err != nil {
		return nil, nil, err
	}
	if err := f.FillAgent(ctx, r, task, &m, saved); err != nil {
		return nil, nil, err
	}
	if err := f.fillUnattended(ctx, r, task, &m); err != nil {
		return nil, nil, err
	}
	if err := f.fillNotify(ctx, r, task, &m); err != nil {
		return nil, nil, err
	}
	if f.Group != nil {
		id, err := r.GroupID(ctx, *f.Group)
		if err != nil {
			return nil, nil, err
		}
		task.GroupId = console.TakeOptional(&m, "group_id", &id)
	}
	return task, m, nil
}

type taskCreate struct {
	Title string `arg:"" optional:"" name:"name" help:"The task's name."`
	TaskFlags
	Recipe         string  `placeholder:"RECIPE" help:"Start from one of 'belfry task recipes'. The other flags change it."`
	Paused         bool    `help:"Save the task paused."`
	RunNow         bool    `help:"Also run it once, now."`
	IdempotencyKey *string `placeholder:"KEY" help:"A repeat with the same key answers with the first task."`
}

func (*taskCreate) Help() string {
	return `A task needs a name, one kind of work (--prompt, --prompt-file, --shell, --handler or --monitor) and one schedule (--cron, --every, --daily or --at):

    belfry task create "Morning brief" --daily 09:00 --weekdays mon-fri --prompt "Plan my day."

A recipe has all three, and needs only your own input:

    belfry task create --recipe watch-page --input page.url=https://go.dev/doc/devel/release`
}

func (c *taskCreate) Run(ctx context.Context, r *console.Remote) error {
	if named := c.Title != ""; named && c.Name != nil || !named && c.Name == nil && c.Recipe == "" {
		return console.BadInput("give the task one name: `belfry task create NAME ...`")
	}
	zone := console.MachineZone()
	task, err := c.task(ctx, r, zone)
	switch {
	case err != nil:
		return err
	case task.Prompt == nil && task.Shell == nil && task.Handler == nil && task.Monitor == nil:
		return console.BadInput("say what the task does, with --prompt, --prompt-file, --shell, --handler or --monitor")
	case task.EditorMode == "" && len(task.After) == 0:
		return console.BadInput("say when the task runs, with --cron, --every, --daily, --at, --after or --manual")
	}
	task.Name, task.Timezone = cmp.Or(c.Title, task.Name), cmp.Or(task.Timezone, zone)
	task.RunImmediately, task.IdempotencyKey = &c.RunNow, c.IdempotencyKey
	if c.Paused {
		task.Status = vocab.TaskPaused
	}
	created, err := r.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task})
	if err != nil {
		return addInputs(c.flagNames(), task.Inputs).Reword(err)
	}
	return printSaved(r, "Created", created)
}

func (c *taskCreate) task(ctx context.Context, r *console.Remote, zone string) (*pb.Task, error) {
	if c.Recipe != "" {
		return c.fromRecipe(ctx, r, zone)
	}
	task, _, err := c.changes(ctx, r, &pb.Task{Timezone: zone})
	return task, err
}

type taskEdit struct {
	console.TaskArg
	TaskFlags
	UnsetEnv         []string `group:"Work" placeholder:"NAME" help:"Remove a variable that --env or --secret set."`
	Clear            []string `placeholder:"FLAG" help:"Return these to their defaults, as in --clear group,jitter. retry, retention and budget each clear their flags."`
	ExpectedRevision *int32   `placeholder:"N" help:"Refuse the edit if the task is no longer at this revision, which task show prints."`
}

// mergedFields are sent whole, with the flags' entries added to the saved ones.
var mergedFields = []string{"shell.env", "shell.secrets", "inputs", "params", "tool_policy"}

// Clearable maps what --clear takes to the field that it resets.
var Clearable = map[string]string{
	"description": "description", "key": "key", "group": "group_id",
	"work-dir": "shell.work_dir", "stdin": "shell.stdin", "env": "shell.env", "secret": "shell.secrets",
	"params": "handler.params", "handler-secret": "handler.secrets",
	"input": "inputs", "only-if-changed": "only_if_changed", "output-schema": "output_schema",
	"after": "after", "param": "params",
	"trigger": "trigger", "trigger-event": "trigger.events", "trigger-header": "trigger.headers",
	"tz": "timezone", "dialect": "dialect", "start": "start_at", "end": "end_at", "except-calendar": "except_calendars", "paused-until": "paused_until",
	"timeout": "timeout_seconds", "concurrency": "concurrency", "max-concurrency": "max_concurrency", "scope": "scope",
	"max-executions": "max_executions", "catch-up": "catch_up", "catch-up-window": "catch_up_window_seconds",
	"jitter": "jitter_seconds", "retry": "retry", "pause-after-failures": "pause_after_failures", "retention": "retention",
	"model": "model", "agent": "agent_id", "tool-policy": "tool_policy", "approval-timeout": "approval_timeout_seconds",
	"reasoning-effort": "reasoning_effort", "fallback-model": "fallback_models",
	"allowed-host": "allowed_hosts", "integration": "integrations",
	"pre-approve-app": "pre_approved_app_ids", "pre-approve-mcp": "pre_approved_mcp_server_ids", "budget": "budget", "notify": "notify",
}

func (c *taskEdit) Run(ctx context.Context, r *console.Remote, saved *pb.Task) error {
	task, m, err := c.changes(ctx, r, saved)
	if err != nil {
		return err
	}
	if err := c.unsetVariables(task, &m, saved); err != nil {
		return err
	}
	if err := c.clear(&m, saved); err != nil {
		return err
	}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	// An edit that builds on what was just read must not undo a change that was made since.
	if task.ExpectedRevision = c.ExpectedRevision; slices.ContainsFunc(m, func(path string) bool { return slices.Contains(mergedFields, path) }) {
		task.ExpectedRevision = cmp.Or(c.ExpectedRevision, &saved.Revision)
	}
	updated, err := r.Tasks.UpdateTask(ctx, &pb.UpdateTaskRequest{Id: saved.Id, Task: task, UpdateMask: paths})
	if err != nil {
		return addInputs(c.flagNames(), task.Inputs).Reword(err)
	}
	return printSaved(r, "Updated", updated)
}

func (c *taskEdit) unsetVariables(task *pb.Task, m *console.Mask, saved *pb.Task) error {
	for _, name := range c.UnsetEnv {
		_, plain := saved.GetShell().GetEnv()[name]
		_, secret := saved.GetShell().GetSecrets()[name]
		if !plain && !secret {
			return console.BadInput("--unset-env: the task has no variable %q", name)
		}
		task.Shell = cmp.Or(task.Shell, &pb.Shell{})
		path, variables, before := "shell.env", &task.Shell.Env, saved.Shell.Env
		if secret {
			path, variables, before = "shell.secrets", &task.Shell.Secrets, saved.Shell.Secrets
		}
		if *variables == nil {
			*variables, *m = maps.Clone(before), append(*m, path)
		}
		delete(*variables, name)
	}
	return nil
}

// clear names fields in the mask and leaves them unset, which returns them to their defaults.
func (c *taskEdit) clear(m *console.Mask, saved *pb.Task) error {
	given := *m
	for _, flag := range c.Clear {
		path, ok := Clearable[flag]
		if !ok {
			return console.BadInput("--clear takes %s; not %q", strings.Join(slices.Sorted(maps.Keys(Clearable)), ", "), flag)
		}
		if slices.ContainsFunc(given, func(set string) bool { return set == path || strings.HasPrefix(set, path+".") }) {
			return console.BadInput("%s cannot be both set and cleared", flag)
		}
		if kind, _, nested := strings.Cut(path, "."); nested && kind != "trigger" && kind != saved.Kind {
			return console.BadInput("--clear %s is for a %s task, and this is a %s task", flag, kind, saved.Kind)
		}
		*m = append(*m, path)
	}
	return nil
}

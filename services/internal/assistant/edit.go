package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

type input struct {
	Name     string `json:"name" jsonschema:"letters, digits, _ and -"`
	Page     string `json:"page,omitempty" jsonschema:"the URL of a page, or of a JSON, PDF or text file"`
	Selector string `json:"selector,omitempty" jsonschema:"with page: a CSS selector for the parts to keep"`
	Feed     string `json:"feed,omitempty" jsonschema:"the URL of an RSS, Atom or JSON feed, of which each run gets the new items"`
}

// fields are all that an assistant may set. None of them grants a permission, or names a secret.
type fields struct {
	Description   *string  `json:"description,omitempty"`
	Prompt        *string  `json:"prompt,omitempty" jsonschema:"what the agent is to do. It sees nothing of this conversation, so say all that it needs"`
	Command       *string  `json:"command,omitempty" jsonschema:"a shell command, in place of a prompt"`
	Inputs        []input  `json:"inputs,omitempty" jsonschema:"pages and feeds to add, each in place of any input of its name"`
	OnlyIfChanged *bool    `json:"only_if_changed,omitempty" jsonschema:"skip a run, at no cost, if no input has changed"`
	SendResults   *bool    `json:"send_results,omitempty" jsonschema:"send each result to the task's channels, or else to the user's default ones"`
	Channels      []string `json:"channels,omitempty" jsonschema:"the names of the user's channels, such as mail or Slack, that the task is to report to. With none, it reports to the default ones"`
}

type creation struct {
	Name string `json:"name"`
	timing
	fields
}

func (t tools) createTask(ctx context.Context, in creation) (taskView, error) {
	schedule, err := in.editor()
	if err != nil {
		return taskView{}, err
	}
	// An assistant that has lost an answer calls again, and the work must not then be done twice a day.
	if err := t.checkNameFree(ctx, in.Name, ""); err != nil {
		return taskView{}, err
	}
	task := schedule.Apply(&pb.Task{Name: in.Name, Timezone: in.Timezone})
	if _, err := t.set(ctx, task, in.fields); err != nil {
		return taskView{}, err
	}
	return viewTask(t.Tasks.CreateTask(ctx, &pb.CreateTaskRequest{Task: task}))
}

// checkNameFree fails if any task has the name, other than the one with the ID self.
func (t tools) checkNameFree(ctx context.Context, name, self string) error {
	taken, err := t.named(ctx, name)
	if slices.ContainsFunc(taken, func(task *pb.Task) bool { return task.Id != self }) {
		return fmt.Errorf("there is a task named %.200q already: edit that, or choose another name", name)
	}
	return err
}

type edit struct {
	taskRef
	Name     *string `json:"name,omitempty" jsonschema:"a new name"`
	Schedule *when   `json:"schedule,omitempty" jsonschema:"exactly one of daily, every, cron, at and manual"`
	Timezone *string `json:"timezone,omitempty"`
	fields
	RemoveInputs []string `json:"remove_inputs,omitempty" jsonschema:"the names of inputs to drop"`
}

func (t tools) editTask(ctx context.Context, in edit) (taskView, error) {
	task, err := t.find(ctx, in.Task)
	if err == nil {
		err = t.checkEdit(ctx, task, in)
	}
	if err != nil {
		return taskView{}, err
	}
	for _, name := range in.RemoveInputs {
		if !removeInput(task, name) {
			return taskView{}, fmt.Errorf("the task has no input %.80q", name)
		}
	}
	paths, err := t.set(ctx, task, in.fields)
	if err != nil {
		return taskView{}, err
	}
	if len(in.RemoveInputs) > 0 {
		paths = append(paths, "inputs")
	}
	if in.Schedule != nil {
		schedule, err := in.Schedule.editor()
		if err != nil {
			return taskView{}, err
		}
		task, paths = schedule.Apply(task), append(paths, "editor_mode", "editor_payload")
	}
	if in.Name != nil {
		if err := t.checkNameFree(ctx, *in.Name, task.Id); err != nil {
			return taskView{}, err
		}
		task.Name, paths = *in.Name, append(paths, "name")
	}
	if in.Timezone != nil {
		if *in.Timezone == "" {
			return taskView{}, errNoZone
		}
		task.Timezone, paths = *in.Timezone, append(paths, "timezone")
	}
	if len(paths) == 0 {
		return taskView{}, errors.New("give a field to change")
	}
	// The checks above hold for this revision only.
	task.ExpectedRevision = &task.Revision
	return viewTask(t.Tasks.UpdateTask(ctx, &pb.UpdateTaskRequest{Id: task.Id, Task: task, UpdateMask: &fieldmaskpb.FieldMask{Paths: paths}}))
}

// set gives a task the fields that are present, and returns the paths of those that it has changed.
func (t tools) set(ctx context.Context, task *pb.Task, f fields) (paths []string, err error) {
	if f.Command != nil {
		if !t.AllowCommands {
			return nil, errNoCommands
		}
		task.Shell = cmp.Or(task.Shell, &pb.Shell{})
		task.Shell.Command, paths = *f.Command, append(paths, "shell")
	}
	if f.Prompt != nil {
		task.Prompt, paths = f.Prompt, append(paths, "prompt")
	}
	if f.Description != nil {
		task.Description, paths = f.Description, append(paths, "description")
	}
	if f.OnlyIfChanged != nil {
		task.OnlyIfChanged, paths = f.OnlyIfChanged, append(paths, "only_if_changed")
	}
	for _, in := range f.Inputs {
		if strings.HasSuffix(in.Page+in.Feed, "?"+hidden) {
			return nil, fmt.Errorf("the URL of the input %.80q has its query hidden: leave the input out to keep it as it is", in.Name)
		}
		removeInput(task, in.Name)
	}
	// Two of one name are both sent, for the API to refuse.
	for _, in := range f.Inputs {
		task.Inputs, paths = append(task.Inputs, &pb.Input{Name: in.Name, Url: optional(in.Page), Selector: optional(in.Selector), Feed: optional(in.Feed)}), append(paths, "inputs")
	}
	if f.SendResults != nil || f.Channels != nil {
		paths, err = append(paths, "notify"), t.setNotify(ctx, task, f)
	}
	return paths, err
}

func (t tools) setNotify(ctx context.Context, task *pb.Task, f fields) error {
	channels, err := client.Collect(t.AllChannels(ctx, &pb.ListChannelsRequest{}))
	if err != nil {
		return err
	}
	notify := cmp.Or(task.Notify, &pb.Notify{})
	if task.Notify = notify; f.Channels != nil {
		notify.ChannelIds = nil
	}
	names := each(channels, (*pb.Channel).GetName)
	for _, name := range f.Channels {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("the user has no channel %.80q, but has %q", name, names)
		}
		notify.ChannelIds = append(notify.ChannelIds, channels[i].Id)
	}
	if f.SendResults == nil {
		return nil
	}
	if len(notify.On) == 0 {
		notify.On = []string{vocab.TopicFailure, vocab.TopicApproval, vocab.TopicRecovery}
	}
	if notify.On = slices.DeleteFunc(notify.On, func(topic string) bool { return topic == vocab.TopicResult }); !*f.SendResults {
		return nil
	}
	notify.On = append(notify.On, vocab.TopicResult)
	if len(notify.ChannelIds) == 0 && !slices.ContainsFunc(channels, (*pb.Channel).GetDefault) {
		return fmt.Errorf("send_results has nowhere to send them: give one of the user's channels %q, or have the user add one with `belfry channel add`", names)
	}
	return nil
}

func removeInput(task *pb.Task, name string) (found bool) {
	before := len(task.Inputs)
	task.Inputs = slices.DeleteFunc(task.Inputs, func(in *pb.Input) bool { return in.Name == name })
	return len(task.Inputs) < before
}

func optional(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

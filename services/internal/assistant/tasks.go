package assistant

import (
	"context"
	"net/url"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

const pageSize = 30

type taskSummary struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Kind        string   `json:"kind"`
	Status      string   `json:"status"`
	PauseReason string   `json:"pause_reason,omitempty"`
	Schedule    string   `json:"schedule"`
	Timezone    string   `json:"timezone"`
	NextRuns    []string `json:"next_runs,omitempty"`
	LastStatus  string   `json:"last_status,omitempty"`
	LastRunID   string   `json:"last_run_id,omitempty"`
}

func summarizeTask(task *pb.Task) taskSummary {
	return taskSummary{
		ID: task.Id, Name: task.Name, Kind: task.Kind, Status: task.Status, PauseReason: task.GetPauseReason(), Schedule: task.HumanReadableSchedule,
		Timezone: task.Timezone, NextRuns: each(task.NextRuns, func(at *timestamppb.Timestamp) string { return instant(at, task.Timezone) }),
		LastStatus: task.LastRun.GetStatus(), LastRunID: task.LastRun.GetId(),
	}
}

// A taskView leaves out the places where people put keys: a command's variables and input, and the query and user of a URL.
type taskView struct {
	taskSummary
	Description   string   `json:"description,omitempty"`
	Prompt        string   `json:"prompt,omitempty"`
	Command       string   `json:"command,omitempty"`
	Inputs        []input  `json:"inputs,omitempty"`
	OnlyIfChanged bool     `json:"only_if_changed"`
	SendResults   bool     `json:"send_results"`
	Params        []string `json:"params,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
}

// viewTask takes both results of a call that returns a task.
func viewTask(task *pb.Task, err error) (taskView, error) {
	if err != nil {
		return taskView{}, err
	}
	return taskView{
		taskSummary: summarizeTask(task), Description: task.GetDescription(), Prompt: task.GetPrompt(), Command: task.Shell.GetCommand(),
		Inputs: each(task.Inputs, func(in *pb.Input) input {
			return input{Name: in.Name, Page: withoutKeys(in.GetUrl()), Selector: in.GetSelector(), Feed: withoutKeys(in.GetFeed())}
		}),
		OnlyIfChanged: task.GetOnlyIfChanged(), SendResults: slices.Contains(task.Notify.GetOn(), vocab.TopicResult),
		Params: each(task.Params, (*pb.Param).GetName), Warnings: task.Warnings,
	}, nil
}

func withoutKeys(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return hidden
	}
	if parsed.User = nil; parsed.RawQuery != "" {
		parsed.RawQuery = hidden
	}
	return parsed.String()
}

const hidden = "***"

type taskQuery struct {
	Query  string `json:"query,omitempty" jsonschema:"words to find in the name or description"`
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the page before"`
}

type taskPage struct {
	Tasks      []taskSummary `json:"tasks"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

func (t tools) listTasks(ctx context.Context, in taskQuery) (taskPage, error) {
	page, err := t.Tasks.ListTasks(ctx, &pb.ListTasksRequest{Q: in.Query, Cursor: in.Cursor, Limit: new(int32(pageSize)), ExcludeBuiltIn: true})
	return taskPage{each(page.GetItems(), summarizeTask), page.GetNextCursor()}, err
}

func (t tools) getTask(ctx context.Context, in taskRef) (taskView, error) {
	return viewTask(t.find(ctx, in.Task))
}

type pause struct {
	taskRef
	Resume bool `json:"resume,omitempty" jsonschema:"let the task fire again"`
}

func (t tools) pauseTask(ctx context.Context, in pause) (taskView, error) {
	task, err := t.find(ctx, in.Task)
	if err != nil {
		return taskView{}, err
	}
	change := &pb.Task{Status: vocab.TaskPaused}
	if in.Resume {
		change.Status = vocab.TaskActive
	}
	return viewTask(t.Tasks.UpdateTask(ctx, &pb.UpdateTaskRequest{Id: task.Id, Task: change}))
}

package assistant

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	// runWait is under the time for which assistants wait for a tool.
	runWait = 25 * time.Second
	// textBytes bounds each text of a run, since all of it goes into the assistant's context.
	textBytes = 20_000
)

type runSummary struct {
	ID           string `json:"id"`
	Task         string `json:"task"`
	Status       string `json:"status" jsonschema:"QUEUED, RUNNING, AWAITING_APPROVAL, SUCCEEDED, FAILED, SKIPPED or CANCELLED"`
	ScheduledFor string `json:"scheduled_for,omitempty"`
	FinishedAt   string `json:"finished_at,omitempty"`
	DryRun       bool   `json:"dry_run,omitempty"`
	Summary      string `json:"summary,omitempty"`
	SkipReason   string `json:"skip_reason,omitempty"`
	ErrorClass   string `json:"error_class,omitempty"`
}

func summarizeRun(run *pb.Run) runSummary {
	return runSummary{
		ID: run.Id, Task: run.TaskName, Status: run.Status, ScheduledFor: instant(run.ScheduledFor, ""), FinishedAt: instant(run.FinishedAt, ""),
		DryRun: run.DryRun, Summary: run.GetSummary(), SkipReason: run.GetSkipReason(), ErrorClass: run.GetErrorClass(),
	}
}

type runView struct {
	runSummary
	Error    string   `json:"error,omitempty"`
	Result   string   `json:"result,omitempty" jsonschema:"what the agent reported"`
	Output   string   `json:"output,omitempty" jsonschema:"JSON that a handler or the agent returned"`
	ExitCode *int32   `json:"exit_code,omitempty"`
	Stdout   string   `json:"stdout,omitempty"`
	Stderr   string   `json:"stderr,omitempty"`
	Withheld []string `json:"withheld,omitempty" jsonschema:"the calls that a dry run did not make"`
	CostUSD  float64  `json:"cost_usd,omitempty"`
}

type runRef struct {
	Run string `json:"run" jsonschema:"the run's ID"`
}

func (t tools) getRun(ctx context.Context, in runRef) (runView, error) {
	run, err := t.Runs.GetRun(ctx, &pb.GetRunRequest{Id: in.Run})
	if err != nil {
		return runView{}, err
	}
	result := cmp.Or(run.Result, &pb.Result{})
	var output []byte
	if result.Output != nil {
		output, err = result.Output.MarshalJSON()
	}
	return runView{
		runSummary: summarizeRun(run), Error: run.GetErrorDetail(), ExitCode: result.ExitCode, CostUSD: run.Usage.GetCostUsd(),
		Result: text.Clip(result.Text, textBytes), Output: text.Clip(string(output), textBytes),
		Stdout: text.Clip(result.Stdout, textBytes), Stderr: text.Clip(result.Stderr, textBytes), Withheld: each(result.WithheldCalls, (*pb.WithheldCall).GetTarget),
	}, err
}

type runRequest struct {
	taskRef
	DryRun bool              `json:"dry_run,omitempty" jsonschema:"withhold whatever could change the outside, and send nothing"`
	Params map[string]string `json:"params,omitempty" jsonschema:"values for the task's params"`
}

func (t tools) runTask(ctx context.Context, in runRequest) (runView, error) {
	task, err := t.find(ctx, in.Task)
	if err == nil {
		err = t.checkParams(ctx, task, in.Params)
	}
	if err != nil {
		return runView{}, err
	}
	started, err := t.Tasks.RunTaskNow(ctx, &pb.RunTaskNowRequest{Id: task.Id, DryRun: in.DryRun, Params: in.Params})
	if err != nil {
		return runView{}, err
	}
	wait, cancel := context.WithTimeout(ctx, runWait)
	defer cancel()
	// However the wait ends, the run is read as it then stands.
	_, _ = t.WaitUntil(wait, started.RunId, func(run *pb.Run) bool { return run.Status == vocab.AwaitingApproval })
	view, err := t.getRun(ctx, runRef{started.RunId})
	if err != nil {
		return view, fmt.Errorf("the run %s was started, but could not be read: %s", started.RunId, status.Convert(err).Message())
	}
	return view, nil
}

type runQuery struct {
	Task   string `json:"task,omitempty" jsonschema:"only this task's runs, by its ID or exact name"`
	Status string `json:"status,omitempty" jsonschema:"such as FAILED or SUCCEEDED"`
	Query  string `json:"query,omitempty" jsonschema:"words to find in the task's name, the summary or the error"`
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the page before"`
}

type runPage struct {
	Runs       []runSummary `json:"runs"`
	NextCursor string       `json:"next_cursor,omitempty"`
}

func (t tools) listRuns(ctx context.Context, in runQuery) (runPage, error) {
	request := &pb.ListRunsRequest{Status: strings.ToUpper(in.Status), Q: in.Query, Cursor: in.Cursor, Limit: new(int32(pageSize)), ExcludeBuiltIn: true}
	if in.Task != "" {
		task, err := t.find(ctx, in.Task)
		if err != nil {
			return runPage{}, err
		}
		request.TaskId = task.Id
	}
	page, err := t.Runs.ListRuns(ctx, request)
	return runPage{each(page.GetItems(), summarizeRun), page.GetNextCursor()}, err
}

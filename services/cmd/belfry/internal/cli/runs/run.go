package runs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// Commands are those of `belfry run`.
type Commands struct {
	console.Connection

	List       runList       `cmd:"" help:"List runs, newest first."`
	Show       runShow       `cmd:"" help:"Show a run in full."`
	Logs       runLogs       `cmd:"" help:"Show what a command or handler wrote."`
	Outputs    runOutputs    `cmd:"" help:"List the files that a run left as its outputs."`
	Download   runDownload   `cmd:"" help:"Save one of a run's outputs."`
	Follow     runFollow     `cmd:"" help:"Show a run's transcript or output as it comes, and exit 1 unless it succeeds."`
	Cancel     runCancel     `cmd:"" help:"Cancel a run that has not finished, or all of a task's that wait."`
	Chain      runChain      `cmd:"" help:"Show each step of a run's chain."`
	Rerun      runRerun      `cmd:"" help:"Run a chain again from the step that failed, with the same inputs."`
	Transcript runTranscript `cmd:"" help:"Show what a run's agent said and did."`
}

type runList struct {
	Task *string `placeholder:"TASK" help:"Only of this task. A deleted task needs its ID."`
	console.TaskFilter
	Status  string        `placeholder:"STATUS" help:"Only queued, running, awaiting_approval, succeeded, failed, skipped or cancelled runs."`
	Trigger string        `placeholder:"TRIGGER" help:"Only scheduled, manual, backfill, trigger or after runs."`
	Search  string        `short:"q" placeholder:"TEXT" help:"Only with all these words in the task's name, the summary or the error."`
	Root    string        `placeholder:"RUN" help:"Only the run with this ID, its retries and its chain."`
	Since   console.Since `placeholder:"WHEN" help:"Only from this time on, such as 2027-03-01T09:00; or for this long back, such as 24h or 7d."`
	BuiltIn bool          `help:"Also show the runs of Belfry's own maintenance."`
	console.Paging
}

func (c *runList) Run(ctx context.Context, r *console.Remote) error {
	taskID, err := console.OptionalID(ctx, c.Task, r.TaskID)
	if err != nil {
		return err
	}
	groupID, err := console.OptionalID(ctx, c.Group, r.GroupID)
	if err != nil {
		return err
	}
	if strings.EqualFold(c.Trigger, "manual") {
		c.Trigger = vocab.TriggerManual
	}
	t := console.Table[*pb.Run]{
		Header: []string{"ID", "TASK", "WHEN", "STATUS", "NODE", "ATTEMPT", "TOOK", "OUTCOME"},
		Row: func(run *pb.Run) []string {
			return []string{
				run.Id, console.Clip(run.TaskName, console.NameWidth), console.LocalTime(RunTime(run)), run.Status,
				console.Clip(run.GetNodeId(), console.NameWidth), fmt.Sprint(run.Attempt), took(run), console.Clip(console.Outcome(run), console.SentenceWidth),
			}
		},
		Optional: []string{"NODE", "ATTEMPT"},
		Empty:    "No runs yet. Start one with `belfry task run TASK`.",
	}
	if groupID+c.Kind+c.Status+c.Trigger+c.Search != "" || c.Since.Time != nil {
		t.Empty = "No run matches. Leave out a filter to see more."
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Runs.ListRuns, &pb.ListRunsRequest{
		TaskId: taskID, GroupId: groupID, RootRunId: c.Root, Since: c.Since.Time,
		Kind: c.Kind, Status: c.Status, TriggerSource: c.Trigger, Q: c.Search, ExcludeBuiltIn: !c.BuiltIn && taskID == "",
	}, (*pb.ListRunsResponse).GetItems)
}

type runShow struct{ RunArg }

func (c *runShow) Run(ctx context.Context, r *console.Remote) error {
	run, err := FindRun(ctx, r, c.Ref, notSkipped)
	if err != nil {
		return err
	}
	task, err := r.Tasks.GetTaskRevision(ctx, &pb.GetTaskRevisionRequest{Id: run.TaskId, Revision: run.TaskRevision})
	if err != nil {
		return err
	}
	return printRun(r, run, task)
}

type runCancel struct {
	Ref   string  `arg:"" optional:"" name:"run" help:"A run's ID; or a task's name or ID, for its latest run that is under way."`
	Task  *string `xor:"which" placeholder:"TASK" help:"Instead, cancel all of this task's runs that are queued or wait for an approval."`
	Chain bool    `xor:"which" help:"Cancel every step of the run's chain."`
}

func (c *runCancel) cancelWaiting(ctx context.Context, r *console.Remote) error {
	id, err := r.TaskID(ctx, *c.Task)
	if err != nil {
		return err
	}
	answer, err := r.Runs.CancelWaitingRuns(ctx, &pb.CancelWaitingRunsRequest{TaskId: id})
	if err != nil {
		return err
	}
	return r.Confirm(answer, "Cancelled %s.", text.Count(answer.Cancelled, "waiting run"))
}

func (c *runCancel) Run(ctx context.Context, r *console.Remote) error {
	if (c.Ref == "") == (c.Task == nil) {
		return console.BadInput("give one run, or --task for all of a task's waiting runs")
	}
	if c.Task != nil {
		return c.cancelWaiting(ctx, r)
	}
	if c.Chain {
		return showChain(ctx, r, c.Ref, func(id string) (*pb.Chain, error) { return r.Runs.CancelChain(ctx, &pb.CancelChainRequest{RunId: id}) })
	}
	run, err := FindRun(ctx, r, c.Ref, underWay)
	if err != nil {
		return err
	}
	if run, err = r.Runs.CancelRun(ctx, &pb.CancelRunRequest{Id: run.Id}); err != nil {
		return err
	}
	if vocab.Finished(run.Status) {
		return r.Confirm(run, "The run is %s.", run.Status)
	}
	return r.Confirm(run, "Asked the run's executor to stop. The run is %s until it has.", run.Status)
}

type runTranscript struct{ RunArg }

func (c *runTranscript) Run(ctx context.Context, r *console.Remote) error {
	run, err := FindRun(ctx, r, c.Ref, started)
	if err != nil {
		return err
	}
	if run.GetSessionId() == "" {
		return fmt.Errorf("run %s has no transcript: only a prompt that has started has one. It is %s",
			run.Id, console.OneLine(console.WithReason(run.Status, console.Outcome(run))))
	}
	messages, err := r.Transcript(ctx, run.GetSessionId())
	if err != nil {
		return err
	}
	return r.Print(&pb.ListMessagesResponse{Messages: messages}, func(p *console.Page) {
		RenderTranscript(p, messages)
		p.Linef("")
		if run.Status == vocab.Failed {
			p.Linef("The run FAILED: %s", console.Outcome(run))
		} else {
			p.Linef("The run is %s.", run.Status)
		}
	})
}

// printRun also shows what the run was asked to do, if it is given the task as it then was.
func printRun(r *console.Remote, run *pb.Run, task *pb.Task) error {
	said, output := console.Outcome(run), ""
	if value := run.GetResult().GetOutput(); value != nil {
		output = cmp.Or(value.GetStringValue(), console.JSONText(value))
		// A handler's summary is then the same text, or the start of it.
		if output == said {
			output = ""
		} else if value.GetStringValue() != "" && run.Status == vocab.Succeeded {
			said = ""
		}
	}
	if whole := run.GetResult().GetText(); whole != said {
		output = strings.TrimSpace(whole + "\n\n" + output)
	}
	return r.Print(run, func(p *console.Page) {
		fields := []console.Field{
			{"Run", run.Id},
			{"Task", fmt.Sprintf("%s (%s)", run.TaskName, run.TaskId)},
			{"Status", run.Status},
			{"Dry run", console.If(run.DryRun, "yes")},
			{"Error class", run.GetErrorClass()},
			{"Reported", console.InWords(console.OutcomeWords, run.GetResult().GetOutcome())},
			{"Outcome", said},
			{"Hosts reached", strings.Join(run.HostsReached, ", ")},
			{"Hosts refused", strings.Join(run.HostsRefused, ", ")},
			{"Trigger", console.InWords(console.TriggerWords, run.TriggerSource)},
			{"Started by", run.GetStartedBy()},
			{"Slot", console.LocalTime(run.ScheduledFor)},
			{"Queued", console.LocalTime(run.QueuedAt)},
			{"Started", console.LocalTime(run.StartedAt)},
			{"Finished", console.LocalTime(run.FinishedAt)},
			{"Took", took(run)},
			{"Executor", run.GetNodeId()},
			{"Root run", console.If(run.TriggerSource == vocab.TriggerAfter, run.RootRunId)},
			{"Retry of", run.GetRetryOfRunId()},
			{"Retried as", run.GetRetryRunId()},
		}
		if run.Attempt > 1 {
			fields = append(fields, console.Field{"Attempt", fmt.Sprint(run.Attempt)})
		}
		if usage := run.Usage; usage != nil {
			fields = append(fields, console.Field{"Model", usage.Model}, console.Field{"Usage", console.UsageWords(usage)}, console.Field{"Cost", console.Dollars(usage.CostUsd)})
		}
		if run.Result != nil && run.Result.ExitCode != nil {
			fields = append(fields, console.Field{"Exit code", fmt.Sprint(run.Result.GetExitCode())})
		}
		for _, d := range run.FailedDeliveries {
			fields = append(fields, console.Field{"Not sent to " + console.OneLine(d.GetChannelName()), d.GetLastError()})
		}
		if run.GetSessionId() != "" {
			fields = append(fields, console.Field{"Session", run.GetSessionId()}, console.Field{"Transcript", "belfry run transcript " + run.Id})
		}
		p.Fields(fields...)
		p.Block("Run params:", console.VariableLines(run.Params))
		p.Block("Command:", task.GetShell().GetCommand())
		if params := task.GetHandler().GetParams(); params != nil {
			p.Block("Params:", console.JSONText(params))
		}
		p.Block("Standard output:", run.GetResult().GetStdout())
		p.Block("Standard error:", run.GetResult().GetStderr())
		p.Block("Output:", output)
		p.Block("Withheld:", console.Lines(run.GetResult().GetWithheldCalls(), func(call *pb.WithheldCall) string { return call.Target + " " + call.Input }))
	})
}

// RunTime is the time that people know a run by: its slot, if it has one.
func RunTime(run *pb.Run) *timestamppb.Timestamp { return cmp.Or(run.ScheduledFor, run.QueuedAt) }

func took(run *pb.Run) string {
	if run.StartedAt == nil || run.FinishedAt == nil {
		return ""
	}
	d := run.FinishedAt.AsTime().Sub(run.StartedAt.AsTime())
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

package tasks

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/record"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/runs"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// Commands are those of `belfry task`.
type Commands struct {
	console.Connection

	Create   taskCreate         `cmd:"" help:"Save a task."`
	Recipes  taskRecipes        `cmd:"" help:"List the recipes that task create --recipe starts from."`
	List     taskList           `cmd:"" help:"List tasks, newest first."`
	Show     taskShow           `cmd:"" help:"Show a task in full."`
	Edit     taskEdit           `cmd:"" help:"Change what the flags name, and nothing else."`
	Pause    taskPause          `cmd:"" help:"Stop a task's schedule, and cancel its waiting retries and backlog. A run under way goes on."`
	Resume   taskResume         `cmd:"" help:"Start a paused task's schedule again, from now."`
	Delete   taskDelete         `cmd:"" help:"Stop a task, and hide it. Its runs stay readable."`
	Restore  taskRestore        `cmd:"" help:"Bring back a deleted task."`
	History  record.TaskHistory `cmd:"" help:"Show a task's revisions, each with who made it and what it changed."`
	Rollback taskRollback       `cmd:"" help:"Make a task what it was at an earlier revision."`
	RunNow   taskRun            `cmd:"" name:"run" help:"Run a task now, even if it is paused."`
	Backfill taskBackfill       `cmd:"" help:"Run the slots of a past range that have not run."`
	Trigger  taskTrigger        `cmd:"" help:"Give a task a secret URL that starts a run."`
	PingURL  taskPingURL        `cmd:"" name:"ping-url" help:"Give a monitor a new ping URL, and end the one that it had."`
	Preview  taskPreview        `cmd:"" help:"Show a task's next slots, and which of them a calendar skips."`
	Transfer taskTransfer       `cmd:"" help:"Give a task, with its history, to a team or a user."`
	ListAll  taskListAll        `cmd:"" help:"List the tasks of everyone in the tenant, without what they do (admins)."`
	Stop     taskStop           `cmd:"" help:"Pause anyone's task, and cancel its unfinished runs (admins)."`
	Reset    taskReset          `cmd:"" help:"Count a task's executions from zero again."`
}

type taskList struct {
	console.TaskFilter
	Status string `placeholder:"STATUS" help:"Only active or paused tasks."`
	Search string `short:"q" placeholder:"TEXT" help:"Only with all these words in the name or description."`
	console.Paging
}

func (c *taskList) Run(ctx context.Context, r *console.Remote) error {
	groupID, err := console.OptionalID(ctx, c.Group, r.GroupID)
	if err != nil {
		return err
	}
	t := console.Table[*pb.Task]{
		Header: []string{"NAME", "STATUS", "SCHEDULE", "NEXT RUN", "LAST RUN", "ID"},
		Row: func(task *pb.Task) []string {
			return []string{
				console.Clip(task.Name, console.NameWidth), listedStatus(task), console.Clip(task.HumanReadableSchedule, console.NameWidth) + foreignZone(task),
				console.LocalTime(task.NextRunAt), task.GetLastRun().GetStatus(), task.Id,
			}
		},
		Empty: "No tasks yet. Make one with `belfry task create NAME --daily 09:00 --prompt TEXT`.",
	}
	if groupID+c.Kind+c.Status+c.Search != "" {
		t.Empty = "No task matches. Leave out a filter to see more."
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Tasks.ListTasks, &pb.ListTasksRequest{
		GroupId: groupID, Kind: c.Kind, Status: c.Status, Q: c.Search,
	}, (*pb.ListTasksResponse).GetItems)
}

type taskShow struct{ console.TaskArg }

func (*taskShow) Run(ctx context.Context, r *console.Remote, task *pb.Task) error {
	group, err := groupName(ctx, r, task.GetGroupId())
	if err != nil {
		return err
	}
	agent, err := agentFields(ctx, r, task)
	if err != nil {
		return err
	}
	after := afterField(ctx, r, task)
	return r.Print(task, func(p *console.Page) { renderTask(p, task, group, append(agent, after)) })
}

type taskPause struct {
	console.TaskArg
	Until *string `placeholder:"TIME" help:"Resume at this time, read in the task's zone if it has no offset."`
}

func (c *taskPause) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	if c.Until == nil {
		return setStatus(ctx, r, id, vocab.TaskPaused, "Paused")
	}
	saved, err := r.Tasks.GetTask(ctx, &pb.GetTaskRequest{Id: id})
	if err != nil {
		return err
	}
	return (&taskEdit{TaskFlags: TaskFlags{ScheduleFlags: ScheduleFlags{PausedUntil: c.Until, untilFlag: "--until"}}}).Run(ctx, r, saved)
}

type taskResume struct{ console.TaskArg }

func (*taskResume) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	return setStatus(ctx, r, id, vocab.TaskActive, "Resumed")
}

func setStatus(ctx context.Context, r *console.Remote, id, status, done string) error {
	task, err := r.Tasks.UpdateTask(ctx, &pb.UpdateTaskRequest{
		Id: id, Task: &pb.Task{Status: status}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"status"}},
	})
	if err != nil {
		return err
	}
	if task.GetPauseReason() == vocab.PausePluginUnavailable {
		done = "Waiting for the plugin of"
	}
	return printSaved(r, done, task)
}

type taskDelete struct {
	console.TaskArg
	console.ForceFlag
}

func (c *taskDelete) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	return c.RemoveIfConfirmed(ctx, r, fmt.Sprintf("Deleted %s. Its runs stay: `belfry run list --task %s`.", c.Task, id), func(force bool) (*emptypb.Empty, error) {
		return r.Tasks.DeleteTask(ctx, &pb.DeleteTaskRequest{Id: id, Force: force})
	})
}

type taskRun struct {
	console.TaskArg
	ParamValuesFlag
	Wait           bool   `help:"Show the run's transcript or output as it comes and then the run, with its retries and its chain, and exit 1 unless all succeeded."`
	DryRun         bool   `help:"Only try it: withhold and list whatever could change the outside, and send nothing."`
	IdempotencyKey string `placeholder:"KEY" help:"A repeat with the same key answers with the first run."`
}

func (c *taskRun) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	started, err := r.Tasks.RunTaskNow(ctx, &pb.RunTaskNowRequest{Id: id, IdempotencyKey: c.IdempotencyKey, DryRun: c.DryRun, Params: c.Param})
	if err != nil {
		return err
	}
	ids := strings.Join(started.RunIds, ", ")
	switch several := len(started.RunIds) > 1; {
	case !c.Wait && several:
		return r.Confirm(started, "There is a run for each node: %s.", ids)
	case !c.Wait:
		return r.Confirm(started, "The run is %s. See it with `belfry run follow %s`.", started.Status, ids)
	case several:
		r.Notef("Waiting for runs %s. They go on if you interrupt.", ids)
	default:
		r.Notef("Waiting for run %s. It goes on if you interrupt.", ids)
	}
	return runs.FollowRuns(ctx, r, started.RunIds...)
}

type taskBackfill struct {
	console.TaskArg
	ParamValuesFlag
	From string `required:"" placeholder:"TIME" help:"The start of the range, read in the task's zone if it has no offset."`
	To   string `required:"" placeholder:"TIME" help:"The end of the range, which is not part of it."`
}

func (c *taskBackfill) Run(ctx context.Context, r *console.Remote, task *pb.Task) error {
	zone, err := schedule.LoadZone(task.Timezone)
	if err != nil {
		return err
	}
	req := &pb.BackfillTaskRequest{Id: task.Id, Params: c.Param}
	if req.From, err = console.ParseTime("--from", c.From, zone); err != nil {
		return err
	}
	if req.To, err = console.ParseTime("--to", c.To, zone); err != nil {
		return err
	}
	answer, err := r.Tasks.BackfillTask(ctx, req)
	if err != nil {
		return console.FlagNames{"from": "--from", "to": "--to"}.Reword(err)
	}
	return r.Confirm(answer, "Queued %s; %d had run already.", text.Count(answer.Queued, "slot"), answer.AlreadyRan)
}

type taskReset struct{ console.TaskArg }

func (*taskReset) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	task, err := r.Tasks.ResetTaskExecutions(ctx, &pb.ResetTaskExecutionsRequest{Id: id})
	if err != nil {
		return err
	}
	return printSaved(r, "Reset", task)
}

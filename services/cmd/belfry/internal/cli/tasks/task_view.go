package tasks

import (
	"fmt"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/runs"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// printSaved shows enough of a changed task to see that the change was the one meant.
func printSaved(r *console.Remote, done string, task *pb.Task) error {
	return r.Print(task, func(p *console.Page) {
		p.Linef("%s %s.", done, task.Name)
		p.Fields(taskOutline(task)...)
		if task.PingUrl != nil {
			p.Linef("Have the job call this URL, which is shown only once: %s", task.GetPingUrl())
		}
		renderWarnings(p, task.Warnings)
	})
}

func taskOutline(task *pb.Task) []console.Field {
	next := console.LocalTime(task.NextRunAt)
	if next == "" && task.Status == vocab.TaskActive {
		next = "none: the schedule has no slot left"
	}
	if task.CronExpression == schedule.Manual {
		next = ""
	}
	paused := console.InWords(console.PauseWords, task.GetPauseReason())
	if limit := task.GetMaxExecutions(); task.GetPauseReason() == vocab.PauseMaxExecutions && (limit == 0 || task.ExecutionCount < limit) {
		paused = "its limit has been raised since, so it can be resumed"
	}
	if task.PausedUntil != nil {
		paused = "until " + console.LocalTime(task.PausedUntil)
	}
	return []console.Field{
		{"ID", task.Id},
		{"Status", console.WithReason(task.Status, paused)},
		{"Schedule", fmt.Sprintf("%s (%s)", task.HumanReadableSchedule, task.Timezone)},
		{"Next run", next},
	}
}

// foreignZone names a task's zone where a reader would wrongly take it for their own.
func foreignZone(task *pb.Task) string {
	return console.If(task.Timezone != console.MachineZone(), " ("+task.Timezone+")")
}

func renderTask(p *console.Page, task *pb.Task, group string, agent []console.Field) {
	var later []string
	for _, slot := range task.NextRuns[min(1, len(task.NextRuns)):] {
		later = append(later, console.LocalTime(slot))
	}
	var lastRun string
	if run := task.LastRun; run != nil {
		lastRun = console.WithReason(run.Status+" at "+console.LocalTime(runs.RunTime(run)), console.Clip(console.Outcome(run), console.SentenceWidth))
	}
	p.Fields(slices.Concat([]console.Field{{"Name", task.Name}}, taskOutline(task), []console.Field{
		{"Then", strings.Join(later, ", ")},
		{"Last run", lastRun},
		{"Cron", fmt.Sprintf("%s (%s)", task.CronExpression, task.Dialect)},
		{"Starts", console.LocalTime(task.StartAt)},
		{"Ends", console.LocalTime(task.EndAt)},
		{"Except", strings.Join(task.ExceptCalendars, ", ")},
		{"Group", group},
		{"Declared by", task.GetDeclaredBy()},
		{"Handler", task.GetHandler().GetRef()},
		{"Secrets", strings.Join(task.GetHandler().GetSecrets(), ", ")},
		{"Directory", task.GetShell().GetWorkDir()},
	}, agent, taskPolicies(task), []console.Field{
		{"Only if", console.If(task.GetOnlyIfChanged(), "an input has changed")},
		{"Reports", notifyWords(task.Notify)},
		{"Trigger", console.If(task.HasTrigger, "a secret URL starts it")},
		{"Trigger needs", describeTrigger(task.Trigger)},
		{"Created", console.LocalTime(task.CreatedAt)},
		{"Updated", console.LocalTime(task.UpdatedAt)},
		{"Revision", fmt.Sprint(task.Revision)},
	})...)
	renderWarnings(p, task.Warnings)
	p.Block("Description:", task.GetDescription())
	p.Block("Prompt:", task.GetPrompt())
	p.Block("Run params:", console.Lines(task.Params, paramLine))
	p.Block("Inputs:", console.Lines(inputSettings(task.Inputs), inputSetting.String))
	if task.OutputSchema != nil {
		p.Block("Output schema:", console.JSONText(task.OutputSchema))
	}
	p.Block("Command:", task.GetShell().GetCommand())
	p.Block("Environment:", console.VariableLines(task.GetShell().GetEnv()))
	p.Block("From secrets:", console.VariableLines(task.GetShell().GetSecrets()))
	p.Block("Standard input:", task.GetShell().GetStdin())
	if params := task.GetHandler().GetParams(); params != nil {
		p.Block("Params:", console.JSONText(params))
	}
}

func taskPolicies(task *pb.Task) []console.Field {
	concurrency, catchUp, executions := task.Concurrency, task.CatchUp, fmt.Sprint(task.ExecutionCount)
	if concurrency == vocab.Parallel {
		concurrency += fmt.Sprintf(", up to %d", task.GetMaxConcurrency())
	}
	if window := task.GetCatchUpWindowSeconds(); window > 0 {
		catchUp += fmt.Sprintf(", within %s", console.Length(window))
	}
	if limit := task.GetMaxExecutions(); limit > 0 {
		executions += fmt.Sprintf(" of %d", limit)
	}
	fields := []console.Field{
		{"Timeout", console.Length(task.TimeoutSeconds).String()},
		{"Concurrency", concurrency},
		{"Scope", task.Scope},
		{"Catch-up", catchUp},
		{"Executions", executions},
	}
	if task.Monitor != nil {
		fields = []console.Field{{"Monitor", "its job has " + console.Length(task.Monitor.GraceSeconds).String() + " to report"}, {"Executions", executions}}
	}
	if jitter := task.GetJitterSeconds(); jitter > 0 {
		fields = append(fields, console.Field{"Jitter", "up to " + console.Length(jitter).String()})
	}
	if retry := task.Retry; retry != nil {
		fields = append(fields, console.Field{"Retry", fmt.Sprintf("%s in all, waiting %s to %s",
			text.Count(retry.MaxAttempts, "attempt"), console.Length(retry.BackoffSeconds), console.Length(retry.MaxBackoffSeconds))})
	}
	if failures := task.GetPauseAfterFailures(); failures > 0 {
		fields = append(fields, console.Field{"Pauses after", text.Count(failures, "failure") + " in a row"})
	}
	if task.Retention != nil {
		fields = append(fields, console.Field{"Runs kept", console.RetentionWords(task.Retention)})
	}
	return fields
}

// listedStatus keeps a task with no slot left from looking as if it would run again.
func listedStatus(task *pb.Task) string {
	if task.Status == vocab.TaskActive && task.NextRunAt == nil && task.CronExpression != schedule.Manual {
		return "FINISHED"
	}
	return task.Status
}

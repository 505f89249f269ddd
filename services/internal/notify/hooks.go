package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/catalog"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/events"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/policy"
	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/scheduling"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// Hooks returns this package's part in the transactions of tasks and runs.
func Hooks() scheduling.Hooks {
	return scheduling.Hooks{TaskSaved: checkChannels, AfterFinish: raiseOutcomes}
}

// checkChannels refuses a channel that is not the owner's. One that was deleted since the task named it is no reason to refuse an edit.
func checkChannels(ctx context.Context, q *dbgen.Queries, task dbgen.Task, before, after *pb.Task) error {
	added := catalog.Added(after.Notify.GetChannelIds(), before.Notify.GetChannelIds())
	if len(added) == 0 {
		return nil
	}
	owned, err := lockChannels(ctx, q, task.OwnerID)
	for _, id := range added {
		if err == nil && !slices.ContainsFunc(owned, func(c policy.Channel) bool { return c.ID.String() == id }) {
			return fault.Invalid("notify.channel_ids", "you have no channel %.80q", id)
		}
	}
	return err
}

// raiseOutcomes writes the events of failures that stand, of recoveries, and of results that are to be sent.
func raiseOutcomes(ctx context.Context, q *dbgen.Queries, runs []*scheduling.FinishedRun) error {
	for _, run := range runs {
		if run.DryRun {
			continue
		}
		var raised []events.Event
		if run.Status == vocab.Failed && !run.Retried && (!run.Reported || run.PausedAfter > 0) {
			raised = append(raised, failureEvent(run))
		}
		if run.TaskID == core.HeartbeatTask && run.Status == vocab.Succeeded && run.Trigger == vocab.TriggerScheduled {
			raised = append(raised, events.Event{Type: events.Heartbeat})
		}
		if run.Recovered {
			raised = append(raised, events.Event{Type: events.Recovered, Detail: recovery(run)})
		}
		if run.Status == vocab.Succeeded && run.ResultToSend != "" {
			raised = append(raised, events.Event{Type: events.Result, Detail: text.Clip(text.Clean(run.ResultToSend), core.MaxResultBytes)})
		}
		for _, event := range raised {
			// The row of a quiet check lasts only until the next one.
			if event.TaskID = run.TaskID; run.SkipReason != vocab.SkipUnchanged {
				event.RunID = &run.RunID
			}
			if err := events.Raise(ctx, q, event); err != nil {
				return err
			}
		}
	}
	return nil
}

func recovery(run *scheduling.FinishedRun) string {
	if run.StillPaused {
		return "A run has succeeded again, but the task is still paused for its failures. Resume it to put it back on its schedule."
	}
	if run.SkipReason == vocab.SkipUnchanged {
		return "Its inputs were read, and are as they were at the last successful run."
	}
	return "A run has succeeded again."
}

func failureEvent(run *scheduling.FinishedRun) events.Event {
	event := events.Event{Type: vocab.NotifyFailed, Detail: run.ErrorDetail + commandOutput(run.Outcome)}
	if run.Trigger == vocab.TriggerMessage {
		event.Data = map[string]string{"session_id": run.SessionID.String()}
	} else if run.PausedAfter > 0 {
		event.Data = map[string]string{"pause_reason": vocab.PauseFailures}
	}
	switch {
	case run.PausedAfter == 1:
		event.Detail += "\nThe task is now paused."
	case run.PausedAfter > 1:
		event.Detail += fmt.Sprintf("\nThe task is now paused, after %d failures in a row.", run.PausedAfter)
	}
	return event
}

// commandOutput returns what a failed command wrote, as far as its error does not quote that already.
func commandOutput(outcome core.Outcome) (output string) {
	if outcome.Result == nil || outcome.Result.ExitCode == nil && outcome.ErrorClass != vocab.ClassExitCode {
		return ""
	}
	if stderr := strings.TrimSpace(outcome.Result.Stderr); stderr != "" && outcome.ErrorClass != vocab.ClassExitCode {
		output += "\n\nStandard error:\n" + text.Clip(stderr, core.MaxDetailBytes)
	}
	if stdout := strings.TrimSpace(outcome.Result.Stdout); stdout != "" {
		output += "\n\nStandard output:\n" + text.Clip(stdout, core.MaxDetailBytes)
	}
	return text.Clean(output)
}

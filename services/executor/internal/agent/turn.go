package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/internal/store"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	maxModelCalls      = 100
	maxToolResultBytes = 50_000
	// wrapUpPercent of the time limit leaves a slow model room for several more calls.
	wrapUpPercent = 40

	wrapUpNotice = "Time is running short. Start nothing new: finish what you are doing and give your final answer."
)

// A turn is the conversation from a prompt to its answer.
type turn struct {
	job        runner.Job
	model      *model.Client
	tools      []tool
	transcript *transcript
	history    []model.Message
}

// run returns an error only if the transcript could not be stored.
func (t *turn) run(ctx context.Context) (store.Outcome, error) {
	if err := t.say(vocab.FromUser, vocab.MessageText, t.job.Task.GetPrompt()); err != nil {
		return store.Outcome{}, err
	}
	wrapUp := time.After(t.job.Timeout() * wrapUpPercent / 100)
	for range maxModelCalls {
		select {
		case <-wrapUp:
			if err := t.say(vocab.FromSystem, vocab.MessageNotice, wrapUpNotice); err != nil {
				return store.Outcome{}, err
			}
		default:
		}

		reply, err := t.ask(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			return runner.Interrupted(ctx, t.job), t.transcript.record()
		case err != nil:
			return store.Failure(vocab.ClassAgent, "%v", err), t.transcript.record()
		case reply.Stop != model.ToolUse:
			// ctx is not consulted: an answer that arrived whole counts, even at the deadline.
			return judge(reply), t.transcript.record()
		}
		if err := t.useTools(ctx, reply); err != nil {
			return store.Outcome{}, err
		}
	}
	return store.Failure(vocab.ClassBudgetExceeded, "The agent had no answer after %d model calls.", maxModelCalls), nil
}

// say tells the model something on the person's or Belfry's behalf.
func (t *turn) say(role, messageType, content string) error {
	t.history = append(t.history, model.Message{Role: model.User, Text: content})
	return t.transcript.record(&pb.Message{Role: role, Type: messageType, Content: content})
}

func (t *turn) ask(ctx context.Context) (model.Reply, error) {
	request := model.Request{System: instructions(t.job), Messages: t.history}
	for _, tool := range t.tools {
		request.Tools = append(request.Tools, tool.Tool)
	}
	reply, err := t.model.Complete(ctx, request, model.Observer{
		Text: t.transcript.stream,
		Retry: func(cause error, wait time.Duration) {
			note := fmt.Sprintf("%v. Trying again in %s.", cause, wait.Round(100*time.Millisecond))
			// If this is not stored now, it goes with the next event.
			_ = t.transcript.record(&pb.Message{Role: vocab.FromSystem, Type: vocab.MessageRetry, Content: note})
		},
	})
	if err == nil {
		t.transcript.count(reply.Usage.InputTokens, reply.Usage.OutputTokens)
	}
	return reply, err
}

func (t *turn) useTools(ctx context.Context, reply model.Reply) error {
	t.history = append(t.history, model.Message{Role: model.Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning})
	var calls []*pb.Message
	for _, call := range reply.Calls {
		calls = append(calls, &pb.Message{
			Role: vocab.FromAssistant, Type: vocab.MessageToolCall, ToolCall: &pb.ToolCall{Id: call.ID, Name: call.Name, Input: call.Input},
		})
	}
	if err := t.transcript.record(calls...); err != nil {
		return err
	}
	for _, call := range reply.Calls {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		result, err := t.call(ctx, call)
		if err != nil {
			result = err.Error()
		}
		result = text.Clip(text.Clean(result), maxToolResultBytes)
		t.history = append(t.history, model.Message{Role: model.ToolResult, CallID: call.ID, Text: result, IsError: err != nil})
		if err := t.transcript.record(&pb.Message{
			Role: vocab.FromTool, Type: vocab.MessageToolResult, Content: result, IsError: err != nil,
			ToolCall: &pb.ToolCall{Id: call.ID, Name: call.Name},
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) call(ctx context.Context, call model.ToolCall) (string, error) {
	i := slices.IndexFunc(t.tools, func(tool tool) bool { return tool.Name == call.Name })
	if i < 0 {
		return "", fmt.Errorf("there is no tool named %.100q", call.Name)
	}
	return t.tools[i].call(ctx, []byte(call.Input))
}

// judge decides what the model's last reply makes of the run.
func judge(reply model.Reply) store.Outcome {
	outcome := store.Outcome{Status: vocab.Succeeded}
	switch {
	case reply.Stop == model.Truncated:
		outcome = store.Failure(vocab.ClassAgent, "The answer was cut off at the model's limit on output.")
	case reply.Stop == model.Refused:
		outcome = store.Failure(vocab.ClassAgent, "The model refused to answer.")
	case strings.TrimSpace(reply.Text) == "":
		outcome = store.Failure(vocab.ClassAgent, "The model's answer was empty.")
	}
	outcome.Summary = reply.Text
	return outcome
}

func instructions(job runner.Job) string {
	started := job.StartedAt.UTC()
	if zone, err := time.LoadLocation(job.Task.Timezone); err == nil {
		started = started.In(zone)
	}
	return fmt.Sprintf("You are carrying out the scheduled task %q. It is %s in the task's time zone, %s.\n"+
		"Nobody is watching, and nobody can answer a question. Do the work with the tools that you have, "+
		"and end with a message that gives the result, the most important thing first.",
		job.Task.Name, started.Format("Monday 2 January 2006, 15:04"), started.Location())
}

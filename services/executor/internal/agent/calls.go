package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// ourNames tells a tool that was not offered, whose call counts as refused, from one that the model made up.
var ourNames = regexp.MustCompile(`^(shell|read_file|write_file|edit_file|web_fetch|web_search|search|git_push|(app|mcp)_.+)$`)

var outwardNames = regexp.MustCompile(`^(app|mcp|web|git)_`)

// replyEntries returns what is left to store of a reply whose text has been streamed.
func replyEntries(reply model.Reply) (entries []sessions.Entry) {
	for _, call := range reply.Calls {
		entries = append(entries, sessions.Entry{Message: &pb.Message{
			Role: vocab.FromAssistant, Type: vocab.MessageToolCall, ToolCall: &pb.ToolCall{Id: call.ID, Name: call.Name, Input: call.Input},
		}})
	}
	if len(entries) == 0 && reply.Reasoning != "" && strings.TrimSpace(reply.Text) != "" {
		// An empty last piece of the text carries the reasoning, which a follow-up sends back.
		entries = append(entries, sessions.Entry{Message: &pb.Message{Role: vocab.FromAssistant, Type: vocab.MessageText}})
	}
	if len(entries) > 0 {
		entries[0].Reasoning = reply.Reasoning
	}
	return entries
}

// makeCalls makes, in order, the calls of this turn that have no result yet. It stops at one that ends the turn or must wait.
func (l *loop) makeCalls(ctx context.Context) error {
	for _, call := range turn.Unanswered(l.Current()) {
		if err := l.makeCall(ctx, call); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) makeCall(ctx context.Context, call *pb.ToolCall) error {
	if call.Name == tool.Finish.Name {
		return l.finish(call)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	rules, err := l.refresh(ctx)
	if err != nil {
		return err
	}
	input, prepared, err := l.prepare(ctx, call)
	if err != nil {
		return l.unprepared(ctx, call, err)
	}
	ask := core.ApprovalRequest{
		CallID: call.Id, Tool: call.Name, Target: prepared.Target, Subject: prepared.Path, Destination: prepared.Destination, Input: input, ReadOnly: prepared.ReadOnly,
	}
	ask.Destination = cmp.Or(l.connections.Destination(ask.Target), ask.Destination)
	verdict, err := l.Gate(ctx, rules, ask)
	switch {
	case err != nil:
		return err
	case verdict.Withheld:
		return l.Result(call, verdict.Refusal, false, false)
	case verdict.Refusal != "":
		return l.answer(call, "", errors.New(verdict.Refusal))
	}
	ctx, span := telemetry.Span(ctx, "execute_tool "+call.Name, "gen_ai.operation.name", "execute_tool",
		"gen_ai.tool.name", call.Name, "gen_ai.tool.call.id", call.Id, "gen_ai.tool.type", "function")
	output, err := prepared.Run(ctx)
	telemetry.End(span, telemetry.Failure(err))
	if errors.Is(err, tool.ErrSandbox) {
		return err
	}
	if refusals := l.Network.Refusals(); refusals != "" && call.Name == vocab.ToolShell {
		output = strings.TrimRight(output, "\n") + "\n" + refusals
	}
	return l.answer(call, output, err)
}

// unprepared answers a call that cannot be made. If it was approved, and its server has gone down since, that ends the run.
func (l *loop) unprepared(ctx context.Context, call *pb.ToolCall, cause error) error {
	decisions, err := l.Store.Sessions.Decisions(ctx, l.Session)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(decisions, func(d sessions.DecidedRequest) bool { return d.CallID == call.Id && d.Tool == call.Name })
	if i < 0 {
		return l.answer(call, "", cause)
	}
	if decisions[i].Verdict == vocab.Rejected {
		return l.answer(call, "", errors.New(turn.Rejection(decisions[i].Decision)))
	}
	if down := l.connections.Failure(decisions[i].Target); down != nil {
		return cmp.Or(l.answer(call, "", down), turn.Stop(vocab.ClassAgent, "The approved call was not made, because %s", text.Clean(down.Error())))
	}
	return l.answer(call, "", cause)
}

func (l *loop) prepare(ctx context.Context, call *pb.ToolCall) (input string, prepared tool.Call, err error) {
	i := slices.IndexFunc(l.tools, func(t tool.Tool) bool { return t.Name == call.Name })
	if i < 0 && ourNames.MatchString(call.Name) {
		return "", tool.Call{}, errors.New(turn.NotOffered(call.Name))
	} else if i < 0 {
		return "", tool.Call{}, fmt.Errorf("there is no tool named %.100q", call.Name)
	}
	if input, err = turn.Canonical(call.Input); err == nil {
		prepared, err = l.tools[i].Prepare([]byte(input))
	}
	if err == nil && prepared.Review != nil {
		input, err = prepared.Review(ctx)
	}
	return input, prepared, err
}

func (l *loop) answer(call *pb.ToolCall, output string, failure error) error {
	switch {
	case failure == nil:
		output = l.Shorten(output, l.resultBytes)
	case output == "":
		// A refusal is known by how it starts.
		output = failure.Error()
	default:
		output = l.Shorten(strings.TrimLeft(strings.TrimRight(output, "\n")+"\n"+failure.Error(), "\n"), l.resultBytes)
	}
	return l.Result(call, output, failure != nil, outwardNames.MatchString(call.Name))
}

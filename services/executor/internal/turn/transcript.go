package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/telemetry"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// textDelay is how long streamed text gathers before it is stored: a row for each token would be too many.
const textDelay = 250 * time.Millisecond

// A Transcript stores a session's events as they happen. It is safe for concurrent use.
type Transcript struct {
	// ctx outlives the run's, so that what was said up to an interruption is kept.
	ctx     context.Context
	store   *stores.Stores
	session *sessions.Turn

	mu      sync.Mutex
	entries []sessions.Entry
	// saved is how many entries are stored. The rest must not change either: a write that seemed to fail may have worked.
	saved int
	usage *pb.Usage
	text  strings.Builder
	timer *time.Timer
}

// Entries returns the whole session so far, as it reads when it is stored.
func (t *Transcript) Entries() []sessions.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.entries)
}

// Stream adds to the assistant's text.
func (t *Transcript) Stream(delta string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.WriteString(delta)
	if t.timer == nil {
		// If this write fails, the next event repeats it, and reports any error.
		t.timer = time.AfterFunc(textDelay, func() { _ = t.Record() })
	}
}

// Count changes the usage that is stored with the next event, and returns it.
func (t *Transcript) Count(change func(*pb.Usage)) *pb.Usage {
	t.mu.Lock()
	defer t.mu.Unlock()
	input, output, usd := t.usage.InputTokens, t.usage.OutputTokens, t.usage.GetCostUsd()
	change(t.usage)
	if now := t.usage; now.InputTokens > input || now.OutputTokens > output {
		telemetry.Used(t.ctx, now.Model, max(0, now.InputTokens-input), max(0, now.OutputTokens-output), max(0, now.GetCostUsd()-usd))
	}
	return proto.CloneOf(t.usage)
}

// Note tells people something that the agent is not shown.
func (t *Transcript) Note(format string, args ...any) error {
	return t.Record(sessions.Entry{Message: &pb.Message{Role: vocab.FromSystem, Type: vocab.MessageNote, Content: fmt.Sprintf(format, args...)}})
}

// Notice records what Belfry tells the agent.
func (t *Transcript) Notice(content string) error {
	return t.Record(sessions.Entry{Message: &pb.Message{Role: vocab.FromSystem, Type: vocab.MessageNotice, Content: content}})
}

// Result records what came of a call, cut to the size that an agent is shown. An outward call is one to an app, a server or the web.
func (t *Transcript) Result(call *pb.ToolCall, output string, failed, outward bool) error {
	return t.Record(sessions.Entry{Outward: outward, Message: &pb.Message{
		Role: vocab.FromTool, Type: vocab.MessageToolResult, ToolCall: &pb.ToolCall{Id: call.Id, Name: call.Name},
		Content: text.Clip(text.Clean(output), tool.MaxResultBytes), IsError: failed,
	}})
}

// Record stores the text so far and then the entries, which it numbers.
func (t *Transcript) Record(entries ...sessions.Entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	if t.text.Len() > 0 {
		t.add(sessions.Entry{Message: &pb.Message{Role: vocab.FromAssistant, Type: vocab.MessageText, Content: t.text.String()}})
		t.text.Reset()
	}
	for _, entry := range entries {
		t.add(entry)
	}
	err := t.store.Sessions.AppendEntries(t.ctx, t.session, t.entries[t.saved:], t.usage)
	if err == nil {
		t.saved = len(t.entries)
	}
	return err
}

func (t *Transcript) add(entry sessions.Entry) {
	entry.Seq, entry.Content = t.entries[len(t.entries)-1].Seq+1, text.Clean(entry.Content)
	if call := entry.ToolCall; call != nil {
		entry.ToolCall = &pb.ToolCall{Id: text.Clean(call.Id), Name: text.Clean(call.Name), Input: text.Clean(call.Input)}
	}
	t.entries = append(t.entries, entry)
}

// Unanswered returns the calls that have no result, in order.
func Unanswered(entries []sessions.Entry) (calls []*pb.ToolCall) {
	for _, e := range entries {
		switch e.Type {
		case vocab.MessageToolCall:
			calls = append(calls, e.ToolCall)
		case vocab.MessageToolResult:
			calls = slices.DeleteFunc(calls, func(call *pb.ToolCall) bool { return call.Id == e.ToolCall.GetId() })
		}
	}
	return calls
}

package outside

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	acp "github.com/coder/acp-go-sdk"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	maxTextBytes = 4 << 20
	maxOpenCalls = 128

	noResult = "The agent stopped before this call had a result. It may not have been made, or only in part."
)

func (c *conversation) update(u acp.SessionUpdate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		c.say(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		if k := c.open(u.ToolCall.ToolCallId); k != nil {
			c.hear(k, announced(u.ToolCall))
			c.halt(c.advance(k))
		}
	case u.ToolCallUpdate != nil:
		if k := c.calls[u.ToolCallUpdate.ToolCallId]; k != nil {
			c.hear(k, changed(u.ToolCallUpdate))
			c.halt(c.advance(k))
		}
	case u.UsageUpdate != nil:
		c.Count(func(usage *pb.Usage) { c.meter.update(usage, u.UsageUpdate) })
		c.halt(c.Overspent(false))
	}
}

func (c *conversation) say(delta string) {
	if c.textBytes += len(delta); c.textBytes > maxTextBytes {
		c.halt(turn.Stop(vocab.ClassAgent, "The agent %s wrote more than %d MiB of text.", c.agent.Name, maxTextBytes>>20))
	}
	if c.ended != nil {
		return
	}
	c.answer.WriteString(delta)
	c.Stream(c.masked.Pass(delta, false))
}

func (c *conversation) endText() {
	if held := c.masked.Pass("", true); held != "" {
		c.Stream(held)
	}
	c.answer.Reset()
}

// open returns the call that the agent knows by id, which may be new. A turn that has ended takes no new ones.
func (c *conversation) open(id acp.ToolCallId) *call {
	if k := c.calls[id]; k != nil || c.ended != nil {
		return k
	}
	if len(c.calls) >= maxOpenCalls {
		c.halt(turn.Stop(vocab.ClassAgent, "The agent %s had more than %d tool calls open at once.", c.agent.Name, maxOpenCalls))
		return nil
	}
	// The protocol does not count model calls, and a tool's result leads to one.
	used := c.Count(func(u *pb.Usage) { u.ModelCalls++ })
	c.halt(c.Overspent(false))
	c.endText()
	c.calls[id] = &call{theirID: id, order: used.ModelCalls}
	return c.calls[id]
}

// advance records as much of a call as is settled. While one is pending, its input may still be arriving.
func (c *conversation) advance(k *call) error {
	switch k.status {
	case acp.ToolCallStatusInProgress:
		if len(k.fields) > 0 && !k.duplicate {
			return c.record(k)
		}
	case acp.ToolCallStatusFailed:
		return c.finish(k, k.output(), true)
	case acp.ToolCallStatusCompleted:
		return errors.Join(c.finish(k, k.output(), false), c.checkUnasked(k))
	}
	return nil
}

func (c *conversation) record(k *call) error {
	if k.recorded != nil {
		return nil
	}
	input, _ := k.input(c.redactor)
	// Nine characters is the one length that every vendor takes. The agent's own IDs start again with each process.
	k.recorded = &pb.ToolCall{Id: rand.Text()[:9], Name: k.toolName(c.redactor), Input: text.Clip(input, maxInputBytes)}
	if i := slices.IndexFunc(c.waited, func(w *pb.ToolCall) bool { return w.Name == k.recorded.Name && w.Input == k.recorded.Input }); i >= 0 {
		k.recorded = c.waited[i]
		c.waited = slices.Delete(c.waited, i, i+1)
		return nil
	}
	c.endText()
	return c.Record(sessions.Entry{Message: &pb.Message{Role: vocab.FromAssistant, Type: vocab.MessageToolCall, ToolCall: k.recorded}})
}

func (c *conversation) finish(k *call, output string, failed bool) error {
	delete(c.calls, k.theirID)
	c.interruptIfDue()
	if k.duplicate {
		return nil
	}
	if err := c.record(k); err != nil {
		return err
	}
	if waiting := requestOf(c.ended); waiting != nil && waiting.CallID == k.recorded.Id {
		// The agent reports the call that waits as failed, when it is cancelled.
		return nil
	}
	c.endText()
	return c.Result(k.recorded, c.redactor.Text(output), failed, c.outward(k.target(c.agent.Name)))
}

// closeCalls gives a result to every call but those that a later turn may make.
func (c *conversation) closeCalls() (err error) {
	c.endText()
	for _, k := range slices.SortedFunc(maps.Values(c.calls), func(a, b *call) int { return cmp.Compare(a.order, b.order) }) {
		err = cmp.Or(err, c.finish(k, noResult, true))
	}
	if requestOf(c.ended) == nil {
		for _, w := range c.waited {
			err = cmp.Or(err, c.Result(w, noResult, true, false))
		}
	}
	return err
}

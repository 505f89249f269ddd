// Package model streams replies from OpenAI, compatible servers and Anthropic
// behind one small vocabulary, and retries the failures that may pass.
package model

import (
	"encoding/json"
	"errors"
	"time"
)

// ErrContextTooLong matches an error by which the server says that the
// conversation does not fit the model.
var ErrContextTooLong = errors.New("the conversation is too long for the model")

// ErrOutOfFunds matches an error by which the vendor says that the account cannot pay, which no wait will change.
var ErrOutOfFunds = errors.New("the account is out of funds")

// Role says who wrote a [Message].
type Role string

// The roles in a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Stop says why a [Reply] ended.
type Stop string

// The ways for a reply to end.
const (
	Done      Stop = "done"
	ToolUse   Stop = "tool_use"
	Truncated Stop = "truncated"
	Refused   Stop = "refused"
)

// Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // a JSON Schema of type object; empty means no parameters
}

// ToolCall is the model's request to run a tool.
type ToolCall struct {
	ID    string // unique within the conversation
	Name  string
	Input string // the JSON text as the model sent it, perhaps malformed; "{}" if empty
}

// Message is one entry of a conversation. Neighbours need not alternate.
type Message struct {
	Role      Role
	Text      string
	Calls     []ToolCall // Assistant only
	Reasoning string     // Assistant only: [Reply.Reasoning], unchanged
	CallID    string     // ToolResult only
	IsError   bool       // ToolResult only
}

// Request asks for the next message of a conversation.
type Request struct {
	// System is the part of the system prompt that stays the same from one conversation to the next, and that vendors
	// can therefore cache. Situation follows it, with what does not, such as the time.
	System, Situation string
	Messages          []Message
	Tools             []Tool
	MustCall          string // the name of a tool that the reply has to call, where the server can force that
	MaxOutputTokens   int    // 0 leaves it to an OpenAI server, and is 32,000 for Anthropic
	Effort            string // how hard to think, in OpenAI's words; empty leaves it to the model
	HasFallback       bool   // another model can take over, so an outage is not waited out
	ConversationID    string // for traces
	// GiveUp, once it is closed, ends the wait for a server that is down. An attempt that is under way goes on.
	GiveUp <-chan struct{}
}

// Usage counts the tokens of one reply.
type Usage struct {
	InputTokens       int // with those read from a cache, and those written to it
	CachedInputTokens int
	OutputTokens      int
	CacheWriteTokens  int
}

// Reply is a model's whole answer. Its text may hold NUL or invalid UTF-8.
type Reply struct {
	Text  string
	Calls []ToolCall // set only when Stop is ToolUse: a call that was cut short must not run
	// Reasoning is opaque, printable text. Models that think need it back with
	// their reply, so store it and pass it in [Message.Reasoning].
	Reasoning string
	Stop      Stop
	Usage     Usage
	Bytes     int // of text, calls and reasoning together
}

// Observer follows a call to [Client.Complete], on the caller's goroutine.
// Any function may be nil.
type Observer struct {
	// Begin comes before each attempt. Its error ends the call, and is returned as it is.
	Begin func() error
	// End comes after each attempt. Billed is nil if the vendor would not charge for it. Of one that failed, it has only Usage and Bytes.
	End func(billed *Reply)
	// Text receives the reply's text as it arrives.
	Text func(delta string)
	// Retry announces another attempt. The text streamed so far is void.
	Retry func(cause error, wait time.Duration)
}

// Package modeltest is a scripted model server for tests. It speaks OpenAI's
// Responses and Chat Completions and Anthropic's Messages over HTTP on loopback,
// and refuses the conversations that they would refuse.
package modeltest

import (
	"context"
	"net/http"
)

// ResponsesOnly is a model that, like OpenAI's newest, takes no tools on Chat Completions.
const ResponsesOnly = "responses-only"

// Request is a conversation that a client sent, in any protocol.
type Request struct {
	Ctx      context.Context // done when the client leaves or the test ends
	Vendor   string          // "openai" or "anthropic"
	Model    string
	System   string
	Messages []Message
	Tools    []string
	// MustCall is the tool that the client forces, if it does.
	MustCall string
	Effort   string
	// Body is the request as it was sent.
	Body []byte

	// signature is what Anthropic signs the reply's thinking with.
	signature string
}

// Message is one entry of a conversation.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Calls  []Call
	CallID string
	// Thinking is what came back of a Response's.
	Thinking string

	callIDs []string
}

// Call is a tool call. The server makes up its ID.
type Call struct{ Name, Input string }

// Response is what a script answers.
type Response struct {
	// Text is streamed in several chunks and may hold NUL or invalid UTF-8.
	// With an error Status it is the error's message.
	Text  string
	Calls []Call
	// Thinking goes before the text, signed or sealed as the protocol has it.
	Thinking string
	// Stop is "" for a normal end, "length", "refusal", or "cut" to drop the
	// connection before the end.
	Stop   string
	Status int // 0 means 200
	Header http.Header
	// Unforced sends the response as it is to a request that forces finish, as a server without tool_choice
	// would. Otherwise one that ends normally and lacks that call is replaced by a report of done.
	Unforced bool
	// Hold delays what follows the text until it is closed or the client leaves.
	Hold <-chan struct{}

	InputTokens, OutputTokens int
}

// Prompt returns the text of the first user message.
func (r Request) Prompt() string {
	if texts := r.texts("user"); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// LastText returns the text of the last message, whoever wrote it.
func (r Request) LastText() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Text
}

// ToolResults returns the text of every tool result so far, in order.
func (r Request) ToolResults() []string { return r.texts("tool") }

// Step returns the number of assistant messages so far.
func (r Request) Step() int { return len(r.texts("assistant")) }

func (r Request) texts(role string) []string {
	var texts []string
	for _, m := range r.Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

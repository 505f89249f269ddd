package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
)

const (
	// authRequired is the code of the error with which an agent asks to be authenticated.
	authRequired = -32000

	startTimeout = 2 * time.Minute
	// settleTimeout is how long calls that were allowed get to finish when another must wait for approval.
	settleTimeout = 30 * time.Second
)

var errHalted = errors.New("was stopped")

// converse returns why the agent ended its turn. An error's text is written to follow the agent's name.
func (c *conversation) converse(p *process, prompt string) (acp.StopReason, error) {
	session, err := c.begin(p)
	if err != nil {
		return "", fmt.Errorf("did not start: it %w", err)
	}
	for {
		c.Count(func(u *pb.Usage) { u.ModelCalls++ })
		response, err := c.prompt(p, session, prompt)
		if err != nil {
			return "", err
		}
		if prompt = c.nextPrompt(response); prompt == "" {
			return response.StopReason, nil
		}
	}
}

func (c *conversation) begin(p *process) (acp.SessionId, error) {
	ctx, cancel := context.WithTimeoutCause(c.ctx, startTimeout, fmt.Errorf("did not answer within %s", startTimeout))
	defer cancel()
	// With no capabilities, the agent has to touch files and run commands itself, inside the sandbox.
	hello, err := await(ctx, send[acp.InitializeResponse](p, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}))
	if err != nil {
		return "", err
	}
	if hello.ProtocolVersion != acp.ProtocolVersionNumber {
		return "", fmt.Errorf("speaks version %d of the protocol, not %d", hello.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	newSession := func() (acp.SessionId, error) {
		session, err := await(ctx, send[acp.NewSessionResponse](p, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: c.Work, McpServers: c.bridge.servers()}))
		return session.SessionId, err
	}
	if c.agent.AuthMethod == "" {
		session, err := newSession()
		if refused, ok := errors.AsType[*acp.RequestError](err); !ok || refused.Code != authRequired || len(hello.AuthMethods) == 0 {
			return session, err
		}
	}
	method, err := chooseAuthMethod(hello.AuthMethods, c.agent.Integration)
	if err != nil {
		return "", err
	}
	if _, err := await(ctx, send[json.RawMessage](p, acp.AgentMethodAuthenticate, acp.AuthenticateRequest{MethodId: acp.AuthMethodId(method)})); err != nil {
		return "", err
	}
	return newSession()
}

// chooseAuthMethod returns the method that the operator has named, or else one that is named after one of the agent's
// variables, as gemini-api-key is after GEMINI_API_KEY, or else the only one. Those that need a terminal cannot be used.
func chooseAuthMethod(methods []acp.AuthMethod, agent *pb.Integration) (string, error) {
	var usable []string
	for _, method := range methods {
		if method.Agent != nil {
			usable = append(usable, string(method.Agent.Id))
		}
	}
	for _, id := range usable {
		variable := strings.ToUpper(strings.ReplaceAll(id, "-", "_"))
		if id == agent.AuthMethod || agent.AuthMethod == "" && (len(usable) == 1 || slices.Contains(agent.EnvNames, variable)) {
			return id, nil
		}
	}
	if usable == nil {
		return "", errors.New("offers no way to authenticate without a terminal: give it a key in its environment")
	}
	return "", fmt.Errorf("must be authenticated: set its auth_method to one of %q", usable)
}

func (c *conversation) prompt(p *process, session acp.SessionId, prompt string) (acp.PromptResponse, error) {
	answered := send[acp.PromptResponse](p, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: session, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}})
	for {
		select {
		case r := <-answered:
			return r.value, r.err
		case <-c.lull:
			if c.isInterrupting() {
				p.cancel(session)
			}
			continue
		case <-c.halted:
			c.settle()
		case <-c.ctx.Done():
		}
		p.cancel(session)
		c.release()
		// The answer to a cancel may say what the turn has used.
		select {
		case r := <-answered:
			c.nextPrompt(r.value)
		case <-time.After(grace):
		}
		return acp.PromptResponse{}, errHalted
	}
}

// interruptIfDue has the prompt cancelled for the notice to wrap up. The protocol has no way to speak during a prompt, so that is done
// between calls. It is decided as a call ends, under the lock, because a quick agent would otherwise always be in its next one.
func (c *conversation) interruptIfDue() {
	if !c.interrupting && len(c.calls) == 0 && c.WrapUpDue() {
		c.interrupting = true
		c.lull.Wake()
	}
}

// isInterrupting is false again if the prompt has ended by itself meanwhile.
func (c *conversation) isInterrupting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.interrupting
}

// nextPrompt takes in the response to a prompt, and returns the notice that is to follow, if any.
func (c *conversation) nextPrompt(response acp.PromptResponse) (notice string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Count(func(u *pb.Usage) { c.meter.total(u, response.Usage) })
	c.halt(c.Overspent(false))
	answer := c.readAnswer()
	switch {
	case c.ended != nil || c.ctx.Err() != nil:
		return ""
	case c.interrupting && answer.Outcome == "":
		// Some agents say end_turn when they are cancelled, so only a report shows that the answer is whole.
		notice = turn.WrapUp
	case response.StopReason != acp.StopReasonEndTurn || answer.Outcome == vocab.OutcomeBlocked:
		return ""
	default:
		if notice = c.MemoryWarning(); notice != "" {
			notice += " Then answer with " + turn.OutcomeLines
		} else if mismatch := c.OutputMismatch(answer); mismatch != nil {
			notice = fmt.Sprintf("Correct %s, because %v. Then answer with %s", turn.OutputFile, mismatch, turn.OutcomeLines)
		} else if c.NeedsOutcome(answer) && answer.Outcome == "" && !c.awaitingOutcome {
			notice, c.awaitingOutcome = askForOutcome, true
		} else {
			return ""
		}
		c.firstAnswer = cmp.Or(c.firstAnswer, answer.Text)
	}
	c.interrupting = false
	c.endText()
	c.halt(c.Notice(notice))
	_, err := c.rules(c.ctx)
	if c.halt(cmp.Or(err, c.Overspent(true))); c.ended != nil {
		return ""
	}
	return notice
}

// settle waits for the calls that were allowed, so that a wait for approval does not cut them short.
func (c *conversation) settle() {
	ctx, cancel := context.WithTimeout(c.ctx, settleTimeout)
	defer cancel()
	for c.busy() && ctx.Err() == nil {
		select {
		case <-c.lull:
		case <-ctx.Done():
		}
	}
}

func (c *conversation) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, k := range c.calls {
		if k.allowed {
			return requestOf(c.ended) != nil
		}
	}
	return false
}

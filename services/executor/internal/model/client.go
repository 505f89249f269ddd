package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const nameHint = "set BELFRY_MODEL to openai/NAME (with OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server such as Ollama) " +
	"or anthropic/NAME (with ANTHROPIC_API_KEY)"

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	name     string
	vendor   string
	endpoint endpoint
	http     *http.Client
	quirks   atomic.Uint32
	window   atomic.Pointer[learnedWindow]

	firstBackoff time.Duration
	maxOutage    time.Duration
	maxSilence   time.Duration
}

// New returns a client for "openai/NAME" or "anthropic/NAME". Every address and credential comes from getenv, under
// the vendors' usual names and the usual proxy ones. It makes no request, and its errors say what to set.
func New(name string, getenv func(string) string) (*Client, error) {
	// A secret that came from a file often ends in a newline.
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	vendor, model, _ := strings.Cut(name, "/")
	c := &Client{name: name, vendor: vendor, http: newHTTPClient(get), firstBackoff: firstBackoff, maxOutage: maxOutage, maxSilence: maxSilence}
	switch {
	case name == "":
		return nil, errors.New("no model is configured: " + nameHint)
	case vendor == "openai" && model != "":
		key, baseURL, protocol := get("OPENAI_API_KEY"), get("OPENAI_BASE_URL"), get("BELFRY_OPENAI_PROTOCOL")
		if key == "" && baseURL == "" {
			return nil, fmt.Errorf("model %s: set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server such as Ollama", name)
		}
		c.endpoint = endpoint{model, cmp.Or(baseURL, openAIBaseURL), key}
		if protocol != "" && protocol != "responses" {
			return nil, fmt.Errorf("model %s: BELFRY_OPENAI_PROTOCOL must be responses, or unset", name)
		}
		if protocol != "" || c.endpoint.vendorsOwn() {
			c.quirks.Store(uint32(needsResponses))
		}
	case vendor == "anthropic" && model != "":
		c.endpoint = endpoint{model, cmp.Or(get("ANTHROPIC_BASE_URL"), anthropicBaseURL), get("ANTHROPIC_API_KEY")}
		if c.endpoint.key == "" {
			return nil, fmt.Errorf("model %s: set ANTHROPIC_API_KEY", name)
		}
	default:
		return nil, fmt.Errorf("unknown model %q: %s", name, nameHint)
	}
	if err := c.endpoint.validate(strings.ToUpper(vendor)); err != nil {
		return nil, fmt.Errorf("model %s: %w", name, err)
	}
	return c, nil
}

// Complete streams the model's next message, and tries again after a failure
// that may pass. A reply that arrived whole is returned even if ctx is done by
// then; otherwise the error of a done ctx matches ctx.Err(). Errors are short,
// valid text without the API key.
func (c *Client) Complete(ctx context.Context, req Request, obs Observer) (Reply, error) {
	if err := req.validate(); err != nil {
		return Reply{}, fmt.Errorf("model %s: %w", c.name, err)
	}
	ctx, span := c.startSpan(ctx, req)
	reply, err := c.retry(ctx, req, obs)
	endSpan(span, reply, err)
	return reply, err
}

func (c *Client) retry(ctx context.Context, req Request, obs Observer) (Reply, error) {
	policy, restart := c.newRetryPolicy(req), false
	for {
		if obs.Begin != nil {
			if err := obs.Begin(); err != nil {
				return Reply{}, err
			}
		}
		sent := prepare(req, c.name, quirk(c.quirks.Load()), restart)
		reply, err := c.attempt(ctx, sent, obs)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return Reply{}, fmt.Errorf("model %s: %w", c.name, ctx.Err())
		}
		f := asFailure(err)
		cause := fmt.Errorf("model %s: %w", c.name, f.redacted(c.endpoint.key))
		// A refusal that a change to the request may get past is answered at once. Each change can be made only once.
		var wait time.Duration
		switch {
		case f.kind == transient:
			if wait, err = policy.next(f); err != nil {
				return Reply{}, fmt.Errorf("%w (%w)", cause, err)
			}
		case f.kind != permanent:
			return Reply{}, cause
		case c.vendor == "openai" && f.quirks()&^sent.quirks != 0:
			c.quirks.Or(uint32(f.quirks()))
		case req.MustCall != "":
			// Some servers, and models that think, refuse to be forced. They word that in too many ways to tell it from other refusals.
			req.MustCall = ""
		case sent.hasReasoning() && mentions(f.message, reasoningPhrases):
			restart = true
		default:
			return Reply{}, cause
		}
		if obs.Retry != nil {
			obs.Retry(cause, wait)
		}
		if wait == 0 {
			continue
		}
		select {
		case <-time.After(wait):
		case <-policy.giveUp:
			return Reply{}, fmt.Errorf("%w (gave up, because the executor is shutting down)", cause)
		case <-ctx.Done():
			return Reply{}, fmt.Errorf("model %s: %w", c.name, ctx.Err())
		}
	}
}

// stream sends req through x and adds the answer to d. Its error counts only if d has no stop reason by then.
func (c *Client) stream(ctx context.Context, x *exchange, req prepared, d *draft) error {
	switch {
	case c.vendor == "anthropic":
		return streamAnthropic(ctx, c.endpoint, x, req, d)
	case req.quirks.has(needsResponses):
		return streamResponses(ctx, c.endpoint, x, req, d)
	}
	return streamChat(ctx, c.endpoint, x, req, d)
}

// CloseIdleConnections drops the connections that are kept for reuse.
func (c *Client) CloseIdleConnections() { c.http.CloseIdleConnections() }

func (c *Client) attempt(ctx context.Context, req prepared, obs Observer) (reply Reply, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x := &exchange{client: c.http, maxSilence: c.maxSilence, cancel: cancel}
	d := &draft{onText: obs.Text, reasoning: req.origin}
	window, err := c.learnWindow(ctx)
	if err == nil {
		err = window.admit(req)
	}
	if err == nil {
		err = c.stream(ctx, x, req, d)
	}
	// A vendor charges once the model has set to work. That is so unless it answered with an error alone, or never got the request.
	_, refused := errors.AsType[*attemptError](err)
	billed := d.usage != (Usage{}) || d.size > 0 || x.body != nil && !refused || x.sent.Load() && ctx.Err() != nil
	defer func() {
		if err != nil {
			f := asFailure(err)
			f.billed, err = billed, f
		}
		switch {
		case obs.End == nil:
		case err == nil:
			obs.End(&reply)
		case billed:
			obs.End(&Reply{Usage: d.usage, Bytes: d.size})
		default:
			obs.End(nil)
		}
	}()
	switch {
	case d.err != nil:
		return Reply{}, d.err
	case window.overflowed(d.usage):
		return Reply{}, window.tooSmall(d.usage.InputTokens + d.usage.OutputTokens)
	case d.stop != "":
		return d.reply(req.Messages)
	case errors.Is(context.Cause(ctx), errSilent):
		return Reply{}, failf(transient, "the server sent nothing for %s", c.maxSilence)
	case err != nil:
		return Reply{}, err
	default:
		return Reply{}, failf(transient, "the stream ended before the reply did")
	}
}

package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// windowTTL lets a server be restarted with a larger context, and Belfry go on running.
	windowTTL     = time.Minute
	lookupTimeout = 5 * time.Second
	maxListBytes  = 16 << 20
	// ollamaDefaultTokens is the smallest context that Ollama chooses by itself.
	ollamaDefaultTokens = 4096
	// replyShare is the part of the context that a request must leave free: one in so many tokens.
	replyShare = 8
)

// OllamaRemedy says how to give Ollama's models a larger context.
const OllamaRemedy = "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000, or as much as the model and the memory allow."

// A Window is what a server says of its model's context.
type Window struct {
	// Tokens is its size, or 0 if the server does not say.
	Tokens int
	// Ollama does not refuse a conversation that is too long. It drops the oldest messages, and so the prompt, without a word.
	Ollama bool
}

type learnedWindow struct {
	Window
	at time.Time
}

// Window asks a compatible server for the size of the model's context. It is zero if there is no answer.
func (c *Client) Window(ctx context.Context) Window {
	window, _ := c.learnWindow(ctx)
	return window
}

func (c *Client) learnWindow(ctx context.Context) (Window, error) {
	if c.endpoint.vendorsOwn() {
		return Window{}, nil
	}
	if known := c.window.Load(); known != nil && time.Since(known.at) < windowTTL {
		return known.Window, nil
	}
	window, err := c.ollamaWindow(ctx)
	if err == nil && !window.Ollama && c.vendor == "openai" {
		window.Tokens = c.listedTokens(ctx)
	}
	if err == nil {
		c.window.Store(&learnedWindow{window, time.Now()})
	}
	return window, err
}

// listedTokens reads the list of models, where llama.cpp, vLLM, OpenRouter and Mistral each give the size a name of their own.
func (c *Client) listedTokens(ctx context.Context) int {
	var list struct {
		Data []struct {
			ID         string
			VLLM       int `json:"max_model_len"`
			OpenRouter int `json:"context_length"`
			Mistral    int `json:"max_context_length"`
			Meta       struct {
				LlamaCPP int `json:"n_ctx"`
			}
		}
	}
	// Without the list, these servers still refuse what is too long.
	_ = c.lookUp(ctx, lookupTimeout, c.endpoint.url("/models"), nil, &list)
	for _, m := range list.Data {
		// llama.cpp answers to any name with the one model that it has.
		if m.ID == c.endpoint.model || len(list.Data) == 1 {
			return max(0, cmp.Or(m.Meta.LlamaCPP, m.VLLM, m.OpenRouter, m.Mistral))
		}
	}
	return 0
}

// ollamaWindow is zero for any other server. Ollama settles the size only when it loads a model, so this has it loaded.
func (c *Client) ollamaWindow(ctx context.Context) (Window, error) {
	root := strings.TrimSuffix(c.endpoint.url(""), "/v1")
	name := c.endpoint.model
	loaded := func() (Window, error) {
		var list struct {
			Models []struct {
				Name   string
				Tokens int `json:"context_length"`
			}
		}
		err := c.lookUp(ctx, lookupTimeout, root+"/api/ps", nil, &list)
		for _, m := range list.Models {
			if strings.EqualFold(m.Name, name) || strings.EqualFold(m.Name, name+":latest") {
				return Window{Tokens: max(0, m.Tokens), Ollama: true}, nil
			}
		}
		return Window{Ollama: list.Models != nil}, err
	}
	window, err := loaded()
	switch {
	case !window.Ollama || window.Tokens > 0:
		return window, err
	case strings.HasSuffix(name, "-cloud") || strings.HasSuffix(name, ":cloud"):
		// These run elsewhere, with the model's whole context.
		return Window{}, nil
	}
	if err := c.lookUp(ctx, c.maxSilence, root+"/api/generate", object{"model": name}, &struct{}{}); err != nil {
		return Window{}, err
	}
	window, err = loaded()
	return Window{Tokens: cmp.Or(window.Tokens, ollamaDefaultTokens), Ollama: true}, err
}

// lookUp decodes the answer into out, if the server has one to give. Its error means that the server may have one later.
func (c *Client) lookUp(ctx context.Context, timeout time.Duration, url string, body object, out any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := c.endpoint.newRequest(ctx, url, body)
	if err != nil {
		return failf(permanent, "%v", err)
	}
	resp, err := c.http.Do(req)
	if errors.Is(err, context.DeadlineExceeded) && body == nil {
		// Ollama answers at once. A server that ignores an unknown path must still be usable.
		return nil
	}
	if err != nil {
		return connectionFailure(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		_ = json.NewDecoder(io.LimitReader(resp.Body, maxListBytes)).Decode(out)
	}
	return nil
}

// admit refuses, on Ollama's behalf, a request that it would cut.
func (w Window) admit(req prepared) error {
	if !w.Ollama {
		return nil
	}
	if tokens := req.estimateTokens(); tokens > w.Tokens-w.Tokens/replyShare {
		return w.tooSmall(tokens)
	}
	return nil
}

// overflowed reports whether Ollama has had to forget the start of the conversation in order to finish a reply.
func (w Window) overflowed(used Usage) bool {
	return w.Ollama && used.InputTokens+used.OutputTokens > w.Tokens
}

func (w Window) tooSmall(tokens int) error {
	return failf(tooLong, "about %d tokens and a reply do not fit the model's context of %d. %s", tokens, w.Tokens, OllamaRemedy)
}
